/** Finds the definitions whose text can go, so that all that remains means the same unless it uses them. */
import type { Token } from '@defuse/c-source';
import { nameOfClass } from '../private-fields';
import { codeOf, shapeOf, tokensIn, type Statement } from '../statements';
import type { Path } from './symbols';

export interface Definition extends Path {
  /** Where its text begins. That is its opening brace where it must leave a declaration behind. */
  readonly start: number;
  /** The offset of its closing brace. One that is defaulted has none. */
  readonly close?: number;
  /** The macro that begins it defines its class too, as `TEST(…)` does, and nothing else in the file names that. */
  readonly bringsClass?: boolean;
}

/** What follows the mark of an offset where a declaration may begin, and not of a brace. */
export const START = '_';
const MARKS_START = new RegExp(`^#@(\\d+)${START}$`);
const MARKS_BRACE = /^#@\d+$/;
/** A definition can add these to what its declaration says. */
const ADDS = / (?:template|constexpr|auto|_*inline_*|static|extern|__attribute__|\[ \[|_*asm_*) /;

/** Tells, token by token, where a declaration in a namespace may begin. The preprocessor then shows where one does. */
export function startFinder(): (token: Token) => boolean {
  const scopes: boolean[] = [];
  let [depth, first] = [0, ''];
  return ({ kind, text }) => {
    if (kind === 'comment') return false;
    const begins = first === '' && kind === 'word' && depth === 0 && !scopes.includes(false);
    if (first === '' || text === 'namespace') first = text;
    if (text === '(' || text === ')') depth += text === '(' ? 1 : -1;
    else if (text === '{') scopes.push(first === 'namespace' || first === 'extern');
    else if (text === '}') scopes.pop();
    if (kind === 'directive' || text === ';' || text === '{' || text === '}') first = '';
    return begins;
  };
}

function addsToDeclaration({ head }: Statement): boolean {
  const code = codeOf(head);
  const list = code.findIndex((token, at) => token === '(' && code[at - 1] !== 'operator');
  const end = code.findIndex((token, at) => (token === ':' && code[at - 1] === ')') || code[at + 1] === 'default');
  return ADDS.test(` ${code.join(' ')} `) || code.slice(list, end < 0 ? undefined : end).includes('=');
}

function declareOnlyClass(statements: readonly Statement[], name: string): boolean {
  const member = new RegExp(`^[^=(]* ${name} :: \\w+ = `);
  return statements.every((statement) => {
    const shape = shapeOf(statement.head);
    if (statement.kind === 'class') return nameOfClass(statement) === name && !/\btemplate\b/.test(shape);
    return statement.kind === 'plain' && (/^(?: static_assert \(\))?(?: ;)?$/.test(shape) || member.test(shape));
  });
}

export class Definitions {
  readonly found: Definition[] = [];
  private counts?: Map<string, number>;

  /** `tokens` are the whole file's, and `lasts` tells those that have an effect beyond their place. */
  constructor(
    private readonly tokens: readonly string[],
    private readonly lasts: (token: string) => boolean,
  ) {}

  /** The statement at `at` defines a function under a qualified name. */
  addQualified(
    statements: readonly Statement[],
    at: number,
    path: Path & { readonly owner: string },
    close?: number,
  ): void {
    const beginsAt = (index: number): number => Number(MARKS_START.exec(statements[index]?.head[0] ?? '')?.[1]);
    let first = at - 1;
    while (first >= 0 && statements[first].kind !== 'function' && Number.isNaN(beginsAt(first))) first--;
    if (Number.isNaN(beginsAt(first)) || addsToDeclaration(statements[at])) return;
    const before = statements.slice(first, at);
    const [leading, own] = [before.flatMap(tokensIn), tokensIn(statements[at])];
    if (leading.some((token) => MARKS_BRACE.test(token) || this.lasts(token)) || own.some(this.lasts)) return;
    const definition = { ...path, start: beginsAt(first), close };
    if (codeOf(leading).length === 0) return void this.found.push(definition);
    const countIn = (tokens: readonly string[]): number => tokens.filter((token) => token === path.owner).length;
    const isAlone = countIn(leading) + countIn(own) === this.countOf(path.owner);
    if (isAlone && close && before.some(({ kind }) => kind === 'class') && declareOnlyClass(before, path.owner))
      this.found.push({ ...definition, bringsClass: true });
  }

  private countOf(word: string): number | undefined {
    if (!this.counts) {
      this.counts = new Map();
      for (const token of this.tokens) this.counts.set(token, (this.counts.get(token) ?? 0) + 1);
    }
    return this.counts.get(word);
  }
}
