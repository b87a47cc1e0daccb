/** The tokens of C and C++ text, as clang's preprocessor cuts them. Texts hold one byte to a character. */

export interface Token {
  /** A directive is one token, from its `#` up to the line break that ends it. */
  readonly kind: 'comment' | 'literal' | 'number' | 'word' | 'punctuation' | 'directive';
  readonly text: string;
  readonly start: number;
}

const SPLICE = String.raw`\\[ \t]*\r?\n`;
const SPLICES = `(?:${SPLICE})*`;
const LETTER = String.raw`[A-Za-z_$\x80-\xff]`;
const LETTER_OR_DIGIT = String.raw`[\w$\x80-\xff]`;

const COMMENT = String.raw`/${SPLICES}(?:\*[^]*?(?:\*${SPLICES}/|$)|/(?:[^\\\n]+|${SPLICE}|\\)*)`;
/** A quote that is never closed, as in prose under `#if 0`, takes the rest of its line. */
const quoted = (quote: string): string =>
  String.raw`${quote}(?:[^${quote}\\\n]+|${SPLICE}|\\${SPLICES}[^\n]?)*${quote}?`;
const RAW_STRING = String.raw`(?<!${LETTER_OR_DIGIT})(?:u8|[uUL])?R"([^\s()\\]{0,16})\([^]*?\)\1"`;
const LITERAL = `${RAW_STRING}|${quoted('"')}|${quoted("'")}`;
const NUMBER = String.raw`\.?\d(?:${SPLICES}(?:[eEpP][-+]|'?\w|[.$\x80-\xff]))*`;
const WORD = `${LETTER}${LETTER_OR_DIGIT}*(?:(?:${SPLICE})+${LETTER_OR_DIGIT}+)*`;
const TOKEN = String.raw`${COMMENT}|${LITERAL}|${NUMBER}|${WORD}|%:|[^ \t-\r]`;

const NEXT_TOKEN = new RegExp(`\n|${TOKEN}`, 'y');
const NEXT_LITERAL = new RegExp(LITERAL, 'y');
const BLANKS = new RegExp(String.raw`(?:^\xef\xbb\xbf|[ \t\v\f\r]+|${SPLICE})*`, 'y');
const EVERY_TOKEN = new RegExp(TOKEN, 'g');
const EVERY_SPLICE = new RegExp(SPLICE, 'g');
const EVERY_WORD = new RegExp(`${LETTER}${LETTER_OR_DIGIT}*`, 'g');
const LITERAL_OR_SEPARATED_NUMBER = new RegExp(
  String.raw`${LITERAL}|(?<!${LETTER_OR_DIGIT})(?=\d[\w.]*')${NUMBER}`,
  'g',
);
const NEXT_COMMENT_OR_COVER = new RegExp(`${COMMENT}|${LITERAL_OR_SEPARATED_NUMBER.source}|#|%:`, 'g');
const STARTS_WORD = new RegExp(`^${LETTER}`);
const ENDS_IN_NUMBER = new RegExp(String.raw`(?<!${LETTER_OR_DIGIT})\d[\w.']*$`);
/** After these, `<a//b.h>` is a name and holds no comment. */
const TAKES_HEADER_NAME = /^(?:include|include_next|import|embed|__has_include|__has_include_next|__has_embed)$/;
const HEADER_NAME = /\(?[ \t]*<[^>\n]*>/y;

/** Where a sticky pattern's match at `start` ends, or `start` if there is none. */
function endOf(pattern: RegExp, text: string, start: number): number {
  pattern.lastIndex = start;
  return pattern.test(text) ? pattern.lastIndex : start;
}

function kindOf(token: string): Token['kind'] {
  const [first] = token;
  if (STARTS_WORD.test(first)) return token.endsWith('"') ? 'literal' : 'word';
  if (first === '"' || first === "'") return 'literal';
  if (first === '/') return token.length > 1 ? 'comment' : 'punctuation';
  return /^\.?\d/.test(token) ? 'number' : 'punctuation';
}

function endOfDirective(text: string, from: number): number {
  for (let [end, last] = [from, '']; ;) {
    const start = endOf(BLANKS, text, end);
    if (start === text.length || text[start] === '\n') return start;
    end = TAKES_HEADER_NAME.test(last) ? endOf(HEADER_NAME, text, start) : start;
    if (end === start) end = endOf(NEXT_TOKEN, text, start);
    last = text.slice(start, end);
  }
}

/** Punctuation comes one character at a time. */
export function* lex(text: string): Generator<Token> {
  let opensLine = true;
  for (let start = endOf(BLANKS, text, 0); start < text.length;) {
    let end = endOf(NEXT_TOKEN, text, start);
    const token = text.slice(start, end);
    if (token === '\n') opensLine = true;
    else if (opensLine && (token === '#' || token === '%:')) {
      end = endOfDirective(text, end);
      yield { kind: 'directive', text: text.slice(start, end), start };
    } else {
      const kind = kindOf(token);
      opensLine &&= kind === 'comment';
      yield { kind, text: token, start };
    }
    start = endOf(BLANKS, text, end);
  }
}

/** The comments outside directives, several times faster than `lex` finds them. */
export function commentsOf(text: string): Token[] {
  const [comments, next] = [[] as Token[], new RegExp(NEXT_COMMENT_OR_COVER)];
  for (let found = next.exec(text); found; found = next.exec(text)) {
    const [token] = found;
    if (token[0] === '/') comments.push({ kind: 'comment', text: token, start: found.index });
    else if (token === '#' || token === '%:') next.lastIndex = endOfDirective(text, next.lastIndex);
  }
  return comments;
}

/** The tokens of text that has been preprocessed, or of one directive. */
export function spellingsOf(text: string): string[] {
  return text.match(EVERY_TOKEN) ?? [];
}

/** The tokens of a directive after its `#`, less comments. The first is its name. */
export function partsOfDirective(directive: string): string[] {
  return spellingsOf(directive.replace(EVERY_SPLICE, ''))
    .slice(1)
    .filter((token) => kindOf(token) !== 'comment');
}

/** Whatever looks like an identifier, in literals and comments too. */
export function wordsOf(text: string): Set<string> {
  return new Set(text.match(EVERY_WORD));
}

/** The same in text that has not been preprocessed, each as often as it stands. */
export function wordsOfSource(text: string): string[] {
  return text.replace(EVERY_SPLICE, '').match(EVERY_WORD) ?? [];
}

/** Preprocessed text, with `""` for each string and character. */
export function withoutLiterals(text: string): string {
  return text.replace(LITERAL_OR_SEPARATED_NUMBER, (token) => (kindOf(token) === 'literal' ? '""' : token));
}

/** In preprocessed text, the place after the literal that a quote opens, or after the quote if it separates digits. */
export function skipQuoted(text: string, quote: number): number {
  const separates = text[quote] === "'" && ENDS_IN_NUMBER.test(text.slice(Math.max(0, quote - 80), quote));
  return separates ? quote + 1 : endOf(NEXT_LITERAL, text, quote);
}
