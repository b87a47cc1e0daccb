import { readFileSync } from 'node:fs';
import { describeSystemError } from './files';
import { UserError } from './result';

/** Text as editors and shells save it: UTF-8 with or without a byte-order mark, or UTF-16 with one. */
export function readText(path: string): string {
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    throw new UserError(`cannot read '${path}': ${describeSystemError(error)}`);
  }
  const mark = bytes.toString('hex', 0, 2);
  return new TextDecoder(mark === 'fffe' ? 'utf-16le' : mark === 'feff' ? 'utf-16be' : 'utf-8').decode(bytes);
}

/** Comments and trailing commas are allowed. An error gives the line and column. */
export async function readJson(path: string): Promise<unknown> {
  const text = readText(path);
  try {
    return JSON.parse(text);
  } catch {
    const { parse, printParseErrorCode } = await import('jsonc-parser');
    const errors: Parameters<typeof parse>[1] = [];
    const value: unknown = parse(text, errors, { allowTrailingComma: true });
    if (errors.length === 0) return value;
    const lines = text.slice(0, errors[0].offset).split(/\r\n?|\n/);
    const cause = printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, ' $&').toLowerCase();
    throw new UserError(`${path}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}: invalid JSON: ${cause}`);
  }
}
