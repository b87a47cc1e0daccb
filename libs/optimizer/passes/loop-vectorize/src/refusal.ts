import type { Value } from '@defuse/ir';

/** Why a loop is left alone. The reason ends the remark that users see. */
export class Refusal {
  private readonly parts: readonly (string | Value | Refusal)[];

  constructor(...parts: (string | Value | Refusal)[]) {
    this.parts = parts;
  }

  /** Values are named only here, since the number of an unnamed one depends on the whole function. */
  spell(describe: (value: Value) => string): string {
    return this.parts
      .map((part) =>
        typeof part === 'string' ? part : part instanceof Refusal ? part.spell(describe) : describe(part),
      )
      .join('');
  }
}

/** A template whose holes may be values of the IR. */
export function because(texts: TemplateStringsArray, ...holes: (string | Value | Refusal)[]): Refusal {
  return new Refusal(...texts.flatMap((text, index) => [text, holes[index] ?? '']));
}
