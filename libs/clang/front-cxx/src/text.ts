/** What the text of a C++ file says about its preamble. Texts hold one byte to a character. */
import { Doubt, lex, partsOfDirective } from '@defuse/c-source';

const HARMLESS = new Set(['include', 'define', 'undef', 'if', 'ifdef', 'ifndef', 'elif', 'else', 'endif', 'error', '']);

export function directivesOf(text: string): string[] {
  return [...lex(text)].flatMap((token) => (token.kind === 'directive' ? token.text : []));
}

/** Throws `Doubt` unless the texts have the same ones, and as many operators that change the preprocessor's state. */
export function checkDirectives(old: string, now: string): void {
  const [was, is] = [old, now].map((text) => [...directivesOf(text), text.match(/_Pragma\b|__COUNTER__/g)].join('\n'));
  if (was !== is) throw new Doubt('a directive changed');
}

/** The leading directives, up to the last `#include` or the end of the conditional around it. Empty if there is none. */
export function preambleOf(text: string): string {
  let [end, depth, includes] = [0, 0, false];
  for (const { kind, text: token, start } of lex(text)) {
    if (kind === 'comment') continue;
    const [name = ''] = kind === 'directive' ? partsOfDirective(token) : ['code'];
    if (!HARMLESS.has(name) || start + token.length === text.length) break;
    depth += name.startsWith('if') ? 1 : name === 'endif' ? -1 : 0;
    includes ||= name === 'include';
    if (includes && depth === 0) [end, includes] = [start + token.length + 1, false];
  }
  return text.slice(0, end);
}
