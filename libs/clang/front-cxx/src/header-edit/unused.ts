/**
 * Finds the declarations that came or went, where each brings only names of its own. If the rest of a file does not
 * spell those, no look-up can find them.
 */
import { Doubt } from '@defuse/c-source';
import { COUNTER, withoutMarks } from '../bodies/outline';
import type { Side } from '../bodies/selection';
import { nameOfClass } from '../private-fields';
import { codeOf, isDirective, isWord, shapeOf, statementsOf, tokensIn, tokensOf, type Statement } from '../statements';

export interface Declarations {
  /** Those that they declare. */
  readonly names: string[];
  /** The classes that they are members of. */
  readonly owners: string[];
  /** Words that may name a class which they need complete. */
  readonly needs: string[];
  /** How many function bodies they hold. */
  bodies: number;
  /** They may need a class complete that they do not name. */
  hidesNeeds: boolean;
}

interface Placed {
  readonly statement: Statement;
  readonly around: readonly Statement[];
  readonly spelled: string;
}

/** These declare further names, change their class or what is emitted, or hold a lambda, which is numbered. */
const HAS_MORE_EFFECT =
  / (?:friend|virtual|override|namespace|_*asm_*|_*(?:used|retain|constructor|destructor|section|annotate|alias|weak|dllexport)_*|\] [({]) /;
const HIDES_NEEDS = / (?:decltype|sizeof|_*alignof_*|alignas|typeid|auto|\.|->|=[^;]*[\w>] [({]) /;
const DEFINES_TYPE = /^(?:struct|class|union|enum)$/;
const FUNCTION = /^[^(=:]*(?::: [^(=:]+)*(?<! ::| ~) (\w+) \(\)/;
const ENUMERATION = /^ enum( class| struct)?(?: (\w+))?(?: : [\w :]+)? \{\} ;$/;
const VARIABLE = /^ (?:using (\w+) = [^,]*|[^(=,]*[\w>*&] (\w+)(?: \[\])*(?: = [^,]*| \{\})?) ;$/;

const bodiesIn = ({ kind, members }: Statement): number =>
  members.reduce((sum, each) => sum + bodiesIn(each), Number(kind === 'function'));

/** The statements in order, but within a class or a scope only where both texts have that. */
function differing(
  was: readonly Statement[],
  is: readonly Statement[],
  around: Statement[] = [],
): [Placed[], Placed[]] {
  const [before, after] = [was, is].map((statements) =>
    statements.map((statement) => ({ statement, around, spelled: tokensIn(statement).join(' ') })),
  );
  const isAlike = (at: number): boolean =>
    before.length * after.length > 0 && before.at(at)?.spelled === after.at(at)?.spelled;
  while (isAlike(0)) for (const list of [before, after]) list.shift();
  while (isAlike(-1)) for (const list of [before, after]) list.pop();
  const [old, now] = [before[0]?.statement, after[0]?.statement];
  const isOneScope = before.length === 1 && after.length === 1 && old.head.join(' ') === now.head.join(' ');
  return isOneScope && /class|scope/.test(old.kind)
    ? differing(old.members, now.members, [...around, old])
    : [before, after];
}

function namesOf(statement: Statement, isMember: boolean): (string | undefined)[] {
  const { kind, head } = statement;
  const shape = shapeOf(head).replace(/^ template <>/, '');
  if (kind === 'class')
    return [/^ (?:struct|class|union) \w+(?: final)?(?: : .*)?$/.test(shape) ? nameOfClass(statement) : undefined];
  const forward = /^ (?:struct|class|union) (\w+) ;$/.exec(shape);
  if (forward || shape === ' ;') return forward ? [forward[1]] : [];
  const [isEnumeration, isScoped, name] = ENUMERATION.exec(shape) ?? [];
  if (isEnumeration) {
    const first = head.indexOf('{');
    const values = head.filter((token, at) => at > first && /^[{,]$/.test(head[at - 1]) && token !== '}');
    return [...(name === undefined && !isMember ? [] : [name]), ...(isScoped ? [] : values)];
  }
  if (head.some((token) => DEFINES_TYPE.test(token)) || kind === 'scope') return [undefined];
  const called = FUNCTION.exec(shape)?.[1];
  if (called !== undefined) return [/ operator | typedef |\(\).* , /.test(` ${shape}`) ? undefined : called];
  const [, alias, variable] = VARIABLE.exec(shape) ?? [];
  const isField = isMember && alias === undefined && !/ (?:static|typedef) /.test(shape);
  return [isField || shape.includes(' operator ') ? undefined : (alias ?? variable)];
}

function read(placed: readonly Placed[]): Declarations {
  const found: Declarations = { names: [], owners: [], needs: [], bodies: 0, hidesNeeds: false };
  for (const { statement, around, spelled } of placed) {
    const classes = around.filter(({ kind }) => kind === 'class');
    const tokens = tokensIn(statement);
    const names = namesOf(statement, classes.length > 0);
    const isOpaque = around.some(
      ({ kind, head }) =>
        head.includes('template') || (kind === 'scope' && !/^(?:inline )?(?:namespace \w|extern)/.test(head.join(' '))),
    );
    const definesOthers =
      tokens.filter((token) => DEFINES_TYPE.test(token)).length > (statement.kind === 'class' ? 1 : Infinity);
    // Clang warns of an unused static function, but not where it is made to emit that.
    const isStatic =
      classes.length === 0 && statement.kind === 'function' && tokens.includes('static') && !tokens.includes('inline');
    const hasOwnNames = names.every((name) => isWord(name) && !name?.startsWith('__'));
    if (
      !hasOwnNames ||
      isOpaque ||
      definesOthers ||
      isStatic ||
      tokens.some(isDirective) ||
      tokens.includes('extern', statement.head.length) ||
      spelled.includes(COUNTER) ||
      HAS_MORE_EFFECT.test(` ${spelled} `)
    )
      throw new Doubt('a declaration changed');
    const isPrototype =
      statement.kind !== 'class' && FUNCTION.test(shapeOf(statement.head)) && !statement.head.includes('=');
    const outside = ` ${[statement, ...statement.members].flatMap(({ head }) => head).join(' ')} `;
    found.names.push(...(names as string[]));
    found.owners.push(...classes.slice(-1).map(nameOfClass));
    found.needs.push(
      ...tokens.filter(
        (token, at) => isWord(token) && (!isPrototype || at >= statement.head.length || tokens[at + 1] === '::'),
      ),
    );
    found.bodies += bodiesIn(statement);
    found.hidesNeeds ||= HIDES_NEEDS.test(outside);
  }
  return found;
}

/** `texts` are preprocessed. Throws `Doubt` unless the two differ only in such declarations, in one place. */
export function compareDeclarations(texts: Readonly<Record<Side, string>>): Record<Side, Declarations> {
  const statements = (text: string): Statement[] => {
    const tokens = tokensOf(withoutMarks(text));
    return statementsOf(
      tokens.filter((token) => !/^# \d+ ".*"(?: [34])*$/.test(token)).map((token) => token.replace(/^# \d+ /, '# ')),
    );
  };
  const [before, after] = differing(statements(texts.before), statements(texts.after)).map(read);
  const spells = (text: string, { names }: Declarations): boolean =>
    codeOf(tokensOf(text)).some((token) => names.includes(token));
  if (spells(texts.before, after) || spells(texts.after, before)) throw new Doubt('a declaration changed');
  return { before, after };
}
