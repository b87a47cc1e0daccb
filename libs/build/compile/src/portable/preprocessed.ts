/** What the text of `clang -E -dD` says of a compile. Texts hold one byte to a character. */

const DEFINITION = /^#(?:define|undef) ([\w$\x80-\xff]+)(.*)\n/gm;
const WORD = /[\w$\x80-\xff]+/g;

/**
 * Drops the definitions whose whole effect is in the text. The preprocessor prints pragmas as they stand, and the
 * compiler expands many of them, so each macro that a pragma can reach stays.
 */
export function withoutSpentMacros(text: string): string {
  const reached = new Set(
    text
      .match(/^[ \t]*#[ \t]*pragma.*/gm)
      ?.join(' ')
      .match(WORD),
  );
  const bodies = new Map<string, string>();
  for (const [, name, body] of reached.size > 0 ? text.matchAll(DEFINITION) : [])
    bodies.set(name, `${bodies.get(name) ?? ''} ${body}`);
  for (const name of reached) {
    const body = bodies.get(name) ?? '';
    // Pasting can make any name.
    if (/##|%:%:/.test(body)) return text;
    for (const word of body.match(WORD) ?? []) reached.add(word);
  }
  // The markers of the command line's own lines count its macros.
  const kept = text
    .replace(DEFINITION, (line, name: string) => (reached.has(name) ? line : '\n'))
    .replace(/^# [01] "<command-line>"\n+(?=# \d)/gm, '');
  return kept.replace(
    /^(# 1 "<command line>" 1\n)([^]*?)(?=^# 1 "<built-in>" 2$)/m,
    (_, head: string, lines: string) => head + lines.replace(/^(?:# \d+ .*)?\n/gm, ''),
  );
}

/** The files that its assembly names in `.incbin` or `.include`, as far as they can be told. Undefined if it has neither. */
export function filesOfAssembly(text: string): string[] | undefined {
  if (!/\b(?:__asm|asm)(?:__)?\b/.test(text)) return undefined;
  const joined = text.replace(/"\s*"/g, '');
  if (!/\.incbin\b|\.include\s*\\"/i.test(joined)) return undefined;
  return [...joined.matchAll(/\.inc(?:bin|lude)\s*\\"([^"\\\n]+)/gi)].map(([, name]) =>
    Buffer.from(name, 'latin1').toString(),
  );
}
