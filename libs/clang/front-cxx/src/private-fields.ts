/**
 * A precompiled header forgets which private fields are still unused, so a compile on top of it never warns of one.
 * This file tells from preprocessed text when an edit cannot have brought that warning about. Clang gives it for a
 * field that nothing names, once all the functions of its class and of its friends are defined.
 */
import { keyOf } from '@defuse/graph';
import { isDirective, isWord, shapeOf, statementsOf, tokensOf, walk, type Statement } from './statements';
import { spellOutside } from './text';

const NO_FIELD = /^ (?:static|typedef|using|friend|template|static_assert)\b/;
const DECLARED = / (?!(?:const|volatile|override|final|noexcept|operator)\b)([^\s(]+)(?= (?:[;,=]|: |\[\]|\{\}))/g;
const MEMBER_FUNCTION = / (\w+) :: (?:~ )?(?:operator .*?|\w+) \(\)/;
/** What follows one of these is an expression, or a declaration that begins with its type. */
const BEFORE_EXPRESSION = new Set([...';{}=!+-/%|^?', 'return', 'else']);
const DEFINES_TYPE = /^(?:struct|class|union|enum)$/;
const LINE_MARKER = /^# \d/;

const nameOfField = (field: string): string => field.slice(field.indexOf('::') + 2);
const classOfField = (field: string): string => field.slice(0, field.indexOf('::'));

function nameOfClass({ head }: Statement): string {
  return / (?:class|struct|union)(?: \w+ ::)* (\w+)/.exec(shapeOf(head))?.[1] ?? '';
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
  const code = body.filter((token) => !isDirective(token));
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

function fieldsUsedBy(statement: Statement, owner: Statement | undefined): string[] {
  if (statement.kind !== 'function') return [];
  const shape = shapeOf(statement.head);
  const name = owner ? !shape.includes(' friend ') && nameOfClass(owner) : MEMBER_FUNCTION.exec(shape)?.[1];
  return name ? namesUsedBy(statement).map((field) => `${name}::${field}`) : [];
}

/** Those that the headers do not surely use, as `Class::name`, or as `::name` where two classes have one name. */
export function readPrivateFields(statements: readonly Statement[], warnsInSystemHeaders: boolean): string[] {
  const [declared, used] = [new Set<string>(), new Set<string>()];
  const classes = new Map<string, number>();
  const isPrivate = new Map<Statement | undefined, boolean>();
  let isSystem = false;
  for (const [statement, owner] of walk(statements)) {
    const { kind, head, body } = statement;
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
    .filter((field) => !used.has(field));
}

/** What the preprocessor printed from the end of one of the preamble's last includes on. */
function textAfter(preamble: string, preprocessed: string): string {
  const source = /^# 1 (".*")/.exec(preprocessed)?.[1];
  const next = preamble.split('\n').length;
  let [start, last] = [0, 0];
  for (const { 1: line, 2: path, index } of preprocessed.matchAll(/\n# (\d+) (".*")(?: [23])*(?=\n)/g)) {
    if (path !== source) continue;
    // A `#line` after the preamble may lead back.
    if (Number(line) > next || Number(line) < last) break;
    [start, last] = [index, Number(line)];
  }
  return preprocessed.slice(start);
}

/**
 * Two files with one hash leave the same of these fields unused. It covers which functions are defined, and the bodies
 * that name a field for which no body has a sure use.
 */
export function hashOfFieldUses(fields: readonly string[], preamble: string, preprocessed: string): string {
  const tokens = tokensOf(textAfter(preamble, preprocessed)).filter((token) => !isDirective(token));
  const statements = statementsOf(tokens);
  const all = [...walk(statements)];
  // A class of the file's own may have the name of one in the headers.
  const own = new Set(all.flatMap(([each]) => (each.kind === 'class' ? nameOfClass(each) : [])));
  const used = new Set(all.flatMap(([each, owner]) => fieldsUsedBy(each, owner)));
  const open = fields.filter((field) => !used.has(field) || own.has(classOfField(field)));
  const names = new Set(open.map(nameOfField));
  const spelled = spellOutside(statements, ({ body }) => body.some((token) => names.has(token)));
  // Macros such as those of tests put the line into their declarations.
  return open.length === 0 ? 'all are used' : keyOf(open.join(), spelled.replace(/(?<=[(,] )\d+(?= [,)])/g, ''));
}
