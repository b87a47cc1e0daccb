/** Finds a source's places in its IR, by the string that is its name, and gives them other lines. */
import { Doubt } from '@defuse/c-source';
import { displayName, listItems, movedFunction, moveOf } from '@defuse/units';
import type { Fragment, Global, Module } from '@defuse/units';
import type { LineMap } from '@defuse/debug-info';
import { callSitesIn } from './calls';
import type { Places } from './places';
import { isAnonymous, referencesOf } from './symbol-graph';
import { mangled, pathOf } from './symbols';

interface Operand {
  readonly callee: string;
  /** Which of the function's calls of that callee, and which of its arguments. */
  readonly call: number;
  readonly index: number;
  readonly line: number;
  /** In the text of the function as the compiler wrote it. */
  readonly end: number;
}

const INTEGER = /^i32 (?:noundef )?(?:signext )?(\d+)$/;
const MAKES_STRING = /^_ZNSt\w*12basic_stringIc\w*C[12]\w*PKc/;
const valueOf = (item: string): string => item.slice(item.lastIndexOf(' ') + 1);

/** Undefined unless each use of the name is followed by a line, or makes a `std::string` that is. */
function readOperands({ text }: Fragment, name: string): Operand[] | undefined {
  const operands: Operand[] = [];
  const [counts, strings] = [new Map<string, number>(), new Set<string>()];
  for (const { instruction, callee, start } of callSitesIn(text)) {
    if (callee === '') continue;
    const call = counts.get(callee) ?? 0;
    counts.set(callee, call + 1);
    if (strings.size === 0 && !instruction.includes(name)) continue;
    const open = instruction.indexOf('(', instruction.indexOf('@'));
    const items = listItems(instruction, open);
    items.forEach((item, at) => {
      const line = INTEGER.exec(items[at + 1] ?? '')?.[1];
      if (item.includes(name) && at === 1 && MAKES_STRING.test(callee)) strings.add(valueOf(items[0]));
      else if (line !== undefined && (item.includes(name) || strings.delete(valueOf(item)))) {
        const end = start + open + 1 + items.slice(0, at + 2).join(', ').length;
        operands.push({ callee, call, index: at + 1, line: Number(line), end });
      }
    });
  }
  return operands.length === text.split(name).length - 1 ? operands : undefined;
}

const known = new WeakMap<Fragment, readonly Operand[] | undefined>();

function operandsOf(definition: Fragment, name: string): readonly Operand[] | undefined {
  const { origin = definition, distance = 0 } = moveOf(definition) ?? {};
  if (!known.has(origin)) known.set(origin, readOperands(origin, name));
  return known.get(origin)?.map((operand) => ({ ...operand, line: operand.line + distance }));
}

/** For each global that uses the file's name. Undefined if one has another use for it. */
function operandsIn({ globals }: Module, { file }: Places): Map<Global, readonly Operand[]> | undefined {
  const spelled = `[${file.length + 1} x i8] c"${file}\\00"`;
  const names = globals.filter(({ name, definition }) => isAnonymous(name) && definition?.text.startsWith(spelled));
  if (names.length > 1) return undefined;
  const found = new Map<Global, readonly Operand[]>();
  for (const global of names.length === 0 ? [] : globals) {
    if (global === names[0] || !referencesOf(global).includes(names[0].name)) continue;
    const operands = operandsOf(global.definition as Fragment, `@${names[0].name}`);
    if (!operands) return undefined;
    found.set(global, operands);
  }
  return found;
}

/** Of a template's member, `pathOf` tells nothing. */
function isCalled(symbol: string, name: string): boolean {
  const path = pathOf(symbol);
  return path ? path.name === name : new RegExp(`^_ZN?K?(?:\\w*E)?${mangled(name)}[EI]`).test(symbol);
}

/** Whether the IR accounts for the places: each name that takes one is a function there, and no cast or aggregate. */
export function showsPlaces(module: Module, places: Places): boolean {
  const operands = operandsIn(module, places);
  const symbols = [...new Set([...(operands?.values() ?? [])].flat().map(({ callee }) => callee))];
  return !!operands && places.callees.every((name) => symbols.some((symbol) => isCalled(symbol, name)));
}

function moved(global: Global, operands: readonly Operand[], distance: number): Global {
  const ends = operands.map(({ end }) => end);
  return movedFunction(global, ends, distance, (callee, index, call) =>
    operands.some((each) => each.callee === callee && each.index === index && each.call === call),
  );
}

/** The places within an edited body may stay as they are. Throws `Doubt`. */
export function withPlacesMoved(module: Module, places: Places, lines: Omit<LineMap, 'fileName'>): Module {
  const found = operandsIn(module, places);
  if (!found) throw new Doubt("the file's name is used apart from a line");
  const globals = module.globals.map((global) => {
    const operands = found.get(global) ?? [];
    const distances = new Set(operands.map(({ line }) => lines.lineOf(line) - line));
    const [distance = 0] = distances;
    if (distances.size <= 1 && !Number.isNaN(distance)) return distance ? moved(global, operands, distance) : global;
    if (operands.every(({ line }) => lines.isEdited(line))) return global;
    throw new Doubt(`${displayName(global.name)} holds lines from both sides of the edit`);
  });
  return { ...module, globals };
}
