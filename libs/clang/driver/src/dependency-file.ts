/**
 * The file that `-MD` asks for. Its name and its targets change no code, so every compile writes one for a stand-in
 * target, and the asker's is made from that. A compile without `-MD` then shares its result with one that has it.
 */
import type { Invocation } from './invocation';

export interface DependencyRequest {
  readonly path: string;
  /** As the driver has escaped them. */
  readonly targets: readonly string[];
  /** `-MP` */
  readonly hasPhonyTargets: boolean;
}

export const STAND_IN_TARGET = 'target';
const LISTS_SYSTEM_HEADERS = '-sys-header-deps';
/** Where clang breaks its lines. */
const COLUMNS = 75;
const NAME = /(?:"[^"\n]*"(?=\s|$)|\\[ #]|[^ \t\n])+/g;

export function takeDependencyRequest(given: Invocation): {
  invocation: Invocation;
  dependencyFile?: DependencyRequest;
} {
  const path = given.value('-dependency-file');
  // That option also shapes what `-H` prints, which is among the unknown ones.
  const isPlain = path === undefined && !given.hasUnknownOption;
  const listsAll = isPlain || given.has(LISTS_SYSTEM_HEADERS);
  const taken = ['-dependency-file', '-MT', LISTS_SYSTEM_HEADERS];
  return {
    invocation: given.without(({ name }) => taken.includes(name), listsAll ? [LISTS_SYSTEM_HEADERS] : []),
    dependencyFile:
      path === undefined ? undefined : { path, targets: given.values('-MT'), hasPhonyTargets: given.has('-MP') },
  };
}

const asBytes = (text: string): string => Buffer.from(text).toString('latin1');
const escaped = (path: string): string => asBytes(path).replace(/[ #]/g, '\\$&').replace(/\$/g, '$$$$');
const unescaped = (name: string): string => name.replace(/\\([ #])|\$(\$)/g, '$1$2');

/** The escaped names in the first rule, and the rules after it. */
function parse(written: Buffer): { names: string[]; rest: string } {
  const text = written.toString('latin1');
  const end = text.search(/(?<! \\)\n/);
  const rule = text.slice(text.indexOf(':') + 1, end).replaceAll(' \\\n', ' ');
  return { names: rule.match(NAME) ?? [], rest: text.slice(end + 1) };
}

/** The paths that a dependency file of any compiler lists. */
export function dependenciesIn(written: Buffer): string[] {
  return parse(written).names.map((name) => Buffer.from(unescaped(name), 'latin1').toString());
}

/** What clang would have written for this request. `more` are further files that the output depends on. */
export function renderDependencies(
  written: Buffer,
  { targets, hasPhonyTargets }: DependencyRequest,
  more: readonly string[],
): Buffer {
  const { names, rest } = parse(written);
  const [first = '', ...others] = targets.map(asBytes);
  let [text, column] = [first, first.length];
  for (const target of others) {
    const breaks = column + target.length + 2 > COLUMNS;
    text += breaks ? ` \\\n  ${target}` : ` ${target}`;
    column = target.length + (breaks ? 2 : column + 1);
  }
  [text, column] = [`${text}:`, column + 1];
  for (const name of [...names, ...more.map(escaped)]) {
    const { length } = unescaped(name);
    const breaks = column + length + 3 > COLUMNS;
    text += breaks ? ` \\\n  ${name}` : ` ${name}`;
    column = length + 1 + (breaks ? 2 : column);
  }
  const phony = hasPhonyTargets ? more.map((path) => `${escaped(path)}:\n`).join('') : '';
  return Buffer.from(`${text}\n${rest}${phony}`, 'latin1');
}
