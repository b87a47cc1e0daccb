/** Compiles one file with plain clang and by function, and describes all that the two objects must have in common. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  Binding,
  isUndefined,
  Machine,
  readElf,
  SectionFlag,
  SymbolType,
  type ElfObject,
  type ElfSymbol,
} from '@defuse/elf';
import { runOk, scratchFolder } from '@defuse/testing';
import { buildIn } from '../../harness/command';

const SUBJECT = join(__dirname, 'subject.c');
const ABOUT_THE_FILE = /^\.(?:note|comment|ARM\.attributes)/;

/** By function, its operations without their operands, which depend on where things lie. */
function operationsIn(path: string): Map<string, [address: number, operation: string][]> {
  const functions = new Map<string, [number, string][]>();
  let current: [number, string][] = [];
  for (const line of runOk('llvm-objdump-22', ['-d', '--no-show-raw-insn', path]).split('\n')) {
    const name = /^[\da-f]+ <(.*)>:$/.exec(line)?.[1];
    const [, address, operation] = /^ *([\da-f]+): *\t(\S+)/.exec(line) ?? [];
    if (name && !/^(?:\$|\.L)/.test(name)) functions.set(name, (current = []));
    else if (operation) current.push([parseInt(address, 16), operation]);
  }
  return functions;
}

function describeSymbol(symbol: ElfSymbol, operations: ReturnType<typeof operationsIn>, object: ElfObject): string {
  const { name, binding, type, other, section, value, size } = symbol;
  const place = `${name}: binding ${binding}, type ${type}, visibility ${other}, in ${section?.name} ${section?.flags}`;
  if (type !== SymbolType.function || !section) return place;
  // The lowest bit of an address on Arm tells the instruction set.
  const start = object.header.machine === Machine.arm ? value & ~1 : value;
  const code = (operations.get(name) ?? []).filter(([address]) => address < start + size);
  const uses = section.relocations
    .filter(({ offset, symbol: used }) => offset >= start && offset < start + size && used && isUndefined(used))
    .map(({ type: kind, symbol: used }) => `${kind} ${used?.name}`);
  const isAlone = object.symbols.every((each) => each === symbol || each.section !== section || each.type !== type);
  return `${place}${isAlone ? ' alone' : ''}: ${code.map(([, operation]) => operation).join(' ')}; uses ${uses}`;
}

function describe(path: string): string[] {
  const object = readElf(readFileSync(path));
  const operations = operationsIn(path);
  const isNamed = ({ name, type, binding }: ElfSymbol): boolean =>
    binding !== Binding.local || (type === SymbolType.function && !name.startsWith('.L'));
  const sections = object.sections
    .filter(({ name, size, flags }) => !name.startsWith('.debug_') && (size > 0 || !(flags & SectionFlag.alloc)))
    .map(({ name, type, flags, data, size }) => {
      const content = ABOUT_THE_FILE.test(name) ? data.toString('hex', 0, size) : '';
      return `section ${name}: type ${type}, flags ${flags} ${content}`;
    });
  return [
    `header ${JSON.stringify(object.header)}`,
    ...new Set(sections),
    ...object.symbols.filter(isNamed).map((symbol) => describeSymbol(symbol, operations, object)),
    ...(object.significant?.filter(isNamed).map(({ name }) => `significant ${name}`) ?? ['no table of addresses']),
  ].sort();
}

export async function compareWithClang(cc: string, flags: readonly string[]) {
  const cwd = scratchFolder();
  runOk(cc, [...flags, '-w', '-c', SUBJECT, '-o', 'clang.o'], { cwd });
  const { mode, reason } = await buildIn(cwd, [SUBJECT, '-o', 'ours.o', '--cc', cc, '--', ...flags, '-w']);
  return { mode, reason, ours: describe(join(cwd, 'ours.o')), clangs: describe(join(cwd, 'clang.o')) };
}
