import { readFileSync } from 'node:fs';
import type * as jsonc from 'jsonc-parser';
import { describeSystemError, UserError } from './errors';

/** Loading it would slow every hit of a launcher, and plain JSON does without. */
// eslint-disable-next-line @typescript-eslint/no-require-imports
const loadParser = (): typeof jsonc => require('jsonc-parser');

/** Text as editors and shells save it: UTF-8 with or without a byte-order mark, or UTF-16 with one. */
function readText(path: string): string {
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    throw new UserError(`cannot read '${path}': ${describeSystemError(error)}`);
  }
  const mark = bytes.toString('hex', 0, 2);
  return new TextDecoder(mark === 'fffe' ? 'utf-16le' : mark === 'feff' ? 'utf-16be' : 'utf-8').decode(bytes);
}

function placeOf(path: string, text: string, offset: number): string {
  const lines = text.slice(0, offset).split(/\r\n?|\n/);
  return `${path}:${lines.length}:${lines[lines.length - 1].length + 1}`;
}

/** Comments and trailing commas are allowed. An error gives the line and column. */
export function readJson(path: string): unknown {
  const text = readText(path);
  try {
    return JSON.parse(text);
  } catch {
    const { parse, printParseErrorCode } = loadParser();
    const errors: Parameters<typeof parse>[1] = [];
    const value: unknown = parse(text, errors, { allowTrailingComma: true });
    if (errors.length === 0) return value;
    const cause = printParseErrorCode(errors[0].error)
      .replace(/\B[A-Z]/g, ' $&')
      .toLowerCase();
    throw new UserError(`${placeOf(path, text, errors[0].offset)}: invalid JSON: ${cause}`);
  }
}

/** The keys and indices that lead to a value. */
export type JsonPath = readonly (string | number)[];

/** An error at the line and column of a value in a JSON file, or of its key. */
export function faultAt(path: string, at: JsonPath, cause: string): UserError {
  const { findNodeAtLocation, parseTree } = loadParser();
  const text = readText(path);
  const tree = parseTree(text, [], { allowTrailingComma: true });
  const node = tree && findNodeAtLocation(tree, [...at]);
  return new UserError(
    `${node ? placeOf(path, text, (node.parent?.type === 'property' ? node.parent : node).offset) : path}: ${cause}`,
  );
}
