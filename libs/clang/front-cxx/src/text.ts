/** What the text of a C++ file says about its preamble. Texts hold one byte to a character. */
import { keyOf } from '@defuse/graph';

const COMMENT = String.raw`/\*[^]*?\*/|//(?:\\\r?\n|[^\n])*`;
const LITERAL = String.raw`"(?:\\[^]|[^"\\\n])*"|'(?:\\[^]|[^'\\\n])*'`;
/** Layout, or a directive with its line break. */
const LEADING = new RegExp(
  String.raw`^\xef\xbb\xbf|\s+|${COMMENT}|#[ \t]*(\w*)(?:<[^>\n]*>|${COMMENT}|${LITERAL}|\\\r?\n|[^\n/]|/(?![*/]))*\n`,
  'y',
);
const HARMLESS = new Set(['include', 'define', 'undef', 'if', 'ifdef', 'ifndef', 'elif', 'else', 'endif', 'error', '']);

/** The leading directives, up to the last `#include` or the end of the conditional around it. Empty if there is none. */
export function preambleOf(text: string): string {
  let [end, depth, includes] = [0, 0, false];
  LEADING.lastIndex = 0;
  for (let match = LEADING.exec(text); match; match = LEADING.exec(text)) {
    const [, directive] = match;
    if (directive === undefined) continue;
    if (!HARMLESS.has(directive)) break;
    depth += directive.startsWith('if') ? 1 : directive === 'endif' ? -1 : 0;
    includes ||= directive === 'include';
    if (includes && depth === 0) [end, includes] = [LEADING.lastIndex, false];
  }
  return text.slice(0, end);
}

const TOKEN = new RegExp(String.raw`${COMMENT}|R"([^(\s]*)\([^]*?\)\1"|${LITERAL}|#(?:\\\r?\n|[^\n])*|\w+|\S`, 'g');
const AFTER_PARAMETERS = new Set(['const', 'noexcept', 'override', 'final']);
/** After one of these, a brace that follows a parenthesis may open something else than a function's body. */
const OPENS_SCOPE = /^(?:namespace|class|struct|union|enum|extern|[A-Z][A-Z_\d]+)$/;

/** A hash of the tokens outside function bodies, and of every directive. What is not plainly a body counts as outside. */
export function declarationsOf(text: string): string {
  const kept: string[] = [];
  let [depth, last, isPlain] = [0, '', true];
  for (const [token] of text.matchAll(TOKEN)) {
    if (/^\/[*/]/.test(token)) continue;
    if (token[0] === '#') kept.push(token);
    else if (depth > 0) depth += token === '{' ? 1 : token === '}' ? -1 : 0;
    else {
      if (token === '{' && last === ')' && isPlain) depth = 1;
      kept.push(token);
      isPlain = /^[;{}]$/.test(token) || (isPlain && !OPENS_SCOPE.test(token));
      if (!AFTER_PARAMETERS.has(token)) last = token;
    }
  }
  return keyOf(kept.join(' '));
}
