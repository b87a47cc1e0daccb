/** Parts a module into code that knows nothing of the source's layout, and a table of all the rest. */
import {
  definedName,
  indexModule,
  NAME,
  outsideStrings,
  Unsplittable,
  withoutReferenceAlignments,
  withoutReportedLines,
  type IndexMemo,
  type Module,
  type ScannedModule,
} from '@defuse/units';
import { At, Language, Tag } from '../dwarf';
import {
  attributeOf,
  NONE,
  Value,
  withSortedLists,
  type CompileUnit,
  type DebugTable,
  type Entry,
  type Routine,
} from '../table';
import { withoutTwins } from '../update';
import { Describer } from './describe';
import { Metadata, type MetadataNode } from './metadata';
import { SlotSizes } from './slot-sizes';
import { Stubs, type RoutineDraft } from './stubs';

export interface IndexedModule {
  readonly module: Module;
  /** Absent where the module has no debug information. */
  readonly debug?: DebugTable;
}

const VARIABLE_NAME = new RegExp(`^@(${NAME})`);
const ALLOCATION_SITE = outsideStrings(', !heapallocsite !\\d+');
/** Intrinsics, and the run-time support that the front end calls without giving a location. */
const UNDESCRIBED_CALLEE = /^(?:llvm\.|__|_[A-Y])/;
const CONSTANT = /^!DIExpression\(DW_OP_const([us]), (\d+), DW_OP_stack_value\)$/;
const UNNAMED_TYPES = new Set<number>([
  Tag.pointer_type,
  Tag.reference_type,
  Tag.rvalue_reference_type,
  Tag.const_type,
  Tag.volatile_type,
  Tag.restrict_type,
  Tag.atomic_type,
  Tag.array_type,
  Tag.subroutine_type,
  Tag.formal_parameter,
  Tag.unspecified_parameters,
  Tag.subrange_type,
  Tag.base_type,
  Tag.ptr_to_member_type,
]);

/** What the globals' `!dbg` attachments said. */
interface Attachments {
  /** By the number of the subprogram, its function. */
  readonly functions: Map<number, string>;
  readonly declarations: Map<string, number>;
  /** By the number of the variable's expression, its global. */
  readonly variables: Map<number, string>;
}

/** Stands in for `indexModule`. It throws `Unsplittable` for debug information that it could not put back. */
export function indexWithDebugInfo(given: ScannedModule, memo?: IndexMemo): IndexedModule {
  const { scanned, notes } = withoutReportedLines(withoutReferenceAlignments(given));
  const indexed = detach(scanned, memo);
  return notes ? { ...indexed, module: { ...indexed.module, notes } } : indexed;
}

function detach(scanned: ScannedModule, memo?: IndexMemo): IndexedModule {
  const units = scanned.namedMetadata.get('llvm.dbg.cu')?.match(/\d+/g) ?? [];
  if (units.length === 0) return { module: indexModule(scanned, memo) };
  if (units.length > 1) throw new Unsplittable('its debug information has several compile units');
  const metadata = new Metadata(scanned.metadata);
  const unitNode = metadata.node(Number(units[0]));
  const unit = readUnit(scanned, unitNode);
  const describer = new Describer(metadata, unit);
  describer.file(metadata.follow(unitNode, 'file'));

  const attachments: Attachments = { functions: new Map(), declarations: new Map(), variables: new Map() };
  const slots = unitNode.raw('language')?.startsWith('DW_LANG_C_plus_plus') ? new SlotSizes(scanned) : undefined;
  const stubs = new Stubs(scanned.metadata, metadata, describer, attachments.functions, slots);
  const isOptimised = unitNode.raw('isOptimized') === 'true';
  const globals = scanned.globals.map((text) => detachGlobal(text, attachments, isOptimised ? stubs : undefined));
  stubs.rewrite(unitNode);
  const namedMetadata = new Map(scanned.namedMetadata);
  if (isOptimised && !unit.linesOnly) trackAssignments(scanned, namedMetadata, stubs);
  const module = indexModule({ ...scanned, globals, namedMetadata, metadata: stubs.sources });

  const renamed = new Map(
    module.globals.flatMap(({ name, inputName }) => (inputName ? [[inputName, name] as const] : [])),
  );
  const rename = (name: string): string => renamed.get(name) ?? name;
  const routines = stubs.routines.map((draft) => describeRoutine(draft, describer, rename));
  const { variables, constants } = describeVariables(metadata, unitNode, describer, attachments);
  const kept = [
    ...['enums', 'retainedTypes', 'imports'].flatMap((field) => metadata.list(unitNode, field)),
    ...stubs.routines.flatMap(({ node }) => (unit.isC ? localGuests(metadata, node) : [])),
  ].map((node) => describer.entry(node));
  // In C++ a function's own imports and types are wanted only if the function is, so its entry lists them.
  const guests = unit.isC
    ? []
    : stubs.routines.flatMap(({ node }) => localGuests(metadata, node)).map((node) => describer.entry(node));
  const signatures = [...(unit.isC ? attachments.declarations : [])].map(
    ([name, number]) => [name, [describer.entry(metadata.follow(metadata.node(number), 'type'))]] as const,
  );
  describer.fill(rename);
  const { entries, files } = describer;
  for (const guest of guests) {
    if (entries[guest].parent === NONE || entries[guest].listed) continue;
    entries[guest].listed = true;
    entries[entries[guest].parent].children.push(guest);
  }
  const retained = [...constants, ...namedTypesIn(entries, kept)];
  const table = { unit, files, entries, routines, variables, retained, unsure: [], signatures };
  return { module, debug: withSortedLists(unit.isC ? withoutTwins(table) : table) };
}

function moduleFlags(scanned: ScannedModule): string[] {
  return (scanned.namedMetadata.get('llvm.module.flags')?.match(/\d+/g) ?? []).map(
    (number) => scanned.metadata[Number(number)],
  );
}

function readUnit(scanned: ScannedModule, node: MetadataNode): CompileUnit {
  const flags = moduleFlags(scanned).join('\n');
  const version = Number(/"Dwarf Version", i32 (\d+)/.exec(flags)?.[1] ?? 4);
  const kind = node.raw('emissionKind');
  if (version !== 4 && version !== 5) throw new Unsplittable(`its debug information is DWARF ${version}`);
  if (/"(?:DWARF64|CodeView)", i32 1/.test(flags)) throw new Unsplittable('its debug information is not 32-bit DWARF');
  if (kind !== 'FullDebug' && kind !== 'LineTablesOnly' && kind !== 'NoDebug')
    throw new Unsplittable(`its debug information is of the kind ${kind}`);
  if (node.raw('nameTableKind') !== 'None') throw new Unsplittable('its debug information has name tables');
  return {
    version,
    language: node.constant('language', Language) as number,
    isC: /^DW_LANG_C\d*$/.test(node.raw('language') ?? ''),
    producer: [node.text('producer'), node.text('flags')].filter(Boolean).join(' '),
    linesOnly: kind !== 'FullDebug',
    ...(kind === 'NoDebug' && { isUnwritten: true }),
  };
}

/** The pass that starts tracking sets this flag on its own module, and code is generated from another. */
function trackAssignments(scanned: ScannedModule, namedMetadata: Map<string, string>, stubs: Stubs): void {
  const flag = '"debug-info-assignment-tracking"';
  const flags = namedMetadata.get('llvm.module.flags');
  if (flags === undefined || moduleFlags(scanned).some((text) => text.includes(flag))) return;
  namedMetadata.set('llvm.module.flags', `${flags.slice(0, -1)}, ${stubs.add(`!{i32 7, !${flag}, i1 true}`)}}`);
}

/**
 * LLVM describes a call only if its callee has a subprogram. With `callees`, every declaration gets one that holds
 * just its name, so that its text does not depend on who calls it.
 */
function detachGlobal(text: string, attachments: Attachments, callees: Stubs | undefined): string {
  if (text[0] === '@') {
    const tail = text.indexOf(', !dbg !', text.lastIndexOf('"'));
    if (tail < 0) return text;
    const name = (VARIABLE_NAME.exec(text) as RegExpExecArray)[1];
    const others = text.slice(tail).replace(/, !dbg !(\d+)/g, (_, number: string) => {
      attachments.variables.set(Number(number), name);
      return '';
    });
    return text.slice(0, tail) + others;
  }
  const name = definedName(text);
  if (text.startsWith('define ')) {
    const attached = / !dbg !(\d+)[^"]*$/.exec(text.slice(0, text.indexOf('\n')));
    if (attached) attachments.functions.set(Number(attached[1]), name);
    return text.includes('!heapallocsite')
      ? text.replace(ALLOCATION_SITE, (token) => (token[0] === '"' ? token : ''))
      : text;
  }
  // Splitting a coroutine makes functions and variables that the table cannot know of.
  if (name.startsWith('llvm.coro.')) throw new Unsplittable('it has coroutines with debug information');
  const attached = /^declare !dbg !(\d+)/.exec(text);
  if (attached) attachments.declarations.set(name, Number(attached[1]));
  const rest = text.slice(attached ? attached[0].length : 'declare'.length);
  if (!callees || UNDESCRIBED_CALLEE.test(name)) return `declare${rest}`;
  return `declare !dbg ${callees.add(`!DISubprogram(name: "${name.replaceAll('"', '')}", spFlags: 0)`)}${rest}`;
}

function localGuests(metadata: Metadata, subprogram: MetadataNode): MetadataNode[] {
  return metadata.list(subprogram, 'retainedNodes').filter(({ kind }) => kind !== 'LocalVariable' && kind !== 'Label');
}

function describeRoutine(draft: RoutineDraft, describer: Describer, rename: (name: string) => string): Routine {
  const { name, key, node, positions } = draft;
  return {
    name: rename(name),
    key,
    entry: describer.entry(node),
    positions,
    locals: draft.locals.map((local) => describer.entry(local)),
  };
}

function describeVariables(metadata: Metadata, unit: MetadataNode, describer: Describer, attachments: Attachments) {
  const variables: number[] = [];
  const constants: number[] = [];
  for (const described of metadata.list(unit, 'globals')) {
    const node = metadata.follow(described, 'var') as MetadataNode;
    // A string literal has no name that a debugger could be asked for.
    if (node.raw('name') === undefined && node.raw('declaration') === undefined) continue;
    const expression = described.raw('expr') as string;
    const constant = CONSTANT.exec(expression);
    if (!constant && expression !== '!DIExpression()')
      throw new Unsplittable('its debug information computes the place of a global');
    const index = describer.entry(node);
    const entry = describer.entries[index];
    const global = attachments.variables.get(described.number);
    if (attributeOf(entry, At.location) !== undefined || attributeOf(entry, At.const_value) !== undefined) continue;
    if (constant) {
      const isSigned = constant[1] === 's' || metadata.isSigned(metadata.follow(node, 'type'));
      const value = isSigned ? BigInt.asIntN(64, BigInt(constant[2])) : BigInt(constant[2]);
      entry.attributes.push(At.const_value, isSigned ? Value.signed : Value.unsigned, String(value));
    } else if (global !== undefined) entry.attributes.push(At.location, Value.storage, global);
    (constant || global === undefined ? constants : variables).push(index);
  }
  return { variables, constants };
}

/** A debugger can spell pointers, arrays and basic types itself, so a cast retains only the names in its type. */
function namedTypesIn(entries: readonly Entry[], kept: readonly number[]): number[] {
  const found = new Set(kept);
  found.delete(NONE);
  for (const index of found) {
    const entry = entries[index];
    if (!UNNAMED_TYPES.has(entry.tag)) continue;
    const inner = attributeOf(entry, At.type);
    if (inner !== undefined) found.add(inner as number);
    for (const child of entry.children) found.add(child);
  }
  return [...found].filter((index) => !UNNAMED_TYPES.has(entries[index].tag));
}
