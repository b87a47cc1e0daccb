/** Spells what an object's DWARF says as sentences that owe nothing to offsets, order or the layout of the code. */
import { join } from 'node:path';
import { runOk, scratchFolder } from '@defuse/testing';

interface Entry {
  readonly tag: string;
  readonly parent?: Entry;
  readonly attributes: Map<string, string>;
  /** Its place among the parent's children with the same tag. */
  readonly rank: number;
  readonly counts: Map<string, number>;
}

export interface Facts {
  /** Types, functions and variables: each one's path, a tab, and its attributes. */
  readonly source: Set<string>;
  /** By symbol: rows of the line table, scopes, inlined calls and locations, each placed by its offset. */
  readonly code: Map<string, Set<string>>;
  /** By symbol: the instructions, without the addresses that they name. */
  readonly instructions: Map<string, string>;
}

const ABOUT_CODE = /^(?:low_pc|high_pc|ranges|frame_base|location|call_.*|GNU_(?:.*call.*|discriminator)|entry_pc)$/;
const ABOUT_ENCODING = /^(?:.*_base|stmt_list|inline|object_pointer|abstract_origin|specification)$/;
/** `llvm-dwarfdump` spells these out wherever they are used. */
const SPELLED_BY_USERS =
  /^(?:pointer|reference|rvalue_reference|const|volatile|restrict|atomic|array|subroutine|ptr_to_member)_type$/;
/** Without a name, these are known by their order. */
const RANKED = /parameter$|^(?:inheritance|member)$/;

/** Older versions of clang count a bit-field's place from the top of its word. */
function modernise(attributes: Map<string, string>): void {
  const [word, size, offset] = ['data_member_location', 'byte_size', 'bit_offset'].map((name) => {
    const value = Number(BigInt.asIntN(64, BigInt(attributes.get(name) ?? 0)));
    attributes.delete(name);
    return value;
  });
  attributes.set('data_bit_offset', String((word + size) * 8 - offset - Number(attributes.get('bit_size'))));
}

const follow = (entries: ReadonlyMap<number, Entry>, { attributes }: Entry, name: string): Entry | undefined =>
  entries.get(parseInt(attributes.get(name) ?? ''));

/** Clang 14 writes a bit-field that fills its type as a plain member, which names the same bits. */
function widen(member: Entry, entries: ReadonlyMap<number, Entry>): void {
  let type: Entry | undefined = member;
  while (type && !type.attributes.has('byte_size')) type = follow(entries, type, 'type');
  const { attributes } = member;
  const offset = Number(attributes.get('data_bit_offset'));
  if (Number(attributes.get('bit_size')) !== Number(type?.attributes.get('byte_size')) * 8 || offset % 8 !== 0) return;
  attributes.delete('bit_size');
  attributes.delete('data_bit_offset');
  attributes.set('data_member_location', String(offset / 8));
}

function readEntries(image: string): Map<number, Entry> {
  const entries = new Map<number, Entry>();
  const open: Entry[] = [];
  for (const block of runOk('llvm-dwarfdump-22', ['--debug-info', image]).split('\n\n')) {
    const [, offset, indent, tag] = /^(0x\w+): ( *)DW_TAG_(\w+)/.exec(block) ?? [];
    if (!tag) continue;
    const parent = open[indent.length / 2 - 1];
    const rank = parent?.counts.get(tag) ?? 0;
    parent?.counts.set(tag, rank + 1);
    const fields = block
      .trimEnd()
      .split(/\n +DW_AT_/)
      .slice(1);
    const attributes = new Map(
      fields.map((field) => [field.slice(0, field.indexOf('\t')), field.slice(field.indexOf('\t') + 2, -1)]),
    );
    if (attributes.has('bit_offset')) modernise(attributes);
    entries.set(Number(offset), (open[indent.length / 2] = { tag, parent, attributes, rank, counts: new Map() }));
  }
  for (const entry of entries.values()) if (entry.attributes.has('bit_size')) widen(entry, entries);
  return entries;
}

/** Names an address after the symbol that it lies in. */
function symbolsOf(image: string): (address: number) => string {
  const listed = [...runOk('llvm-nm-19', ['-n', image]).matchAll(/^(\w+) \w ([^$\n].*)$/gm)];
  const symbols = listed.map(([, address, name]) => ({
    start: parseInt(address, 16),
    name: name.replace(/\.\d+$/, ''),
  }));
  return (address) => {
    let low = 0;
    for (let high = symbols.length; low < high;) {
      const middle = (low + high) >> 1;
      if (symbols[middle].start <= address) low = middle + 1;
      else high = middle;
    }
    return low === 0 ? 'nowhere' : `${symbols[low - 1].name}+${address - symbols[low - 1].start}`;
  };
}

function lineFacts(image: string, place: (address: number) => string): string[] {
  const text = runOk('llvm-dwarfdump-22', ['--debug-line', image]);
  const folders = new Map(
    [...text.matchAll(/^include_directories\[ *(\d+)\] = "(.*)"/gm)].map(([, number, name]) => [number, name]),
  );
  const listed = text.matchAll(/^file_names\[ *(\d+)\]:\n +name: "(.*)"\n +dir_index: (\d+)/gm);
  const files = new Map([...listed].map(([, number, name, folder]) => [number, join(folders.get(folder) ?? '', name)]));
  const rows = [...text.matchAll(/^(0x\w+) +([1-9]\d*) +(\d+) +(\d+) +(.*)$/gm)].filter(
    ([row]) => !row.includes('end_sequence'),
  );
  return rows.map(
    ([, address, line, column, file, flags]) =>
      `${place(Number(address))} ${files.get(file)} ${line}:${column} ${flags.replace(/ +/g, ' ')}`,
  );
}

function instructionsOf(image: string): Map<string, string> {
  const text = runOk('llvm-objdump-19', ['-d', '--no-leading-addr', '--no-show-raw-insn', image]);
  const plain = text.replace(/\s+(?:#|\/\/|@) .*|0x\w+ <.*>|-?(?:0x)?\w+(?=\(%rip)|^\s+(?:int3|nop|\.word).*\n/gm, '');
  return new Map([...plain.matchAll(/^<(.*?)(?:\.\d+)?>:\n((?:.+\n)*)/gm)].map(([, name, body]) => [name, body]));
}

/** The object is linked first, so the facts cover its relocations too. */
export function factsOf(object: string): Facts {
  const image = join(scratchFolder(), 'image');
  runOk('ld.lld-19', ['--unresolved-symbols=ignore-all', '--noinhibit-exec', '-e', '0', object, '-o', image]);
  const entries = readEntries(image);
  const place = symbolsOf(image);

  const pathOf = (entry: Entry | undefined): string => {
    if (!entry?.parent) return '';
    const origin = follow(entries, entry, 'abstract_origin') ?? follow(entries, entry, 'specification');
    if (entry.tag === 'lexical_block') return pathOf(entry.parent);
    if (origin) return pathOf(origin);
    const { attributes, tag } = entry;
    const name =
      attributes.get('linkage_name') ??
      attributes.get('name') ??
      attributes.get('decl_line') ??
      (RANKED.test(tag) ? entry.rank : '');
    return `${pathOf(entry.parent)}/${tag.replace('_type', '')} ${name}`;
  };
  const spell = (name: string, value: string): string => {
    // An end is named by the byte before it, since anything may follow.
    const end = (address: string): string => place(Number(address) - 1);
    if (name === 'low_pc' || name.endsWith('_pc'))
      return name === 'low_pc' || name === 'call_pc' ? place(Number(value)) : end(value);
    if (['import', 'discr', 'call_origin'].includes(name)) return pathOf(entries.get(parseInt(value)));
    if (/^0x\w+ "/.test(value)) return value.slice(value.indexOf('"'));
    if (name === 'count' && entries.has(Number(value)) && value.length === 10) return 'a variable';
    if (/^(?:0x[\da-f]+|\d+)$/.test(value)) return /type|friend/.test(name) ? 'a type' : String(BigInt(value));
    return value
      .replace(/^(?:indexed.*|0x\w+:? *)\n/, '')
      .replace(/\s*\[(0x\w+), (0x\w+)\)/g, (_, from: string, to: string) => ` [${place(Number(from))}, ${end(to)}]`)
      .replace(/ \(0x\w+\)/g, '')
      .replace(/DW_OP_addr (0x\w+)/g, (_, address: string) => place(Number(address)));
  };

  const addresses = runOk('llvm-dwarfdump-22', ['--debug-addr', image]).match(/^0x[\da-f]+$/gm) ?? [];
  const facts: Facts = { source: new Set(), code: new Map(), instructions: instructionsOf(image) };
  const addCode = (where: string, fact: string): void => {
    const symbol = where.slice(0, where.indexOf('+'));
    facts.code.set(symbol, (facts.code.get(symbol) ?? new Set<string>()).add(fact));
  };
  for (const row of lineFacts(image, place)) addCode(row, row);
  for (const entry of entries.values()) {
    if (SPELLED_BY_USERS.test(entry.tag) || SPELLED_BY_USERS.test(entry.parent?.tag ?? '')) continue;
    const path = pathOf(entry);
    // A string literal has no name that a debugger could be asked for.
    if (/^\/variable \d+$/.test(path)) continue;
    const attributes = [...entry.attributes].filter(([name]) => !ABOUT_ENCODING.test(name)).sort();
    const inheritedFile = follow(entries, entry, 'specification')?.attributes.get('decl_file');
    const sentence = (accepts: (name: string, value: string) => boolean): string =>
      attributes
        .filter(([name, value]) => accepts(name, value))
        .map(
          ([name, value]) =>
            ` ${name}=${spell(
              name,
              value.replace(/DW_OP_addrx (0x\w+)/g, (_, index: string) => `DW_OP_addr ${addresses[Number(index)]}`),
            )}`,
        )
        .join('');
    let owner: Entry | undefined = entry;
    while (owner && owner.tag !== 'subprogram') owner = owner.parent;
    const start = owner?.attributes.get('low_pc');
    // A local's constant is the optimiser's finding, but a template's argument is the source's.
    const isLocal = start !== undefined && entry.tag !== 'template_value_parameter';
    const isAboutCode = (name: string): boolean => ABOUT_CODE.test(name) || (name === 'const_value' && isLocal);
    const isStatic = entry.tag === 'variable' && /^DW_OP_addrx? \w+$/.test(entry.attributes.get('location') ?? '');
    if (!/lexical_block|call_site/.test(entry.tag) && !entry.attributes.has('abstract_origin')) {
      const said = sentence(
        (name, value) => (isStatic || !isAboutCode(name)) && !(name === 'decl_file' && value === inheritedFile),
      );
      facts.source.add(`${path}${entry.attributes.has('specification') ? ' defined' : ''}\t${said}`);
    }
    const placed = start === undefined || isStatic ? '' : sentence(isAboutCode);
    if (placed !== '') addCode(place(Number(start)), `${path} ${entry.tag}:${placed}`);
  }
  return facts;
}
