/** How a module falls apart: which functions wait for which, what must stay together, and what is kept. */
import { GOVERNS_ALL_CODE, isLasting, READS_A_FILE, reboundNames } from './assembly';
import { breakCycles } from './call-order';
import { assemblyWords, findEscapes, findFacts, NO_FACTS, type Facts } from './facts';
import {
  identityOfGlobal,
  isDiscardable,
  isLocal,
  isReplaceable,
  type Defined,
  type Global,
  type Module,
  type SharedTable,
} from './model';
import type { PieceSummary } from './piece';
import { symbolName, Unsplittable } from './syntax';
import { Wrappers } from './wrappers';

interface Calls {
  readonly callees: readonly Defined[];
  readonly wrappers: readonly Defined[];
}

const NONE: readonly Defined[] = [];
/** How many functions may each be given a copy of a costly constant. */
const FEW = 8;

function append<Key, Value>(lists: Map<Key, Value[]>, key: Key, value: Value): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

export function byName(left: { name: string }, right: { name: string }): number {
  return left.name < right.name ? -1 : left.name > right.name ? 1 : 0;
}

export function hasLastingAssembly({ assembly, globals }: Module): boolean {
  return assembly !== '' || globals.some(({ traits }) => traits?.assembly.some(isLasting));
}

function marksBranchTargets(shared: SharedTable, flag: string): boolean {
  return /!"(?:cf-protection-branch|branch-target-enforcement)", i32 [1-9]/.test(shared[flag].text);
}

export class Layout {
  readonly globals = new Map<string, Global>();
  readonly functions: Defined[] = [];
  readonly facts: Facts;
  /** A use of one of these is right only in the unit that holds the assembly. */
  readonly reboundInAssembly: ReadonlySet<string>;
  private readonly inAssembly: ReadonlySet<string>;
  private readonly escaped: ReadonlySet<string>;
  private readonly hasLandingPads: boolean;
  private namers?: Map<string, number>;
  private readonly lastingAssembly: boolean;
  private readonly callees = new Map<string, Defined[]>();
  private readonly hasWrappers: boolean;
  private readonly wrappers: Wrappers;
  private readonly calls = new Map<Defined, Calls>();
  private readonly comdats = new Map<string, Global[]>();
  private readonly labelTables = new Map<string, Global[]>();
  private readonly aliases = new Map<string, Global[]>();

  constructor(
    readonly module: Module,
    readonly optimising: boolean,
    readonly sanitizesAddresses = false,
  ) {
    for (const global of module.globals) this.globals.set(global.name, global);
    for (const global of module.globals) {
      if (global.traits) this.functions.push(global as Defined);
      if (global.comdat) append(this.comdats, global.comdat.name, global);
      const owner = this.ownerOf(global);
      if (owner) append(global.labelsOf ? this.labelTables : this.aliases, owner.name, global);
    }
    if (sanitizesAddresses && this.labelTables.size > 0)
      throw new Unsplittable('AddressSanitizer must guard a table of labels');
    const templates = this.functions.flatMap(({ traits }) => traits.assembly);
    const assembly = [module.assembly, ...templates].join('\n');
    if (READS_A_FILE.test(assembly)) {
      throw new Unsplittable('its assembly reads another file (.incbin or .include)');
    }
    const directive = GOVERNS_ALL_CODE.exec(assembly)?.[0];
    if (directive) throw new Unsplittable(`its assembly has ${directive}, which governs all functions`);
    this.reboundInAssembly = reboundNames(assembly);
    this.lastingAssembly = hasLastingAssembly(module);
    this.inAssembly = assemblyWords(module);
    this.escaped = findEscapes(module, this.globals, this.inAssembly);
    this.facts = optimising ? findFacts(module, this.globals, this.escaped) : NO_FACTS;
    this.hasLandingPads = module.header.shared.some((id) => marksBranchTargets(module.shared, id));
    this.orderCalls();
    this.hasWrappers = optimising && this.functions.some(({ traits }) => traits.bulk);
    this.wrappers = new Wrappers(this.globals, module.shared, ({ name }) => this.callees.get(name) ?? []);
  }

  /** What runs under this name may not be what the module holds, so nothing is imported or inferred from it. */
  isInterposable(global: Global): boolean {
    const preemptible = this.module.semanticInterposition && !global.dsoLocal && global.linkage === 'external';
    return preemptible || isReplaceable(global);
  }

  /** Where targets of indirect branches are marked, a static that is only called must not become one. */
  needsNoLandingPad(global: Global): boolean {
    const isStatic = global.kind === 'function' && global.linkage === 'internal' && !global.comdat;
    return this.hasLandingPads && isStatic && !this.escaped.has(global.name);
  }

  isNamedByFew({ name }: Global): boolean {
    if (!this.namers) {
      this.namers = new Map();
      for (const { definition } of this.functions)
        for (const each of definition.references) this.namers.set(each, (this.namers.get(each) ?? 0) + 1);
    }
    return (this.namers.get(name) ?? 0) <= FEW;
  }

  /** The functions that are simplified before this one, and whose results it sees. */
  calleesOf(caller: Defined): readonly Defined[] {
    return this.hasWrappers ? this.callsOf(caller).callees : (this.callees.get(caller.name) ?? NONE);
  }

  /** The wrappers whose bodies the function's unit holds as the front end wrote them, callees first. */
  wrappersIn(caller: Defined): readonly Defined[] {
    return this.hasWrappers ? this.callsOf(caller).wrappers : NONE;
  }

  /** The variables that hold addresses of the function's labels. */
  labelTablesOf(owner: Global): readonly Global[] {
    return this.labelTables.get(owner.name) ?? NONE;
  }

  /** The aliases of the function, and the ifuncs that it resolves. */
  aliasesOf(owner: Global): readonly Global[] {
    return this.aliases.get(owner.name) ?? NONE;
  }

  /** The function in whose unit a global that is no function must be defined, if there is one. */
  ownerOf(global: Global): Global | undefined {
    if (global.labelsOf) return this.globals.get(global.labelsOf);
    if (global.kind !== 'alias' && global.kind !== 'ifunc') return undefined;
    const target = this.globals.get(global.definition?.references[0] ?? '');
    return target?.kind === 'function' ? target : target && this.ownerOf(target);
  }

  /** A comdat is kept or dropped whole. */
  comdatMembersOf(global: Global): readonly Global[] {
    return (global.comdat && this.comdats.get(global.comdat.name)) ?? NONE;
  }

  /** Differs whenever a planner could learn anything new of the global. */
  versionOf(global: Global): string {
    const { name } = global;
    const { readOnly, soleCalls, constantArguments } = this.facts;
    let version = `${identityOfGlobal(global)} ${readOnly.has(name)} ${soleCalls.get(name)} ${constantArguments.get(name)}`;
    version += ` ${this.needsNoLandingPad(global)} ${global.kind === 'variable' && this.isNamedByFew(global)}`;
    if (!global.traits) return version;
    const caller = global as Defined;
    for (const related of [
      this.labelTablesOf(global),
      this.aliasesOf(global),
      this.calleesOf(caller),
      this.wrappersIn(caller),
    ]) {
      version += '\n';
      for (const each of related) version += ` ${each.name}`;
    }
    return version;
  }

  /** The definitions that the object holds whether or not anything names them. */
  roots(): Global[] {
    const keptUnoptimised = (global: Global): boolean =>
      global.linkage !== 'available_externally' &&
      global.traits?.inlining !== 'always' &&
      !global.name.startsWith('.c.');
    return this.module.globals.filter(
      (global) => global.definition && (!isDiscardable(global) || (!this.optimising && keptUnoptimised(global))),
    );
  }

  /** Assembler macros, labels and symbol directives reach only their own unit, so their users share the data's. */
  joinsData(global: Defined, piece: PieceSummary): boolean {
    // AddressSanitizer makes constructors tell it which module's variables may be used.
    const constructors = this.sanitizesAddresses ? this.globals.get('llvm.global_ctors') : undefined;
    if (constructors?.definition?.references.includes(global.name)) return true;
    if (!this.lastingAssembly) return false;
    const isNamed = (name: string): boolean => this.inAssembly.has(symbolName(name));
    const usesLabel = piece.references.some((name) => !this.globals.get(name)?.definition && isNamed(name));
    return piece.hasAssembly || global.placed || isNamed(global.name) || usesLabel || piece.added.some(isNamed);
  }

  private callsOf(caller: Defined): Calls {
    const direct = this.callees.get(caller.name) ?? [];
    if (!direct.some(({ traits }) => traits.bulk)) return { callees: direct, wrappers: NONE };
    let calls = this.calls.get(caller);
    if (calls) return calls;
    const [callees, wrappers] = [new Set<Defined>(), new Set<Defined>()];
    for (const callee of direct) {
      if (!this.wrappers.absorbs(caller, callee)) callees.add(callee);
      else if (!wrappers.has(callee)) {
        const inner = this.callsOf(callee);
        for (const each of inner.callees) callees.add(each);
        for (const each of inner.wrappers) wrappers.add(each);
        wrappers.add(callee);
      }
    }
    this.calls.set(caller, (calls = { callees: [...callees], wrappers: [...wrappers] }));
    return calls;
  }

  private orderCalls(): void {
    const { functions } = this;
    const numbers = new Map<string, number>();
    functions.forEach(({ name }, number) => numbers.set(name, number));
    const edges = functions.map((caller) => {
      const seesAll = (this.optimising && !caller.traits.untouchable) || caller.traits.forcesInlining;
      const callees: number[] = [];
      for (const name of caller.definition.references) {
        const number = numbers.get(name);
        if (number === undefined || functions[number] === caller) continue;
        // The front end forces the inlining of `always_inline` whatever the linkage.
        const isForced = functions[number].traits.inlining === 'always';
        if (isForced || (seesAll && !this.isInterposable(functions[number]))) callees.push(number);
      }
      return callees;
    });
    const ranks = this.rank(edges);
    const kept = breakCycles(
      edges,
      (left, right) => ranks[left] - ranks[right] || byName(functions[left], functions[right]),
    );
    kept.forEach((callees, caller) =>
      this.callees.set(
        functions[caller].name,
        callees.map((callee) => functions[callee]),
      ),
    );
  }

  /** Weights are rounded to powers of two, so that an edit seldom changes the order. */
  private rank(edges: readonly (readonly number[])[]): number[] {
    const { functions, facts } = this;
    const isAbsorbed = functions.map((global) => facts.soleCalls.get(global.name) === 1 && isLocal(global));
    return functions.map(({ traits }, top) => {
      if (traits.inlining === 'always') return -1;
      if (isAbsorbed[top]) return 0;
      // A function weighs as much as everything that only it calls, and outranks all of that.
      let weight = 0;
      for (const family = [top]; family.length > 0;) {
        const member = family.pop() as number;
        weight += functions[member].traits.instructions;
        for (const callee of edges[member]) if (isAbsorbed[callee]) family.push(callee);
      }
      return 1 + Math.floor(Math.log2(weight + 1));
    });
  }
}
