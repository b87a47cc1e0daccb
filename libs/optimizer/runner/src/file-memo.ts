import { hash } from 'node:crypto';
import type { ModuleFacts } from '@defuse/analysis';
import { type Entity, entityText } from '@defuse/ir';
import type { FunctionOutput } from './function-job';
import { digestOf } from './stage';

/** An output, with the length of its text in place of the text. */
type Listed = [digest: string, textLength: number, rest: Omit<FunctionOutput, 'text'>];

const digests = new WeakMap<Entity, string>();

export function textDigest(fn: Entity): string {
  let digest = digests.get(fn);
  if (digest === undefined) digests.set(fn, (digest = hash('sha256', entityText(fn), 'base64url')));
  return digest;
}

/**
 * The last outputs of one file, as one cache entry. While all but the function bodies is the same to the byte, a function
 * with the same text has the same output: so an edit costs one read and one hash a function, and no fingerprint.
 */
export class FileMemo {
  /** Whether the entry was written for these surroundings, which then were found well formed. */
  readonly isCurrent: boolean = false;
  private readonly surroundings: string;
  private readonly known = new Map<string, FunctionOutput>();

  constructor(facts: ModuleFacts, functions: readonly Entity[], entry: Buffer | undefined) {
    const source = facts.index.source.text;
    const between = functions.map((fn, at) => source.slice(functions[at - 1]?.end ?? 0, fn.bodyStart));
    // The dialect and the taken addresses are found in the bodies too.
    const addressed = JSON.stringify([
      facts.dialect,
      Array.from(facts.addressedBlocks, ([fn, blocks]) => [fn, ...blocks]),
    ]);
    this.surroundings = digestOf(addressed, between.join('\0'), source.slice(functions.at(-1)?.end ?? 0));
    if (entry?.toString('latin1', 0, this.surroundings.length) !== this.surroundings) return;
    this.isCurrent = true;
    const listEnd = entry.indexOf('\n');
    const texts = entry.toString('latin1', listEnd + 1);
    let at = 0;
    for (const [digest, length, rest] of JSON.parse(
      entry.toString('utf8', this.surroundings.length, listEnd),
    ) as Listed[]) {
      this.known.set(digest, length === 0 ? rest : { ...rest, text: texts.slice(at, (at += length)) });
    }
  }

  outputOf(fn: Entity): FunctionOutput | undefined {
    return this.isCurrent ? this.known.get(textDigest(fn)) : undefined;
  }

  /** The entry for these outputs. A text that is not ASCII is left out, so that the texts can be read back as bytes. */
  encode(outputs: ReadonlyMap<Entity, FunctionOutput>): Buffer {
    const kept = [...outputs].filter(([, { text = '' }]) => Buffer.byteLength(text) === text.length);
    const list = kept.map(([fn, { text = '', ...rest }]): Listed => [textDigest(fn), text.length, rest]);
    return Buffer.from(
      `${this.surroundings}${JSON.stringify(list)}\n${kept.map(([, { text = '' }]) => text).join('')}`,
    );
  }
}
