/** What an object has in common with plain clang's, although its code is not the same: each fact is a line of text. */
import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { splitCommand } from '@defuse/sys';
import { run, runOk } from '@defuse/testing';

/** Lines by their subjects. A fact is `firm` if every optimiser must keep its subject. */
type Facts = Map<string, { readonly said: Set<string>; readonly isFirm: boolean }>;

function add(facts: Facts, subject: string, said: string, isFirm: boolean): void {
  facts.set(subject, { said: (facts.get(subject)?.said ?? new Set<string>()).add(said), isFirm });
}

/** Binding, type, visibility, a variable's size, and a section that the source named. */
function addSymbols(facts: Facts, object: string): void {
  const table = runOk('objdump', ['-t', object]).matchAll(/^\w+ ([^l].{6}) (\S+)\t(\w+) (\.\w+ )?(.*)$/gm);
  for (const [, flags, section, size, visibility = '', name] of table) {
    const said = `${flags} ${section[0] === '.' ? '' : section} ${flags.endsWith('O') ? size : ''} ${visibility}`;
    add(facts, `the symbol ${name}`, said, flags[0] === 'g');
  }
}

const DECLARED = /^0x\w+: +DW_TAG_(subprogram|\w+_type|member|typedef|variable|formal_parameter)\n/;
/** Clang gives these the line of the type's first use, and Defuse gives them none. */
const IN_VA_LIST = /^(?:[gf]p_offset|overflow_arg_area|reg_save_area|__va_list_tag)$/;

/** Where things are declared and, in code that is not optimised, every position in the line table. */
function addLines(facts: Facts, object: string, { isOptimised, libraries }: Setting): void {
  const text = runOk('llvm-dwarfdump-19', ['--debug-info', ...(isOptimised ? [] : ['--debug-line']), object]);
  for (const block of text.split('\n\n')) {
    const tag = DECLARED.exec(block)?.[1];
    const attribute = (name: string): string | undefined =>
      new RegExp(`DW_AT_${name}\t\\("?(.*?)"?\\)\n?$`, 'm').exec(block)?.[1];
    if (!tag || (isOptimised && /variable|parameter/.test(tag))) continue;
    const [name, file, line] = [
      attribute('linkage_name') ?? attribute('name'),
      attribute('decl_file'),
      attribute('decl_line'),
    ];
    if (name && file && line && !IN_VA_LIST.test(name))
      add(facts, `the ${tag} ${name} in ${basename(file)}`, `line ${line}`, false);
  }
  const files = new Map(
    [...text.matchAll(/^file_names\[ *(\d+)\]:\n +name: "(.*)"/gm)].map(([, at, name]) => [at, basename(name)]),
  );
  // A unit does not know a global's size, so AddressSanitizer checks accesses that it knows to be safe in clang.
  const isExact = !libraries.some((flag) => flag.startsWith('-fsanitize=address'));
  for (const [row, line, column, file] of text.matchAll(/^0x\w+ +([1-9]\d*) +(\d+) +(\d+) .*$/gm))
    if (!row.includes('end_sequence')) add(facts, `the row for ${files.get(file)}:${line}:${column}`, 'there', isExact);
}

export interface Setting {
  readonly isOptimised: boolean;
  readonly hasDebugInfo: boolean;
  readonly libraries: readonly string[];
}

export class ObjectComparer {
  /** Many edits leave both objects as they were. */
  private readonly agreed = new Set<string>();
  /** By object. Asking the driver takes as long as the link. */
  private readonly links = new Map<string, string[]>();

  constructor(private readonly setting: Setting) {}

  /** The first difference, if there is one. */
  compare(ours: string, theirs: string): string | undefined {
    const pair = [ours, theirs].map((object) => hash('sha256', readFileSync(object))).join();
    if (this.agreed.has(pair)) return undefined;
    const difference = this.compareFacts(this.factsOf(ours), this.factsOf(theirs));
    if (difference) return difference;
    const [found, expected] = [ours, theirs].map((object) => this.behaviourOf(object));
    if (found !== expected) return `the program says ${JSON.stringify(found)}, not ${JSON.stringify(expected)}`;
    this.agreed.add(pair);
    return undefined;
  }

  private factsOf(object: string): Facts {
    const facts: Facts = new Map();
    addSymbols(facts, object);
    if (this.setting.hasDebugInfo) addLines(facts, object, this.setting);
    return facts;
  }

  private compareFacts(ours: Facts, theirs: Facts): string | undefined {
    const { isOptimised } = this.setting;
    for (const subject of new Set([...theirs.keys(), ...ours.keys()])) {
      const [found, expected] = [ours.get(subject), theirs.get(subject)];
      const [left, right] = [found, expected].map((fact) => [...(fact?.said ?? ['missing'])].sort());
      const agrees =
        !found || !expected
          ? !(found ?? expected)?.isFirm && (isOptimised || !expected)
          : isOptimised
            ? left.some((said) => right.includes(said))
            : right.every((said) => left.includes(said));
      if (!agrees) return `${subject} is ${left.join(', ')}, not ${right.join(', ')}`;
    }
    return undefined;
  }

  private behaviourOf(object: string): string {
    const program = `${object}.program`;
    const flags = ['-###', '-fuse-ld=lld', '-no-pie', object, ...this.setting.libraries, '-o', program];
    if (!this.links.has(object))
      this.links.set(object, splitCommand(run('clang++-19', flags).stderr.trim().split('\n').at(-1) ?? '') ?? []);
    const [linker, ...args] = this.links.get(object) as string[];
    const linked = run(linker, args);
    if (linked.status !== 0) throw new Error(`${object} does not link:\n${linked.stderr}`);
    const { status, stdout } = run(program, [], { cwd: dirname(object), timeout: 60_000 });
    return `${stdout}status ${status}`;
  }
}
