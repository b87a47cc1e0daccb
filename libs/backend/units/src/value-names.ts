/**
 * Under AddressSanitizer clang keeps the names of values, since reports name stack variables. This numbers them, as
 * the index needs, and sets aside what reports say of variables, so that no function's text holds a line.
 */
import { fingerprint } from './fragments';
import type { OfFunction, ReportNotes } from './model';
import type { ScannedModule } from './scan';
import { definedName, NAME, unquote, Unsplittable } from './syntax';

/** The kind of metadata that holds a stack slot's name, with a `SLOT_TAG` after it. */
export const SLOT_NAME = 'defuse.slot';
/** Tells which slot a frame's description means, and leaves room there for its line. */
export const SLOT_TAG = /~[0-9a-f]{16}/;

const PARAMETER = new RegExp(`%(${NAME})(?=[,)])|"[^"]*"`, 'g');
const DEFINITION = new RegExp(`\\n(?:  %(${NAME}) = |(${NAME}):)`, 'g');
const LOCAL = new RegExp(`%(${NAME})|\\n(${NAME}):(?: +;.*)?|"[^"]*"`, 'g');
const LABEL_ADDRESS = new RegExp(`blockaddress\\(@(${NAME}), %(${NAME})\\)|"[^"]*"`, 'g');
const SLOT = new RegExp(`(\\n  %(${NAME}) = alloca .*?)(?:, !annotation !(\\d+))?(?=\\n)`, 'g');
const CAST = new RegExp(`\\n  %(${NAME}) = bitcast .* %(${NAME}) to i8\\*`, 'g');
const LIFE_BEGINS = new RegExp(`@llvm\\.lifetime\\.start\\.\\w+\\(.*%(${NAME})\\).*!dbg !(\\d+)`, 'g');
/** How clang 14 describes a global: the variable, its place, its name, and two flags. */
const DESCRIBED_GLOBAL = new RegExp(
  `^!\\{.*?\\* @(${NAME}), (?:!(\\d+)|null), ((?:!"[^"]*"|null), i1 \\w+, i1 \\w+)\\}$`,
);
const GLOBALS_LIST = 'llvm.asan.globals';

export function slotTag(owner: string, index: number): string {
  return `~${fingerprint(`${owner} ${index}`).slice(0, 16)}`;
}

function hasNamedEntry(text: string): boolean {
  return text.startsWith('define ') && text.startsWith('\nentry:\n', text.indexOf('\n'));
}

function numbersOf(text: string, { types }: ScannedModule): Map<string, number> {
  const numbers = new Map<string, number>();
  for (const [, name] of text.slice(0, text.indexOf('\n')).matchAll(PARAMETER))
    if (name !== undefined && !types.has(name)) numbers.set(name, numbers.size);
  for (const [, value, label] of text.matchAll(DEFINITION)) {
    const name = value ?? label;
    if (types.has(name)) throw new Unsplittable(`a value has the name of the type ${name}`);
    numbers.set(name, numbers.size);
  }
  return numbers;
}

/** `metadata` gains a node for each slot, and `slotLines` the line on which its life begins. */
function tagSlots(text: string, owner: string, metadata: string[], slotLines: number[]): string {
  const casts = new Map([...text.matchAll(CAST)].map(([, cast, slot]) => [cast, slot]));
  const lines = new Map<string, number>();
  for (const [, value, location] of text.matchAll(LIFE_BEGINS))
    lines.set(casts.get(value) ?? value, Number(/\(line: (\d+)/.exec(metadata[Number(location)])?.[1] ?? 0));
  return text.replace(SLOT, (whole, instruction: string, value: string, annotation?: string) => {
    // Newer releases note the source's name where the value's had to differ.
    const notes = annotation && metadata[Number(annotation)].match(/\d+/g)?.map((number) => metadata[Number(number)]);
    const stated = /^!\{!"alloca_name_altered", !"([^"]*)"\}$/.exec(notes?.length === 1 ? notes[0] : '')?.[1];
    const name = stated ?? (/^\d/.test(value) ? '' : value.replaceAll('"', ''));
    const tag = slotTag(owner, slotLines.push(lines.get(value) ?? 0) - 1);
    const node = metadata.push(`!{!"${name}${tag}"}`) - 1;
    return `${stated === undefined ? whole : instruction}, !${SLOT_NAME} !${node}`;
  });
}

function describedGlobals({ namedMetadata, metadata }: ScannedModule): Map<string, string> {
  const described = new Map<string, string>();
  for (const number of namedMetadata.get(GLOBALS_LIST)?.match(/\d+/g) ?? []) {
    const node = metadata[Number(number)];
    // A global that clang replaced leaves an empty entry.
    if (node.startsWith('!{null')) continue;
    const [, name, place, rest] = DESCRIBED_GLOBAL.exec(node) ?? [];
    if (name === undefined) throw new Unsplittable('AddressSanitizer describes a global in an unknown form');
    const entry = `${place === undefined ? 'null' : metadata[Number(place)]}, ${rest}`;
    described.set(name, described.has(name) ? `${described.get(name)}\n${entry}` : entry);
  }
  return described;
}

export function withoutValueNames(scanned: ScannedModule): {
  scanned: ScannedModule;
  notes?: Omit<ReportNotes, 'checks'>;
} {
  if (!scanned.namedMetadata.has(GLOBALS_LIST) && !scanned.globals.some(hasNamedEntry)) return { scanned };
  const [metadata, namedMetadata] = [[...scanned.metadata], new Map(scanned.namedMetadata)];
  namedMetadata.delete(GLOBALS_LIST);
  const slots: OfFunction<number[]>[] = [];
  const labels = new Map<string, Map<string, number>>();
  const functions = scanned.globals.map((text) => {
    if (!text.startsWith('define ')) return text;
    const owner = definedName(text);
    if (!hasNamedEntry(text)) throw new Unsplittable(`${unquote(owner)} has an entry block of an unknown form`);
    const numbers = numbersOf(text, scanned);
    if (text.includes('\n  indirectbr ')) labels.set(owner, numbers);
    const slotLines: number[] = [];
    const tagged = tagSlots(text, owner, metadata, slotLines);
    if (slotLines.some(Boolean)) slots.push([owner, slotLines]);
    return tagged.replace(LOCAL, (token, value?: string, label?: string) => {
      if (label !== undefined) return label === 'entry' ? '' : `\n${numbers.get(label)}:`;
      return value !== undefined && numbers.has(value) ? `%${numbers.get(value)}` : token;
    });
  });
  const globals = functions.map((text) =>
    text[0] === '@' && text.includes('blockaddress(')
      ? text.replace(LABEL_ADDRESS, (token, owner?: string, label = '') =>
          owner === undefined ? token : `blockaddress(@${owner}, %${labels.get(owner)?.get(label)})`,
        )
      : text,
  );
  return {
    scanned: { ...scanned, globals, metadata, namedMetadata },
    notes: { slots, globals: [...describedGlobals(scanned)] },
  };
}
