/**
 * UndefinedBehaviorSanitizer has a variable for each check, which holds its place in the source. This gathers a
 * function's into one table and sets their lines aside, so that a line that moves changes no unit.
 */
import type { LinesInFile, OfFunction } from './model';
import type { ScannedModule } from './scan';
import { definedName, findOutsideStrings, NAME, outsideStrings, skipType, unquote, withSuffix } from './syntax';

/** What a table holds in the place of each line, until the merge. No other field of a check can hold it. */
export const LINE_MARK = 0x7def05e1;

/** No static local has two dots in its name. */
const SUFFIX = '..checks';
const CHECK = /^@(\d+) = private unnamed_addr global (\{.*\})(?:, no_sanitize_address)?$/;
const PLACE = new RegExp(`(\\{ (?:ptr|\\[\\d+ x i8\\]\\*) @(${NAME}), i32 )(\\d+)(?=, i32 \\d+ \\})`, 'g');
const STRING = new RegExp(
  `^(@(${NAME}) = private unnamed_addr constant \\[\\d+ x i8\\] c("[^"]*")(?:, no_sanitize_address)?)`,
);
const UNNAMED = outsideStrings('@(\\d+)');

export function isCheckTable(name: string): boolean {
  return name.endsWith(SUFFIX) || name.endsWith(`${SUFFIX}"`);
}

export function checkTableOf(owner: string): string {
  return withSuffix(owner, SUFFIX);
}

export function ownerOfCheckTable(name: string): string {
  return name.replace(/\.\.checks("?)$/, '$1');
}

function hasChecks({ target, globals }: ScannedModule): boolean {
  const isHandler = (text: string): boolean => text.startsWith('declare ') && text.includes(' @__ubsan_handle_');
  return target.some((line) => line.startsWith('target triple = "x86_64-')) && globals.some(isHandler);
}

class Gatherer {
  readonly types: Map<string, string>;
  readonly lines: OfFunction<LinesInFile[]>[] = [];
  /** By their variables' numbers: the type and the value. */
  private readonly checks = new Map<string, string>();
  private readonly tables: string[] = [];
  /** The strings that name a check's file. */
  private readonly files = new Map<string, string>();

  constructor(private readonly scanned: ScannedModule) {
    this.types = new Map(scanned.types);
    const [shared, strings] = [new Set<string>(), new Map<string, string>()];
    for (const text of scanned.globals.filter((each) => each[0] === '@')) {
      const [, number, check] = CHECK.exec(text) ?? [];
      if (number !== undefined && check.search(PLACE) >= 0) this.checks.set(number, check);
      const [, , name, spelled] = STRING.exec(text) ?? [];
      if (name !== undefined) strings.set(name, spelled);
      else for (const used of findOutsideStrings(text.slice(1), UNNAMED)) shared.add(used);
    }
    for (const check of this.checks.values()) {
      for (const [, , name] of check.matchAll(PLACE)) {
        const spelled = this.files.has(name) ? undefined : strings.get(name);
        if (spelled !== undefined) this.files.set(name, unquote(spelled).slice(0, -1));
      }
    }
    for (const number of shared) this.checks.delete(number);
  }

  globals(): string[] {
    const { checks, files } = this;
    const kept = this.scanned.globals.filter((text) => !checks.has(/^@(\d+) /.exec(text)?.[1] ?? ''));
    // Clang exempts a string from AddressSanitizer once any check names it, although `__FILE__` may be the same string.
    const asLiteral = (text: string): string =>
      text.replace(STRING, (head, _, name: string) =>
        files.has(name) ? head.replace(/, no_sanitize_address$/, '') : head,
      );
    const others = kept.map((text) => (text.startsWith('define ') ? this.gather(text) : text));
    return [...others.map((text) => (text[0] === '@' ? asLiteral(text) : text)), ...this.tables];
  }

  /** Returns the function, which names its table in place of its checks. */
  private gather(text: string): string {
    const owner = definedName(text);
    const [table, type] = [checkTableOf(owner), `defuse.checks.${this.types.size}`];
    const members = new Map<string, number>();
    let pointer: string | undefined;
    const body = text.replace(UNNAMED, (token, number?: string) => {
      const check = this.checks.get(number ?? '');
      if (number === undefined || check === undefined) return token;
      if (!members.has(number)) members.set(number, members.size);
      pointer ??= check.includes('{ ptr @') ? 'ptr' : `%${type}*`;
      return `getelementptr inbounds (%${type}, ${pointer} @${table}, i32 0, i32 ${members.get(number)})`;
    });
    if (members.size === 0) return text;
    const checks = [...members.keys()].map((number) => this.checks.get(number) as string);
    this.types.set(type, `{ ${checks.map((check) => check.slice(0, skipType(check, 0))).join(', ')} }`);
    const runs: { file: string; lines: number[] }[] = [];
    this.lines.push([owner, runs]);
    const value = checks.join(', ').replace(PLACE, (place, head: string, name: string, line: string) => {
      const file = this.files.get(name);
      if (file === undefined) return place;
      if (runs.at(-1)?.file !== file) runs.push({ file, lines: [] });
      runs[runs.length - 1].lines.push(Number(line));
      return head + LINE_MARK;
    });
    this.tables.push(`@${table} = private unnamed_addr global %${type} { ${value} }`);
    return body;
  }
}

export function withCheckTables(scanned: ScannedModule): {
  scanned: ScannedModule;
  lines?: OfFunction<LinesInFile[]>[];
} {
  if (!hasChecks(scanned)) return { scanned };
  const gatherer = new Gatherer(scanned);
  return { scanned: { ...scanned, globals: gatherer.globals(), types: gatherer.types }, lines: gatherer.lines };
}
