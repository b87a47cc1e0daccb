/**
 * A precompiled header forgets which private fields are still unused, so a compile on top of it never warns of one.
 * This file tells from preprocessed text when an edit cannot have brought that warning about. Clang gives it for a
 * field that nothing names, once all the functions of its class and of its friends are defined.
 */
import { keyOf } from '@defuse/graph';
import { codeOf, isWord, shapeOf, walk, type Statement } from './statements';

const NO_FIELD = /^ (?:static|typedef|using|friend|template|static_assert)\b/;
const DECLARED = / (?!(?:const|volatile|override|final|noexcept|operator)\b)([^\s(]+)(?= (?:[;,=]|: |\[\]|\{\}))/g;
const MEMBER_FUNCTION = / (\w+) :: (?:~ )?(?:operator .*?|\w+) \(\)/;
/** What follows one of these is an expression, or a declaration that begins with its type. */
const BEFORE_EXPRESSION = new Set([...';{}=!+-/%|^?', 'return', 'else']);
const ONLY_DECLARED = /^[^=(]* (?!operator\b)(\w+) \(\)(?: const| override)* ;$/;
const DEFINES_TYPE = /^(?:struct|class|union|enum)$/;
const LINE_MARKER = /^# \d/;

const nameOfField = (field: string): string => field.slice(field.indexOf('::') + 2);
const classOfField = (field: string): string => field.slice(0, field.indexOf('::'));

export function nameOfClass({ head }: Statement): string {
  return / (?:class|struct|union)(?: \w+ ::)* (\w+)/.exec(shapeOf(head))?.[1] ?? '';
}

/** The last part of the qualified name of a function that is declared or defined, or else nothing. */
function unqualified(head: readonly string[]): string {
  return head.includes('::') ? (/ :: (?:~ )?(\w+) \(\)/.exec(shapeOf(head))?.[1] ?? '') : '';
}

/** It may give too many. */
function namesDeclaredBy({ head }: Statement): string[] {
  const shape = shapeOf(head);
  if (NO_FIELD.test(shape)) return [];
  const plain = [...shape.replace(/ = [^,;]*/g, ' = ').matchAll(DECLARED)].map(([, name]) => name);
  // As in `void (*name)(int)` and `int (&name)[2]`.
  const isGrouped = (_: string, at: number): boolean =>
    /^(?:[*&]|const)$/.test(head[at - 1]) && /^(?:\)[([]|\[)/.test(head[at + 1] + head[at + 2]);
  return [...plain, ...head.filter(isGrouped)].filter(isWord);
}

/** The names that a member function surely takes from its class, if it has such members: no local hides a first use. */
function namesUsedBy({ head, body }: Statement): string[] {
  const [seen, used] = [new Set(head), [] as string[]];
  const code = codeOf(body);
  for (const [at, token] of code.entries()) {
    if (DEFINES_TYPE.test(token)) break;
    const [earlier, before, after] = [code[at - 2], code[at - 1], code[at + 1]];
    if (!isWord(token) || before === '.' || before === '::' || (before === '->' && earlier !== 'this')) continue;
    const isExpression = BEFORE_EXPRESSION.has(before) || (before === '(' && /^(?:if|while|switch)$/.test(earlier));
    if (before === '->' || (isExpression && !seen.has(token) && after[0] !== ':' && !isWord(after))) used.push(token);
    seen.add(token);
  }
  return used;
}

function fieldsUsedBy(
  statement: Statement,
  owner: Statement | undefined,
  matters = (_: string): boolean => true,
): string[] {
  if (statement.kind !== 'function') return [];
  const shape = shapeOf(statement.head);
  const name = owner ? !shape.includes(' friend ') && nameOfClass(owner) : MEMBER_FUNCTION.exec(shape)?.[1];
  return name && matters(name) ? namesUsedBy(statement).map((field) => `${name}::${field}`) : [];
}

export interface Field {
  /** `Class::name`, or `::name` where two classes have one name. */
  readonly name: string;
  /** A function of its class that the headers leave undefined, by its name. Without it there is no warning. */
  readonly waitsFor?: string;
}

/** Those that the headers do not surely use. */
export function readPrivateFields(statements: readonly Statement[], warnsInSystemHeaders: boolean): Field[] {
  const [undefinedFunctions, defined] = [new Map<string, string[]>(), new Set<string>()];
  const [declared, used] = [new Set<string>(), new Set<string>()];
  const classes = new Map<string, number>();
  const isPrivate = new Map<Statement | undefined, boolean>();
  let isSystem = false;
  for (const [statement, owner] of walk(statements)) {
    const { kind, head, body } = statement;
    const shape = isSystem ? '' : shapeOf(head);
    const member = owner && kind === 'plain' && !NO_FIELD.test(shape) && ONLY_DECLARED.exec(shape)?.[1];
    if (member)
      undefinedFunctions.set(nameOfClass(owner), [...(undefinedFunctions.get(nameOfClass(owner)) ?? []), member]);
    if (!owner) defined.add(unqualified(head));
    if (kind === 'class') {
      const name = nameOfClass(statement);
      classes.set(name, (classes.get(name) ?? 0) + 1);
      // The fields of a template draw no warning.
      if (head[0] !== 'template' || head[2] === '>') isPrivate.set(statement, / class\b/.test(shapeOf(head)));
    } else if (isPrivate.has(owner) && head.at(-1) === ':') isPrivate.set(owner, head.at(-2) === 'private');
    else if (!isSystem) {
      for (const field of fieldsUsedBy(statement, owner)) used.add(field);
      if (owner && kind === 'plain' && isPrivate.get(owner))
        for (const name of namesDeclaredBy(statement)) declared.add(`${nameOfClass(owner)}::${name}`);
    }
    const marker = [...head, ...body].findLast((token) => LINE_MARKER.test(token));
    if (marker) isSystem = !warnsInSystemHeaders && /"(?: \d)* 3(?: 4)?$/.test(marker);
  }
  return [...declared]
    .map((field) => (classes.get(classOfField(field)) === 1 ? field : `::${nameOfField(field)}`))
    .filter((field) => !used.has(field))
    .map((name) => {
      const member = undefinedFunctions.get(classOfField(name))?.find((each) => !defined.has(each));
      return member === undefined ? { name } : { name, waitsFor: member };
    });
}

/** How a file, after its preamble, names the fields of the headers. */
export interface FieldUses {
  /** The hash of all outside function bodies, which says which functions are defined. */
  readonly declarations: string;
  /** For each field without a sure use, the hashes of the places in bodies that have its name. */
  readonly open: Readonly<Record<string, readonly string[]>>;
}

/** Marks a place that may declare something of that name, which would hide the field from then on. */
const MAY_DECLARE = '!';

function placesOfNames({ head, body: given }: Statement, names: ReadonlySet<string>): [name: string, place: string][] {
  const body = names.size > 0 && given.some((token) => names.has(token)) ? codeOf(given) : [];
  const counts = new Map<string, number>();
  return body.flatMap((token, at) => {
    if (!names.has(token)) return [];
    const before = body[at - 1];
    const isMember = /^(?:\.|->|::)$/.test(before);
    let start = at;
    while (isMember && !/^[;{}]$/.test(body[start - 1])) start--;
    const isCall = before === '(' && !isWord(body[at - 2]);
    const isUse =
      isMember ||
      (BEFORE_EXPRESSION.has(before) && (before !== '{' || !body.includes('enum'))) ||
      isCall ||
      /^[.]$|^->$/.test(body[at + 1]);
    const spelled = `${isUse ? '' : MAY_DECLARE}${keyOf(...head, ...body.slice(start, at + 1)).slice(0, 16)}`;
    counts.set(spelled, (counts.get(spelled) ?? 0) + 1);
    return [[token, `${spelled} ${counts.get(spelled)}`]];
  });
}

/** `statements` are preprocessed. */
export function fieldUsesIn(fields: readonly Field[], statements: readonly Statement[]): FieldUses {
  const all = (fields.length === 0 ? [] : [...walk(statements)]).flatMap(([each, owner]) => {
    const head = codeOf(each.head);
    return head.length === 0 ? [] : [[{ ...each, head }, owner] as const];
  });
  const known = new Set(fields.map(({ name }) => classOfField(name)));
  // A class of the file's own may have the name of one in the headers.
  const own = new Set(all.flatMap(([each]) => (each.kind === 'class' ? nameOfClass(each) : [])));
  const used = new Set(all.flatMap(([each, owner]) => fieldsUsedBy(each, owner, (name) => known.has(name))));
  const heads = all.map(([{ head }]) => head);
  const named = new Set(
    heads.flatMap((head) =>
      head.flatMap((token, at) =>
        token === '::' ? `${head[at - 1]} ${head[at + (head[at + 1] === '~' ? 2 : 1)]}` : [],
      ),
    ),
  );
  // A name that is no known class's may be an alias of one.
  const aliased = new Set([...named].flatMap((pair) => (known.has(pair.split(' ')[0]) ? [] : pair.split(' ')[1])));
  const open = fields.flatMap(({ name, waitsFor }) => {
    const mayWarn = waitsFor === undefined || named.has(`${classOfField(name)} ${waitsFor}`) || aliased.has(waitsFor);
    return mayWarn && (!used.has(name) || own.has(classOfField(name))) ? name : [];
  });
  const places = new Map(open.map((field) => [nameOfField(field), [] as string[]]));
  const names = new Set(places.keys());
  for (const [each] of all) for (const [name, place] of placesOfNames(each, names)) places.get(name)?.push(place);
  return {
    declarations: open.length === 0 ? '' : keyOf(...all.map(([{ kind, head }]) => `${kind} ${head.join(' ')}`)),
    open: Object.fromEntries(open.map((field) => [field, places.get(nameOfField(field)) as string[]])),
  };
}

/** Whether the bodies of the new text use each field that those of the old one did. */
export function keepsFieldsUsed(old: FieldUses, now: FieldUses): boolean {
  return Object.entries(now.open).every(([field, places]) => {
    const known = old.open[field] as readonly string[] | undefined;
    return (
      known?.every((place) => places.includes(place)) &&
      places.every((place) => place[0] !== MAY_DECLARE || known.includes(place))
    );
  });
}
