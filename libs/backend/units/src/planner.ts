/** Decides what each unit holds. A plan knows its inputs at once, and its text only when a stage must run. */
import { Composer } from './composer';
import { Constants } from './constants';
import { LAST_CALL_LIMIT } from './facts';
import { fingerprint } from './fragments';
import { byName, type Layout } from './layout';
import { isLocal, type Defined, type Fragment, type Global, type SharedTable } from './model';
import { summarisePiece, type Piece, type PieceSummary } from './piece';
import { describeForReports, nameForReports } from './sanitized-data';
import { shadowFunctions } from './shadow-functions';
import { calledOnly, declarationView, definitionView, keptLinkage, type View } from './views';

/** A function after the simplify stage. */
export interface Simplified {
  readonly global: Defined;
  readonly summary: PieceSummary;
  /** The functions whose inferred attributes it saw. They are finished whenever it is. */
  informedOf(): ReadonlyMap<string, Simplified>;
  piece(): Promise<Piece>;
}

export interface UnitPlan {
  /** One line for each thing that decides the text: its role, a tab, its name, a tab, its hash. */
  readonly inputs: string;
  /** The globals that it holds. Nothing else of the layout was looked at. */
  readonly known: readonly string[];
  text(): Promise<string>;
}

export interface SimplifyPlan extends UnitPlan {
  readonly roots: readonly string[];
  readonly imports: readonly string[];
  readonly wrappers: readonly string[];
  readonly informedOf: ReadonlyMap<string, Simplified>;
}

/** About twice what the inliner takes at `-O3` with no constant argument to help. */
const IMPORT_LIMIT = { default: 100, hinted: 160 };

/** One unit's globals, each held in the first way that was asked for. */
class Contents {
  readonly views = new Map<string, View>();
  readonly fromPieces = new Set<string>();
  readonly tables: SharedTable[];
  inputs = '';

  constructor(shared: SharedTable) {
    this.tables = [shared];
  }

  has(name: string): boolean {
    return this.views.has(name) || this.fromPieces.has(name);
  }

  names(): string[] {
    return [...this.views.keys(), ...this.fromPieces];
  }

  note(role: string, name: string, hash: string): void {
    this.inputs += `${role}\t${name}\t${hash}\n`;
  }

  add(role: string, view: View): void {
    this.views.set(view.name, view);
    this.note(role, view.name, view.identity);
  }

  /** `place` gives the view of each definition in a piece. */
  async compose(
    composer: Composer,
    preamble: readonly Fragment[],
    sources: readonly Simplified[],
    place: (definition: Global, source: Simplified) => View,
  ): Promise<string> {
    const pieces = await Promise.all(sources.map((source) => source.piece()));
    const views = new Map<string, View>();
    pieces.forEach(({ definitions }, index) => {
      for (const definition of definitions) views.set(definition.name, place(definition, sources[index]));
    });
    for (const [name, view] of this.views) views.set(name, view);
    for (const addition of pieces.flatMap(({ additions }) => additions)) {
      if (views.has(addition.name)) continue;
      views.set(addition.name, addition.definition ? definitionView(addition, 'private') : declarationView(addition));
    }
    return composer.compose(preamble, [...views.values()], [...this.tables, ...pieces.map(({ shared }) => shared)]);
  }
}

export class Planner {
  private readonly declarations = new Map<string, View>();
  private readonly constants: Constants;
  private readonly inferred = new Map<string, View>();
  private readonly wrappers = new Map<Global, View>();
  private readonly composer = new Composer();

  constructor(private readonly layout: Layout) {
    this.constants = new Constants(layout);
  }

  /** Without optimisation, most functions go to code generation as the front end wrote them. */
  unsimplified(global: Defined): Simplified | undefined {
    const { layout } = this;
    if (layout.optimising || global.traits.coroutine || layout.calleesOf(global).length > 0) return undefined;
    const piece: Piece = { definitions: [global, ...layout.labelTablesOf(global)], additions: [], shared: {} };
    return { global, summary: summarisePiece(piece), informedOf: () => new Map(), piece: () => Promise.resolve(piece) };
  }

  simplifyUnit(root: Defined, callees: readonly Simplified[]): SimplifyPlan {
    const { layout } = this;
    const contents = this.begin();
    const constants = layout.facts.constantArguments.get(root.name);
    const tables = layout.labelTablesOf(root);
    const own = definitionView(root, keptLinkage(root));
    contents.add('body', own);
    if (constants) contents.note('arguments', root.name, constants.join());
    for (const table of tables)
      contents.add('table', this.defined(table, layout.facts.readOnly.has(table.name), false));
    const wrappers = layout.wrappersIn(root);
    for (const wrapper of wrappers) contents.add('inlines', this.wrapper(wrapper));

    const informedOf = new Map<string, Simplified>();
    const imports = new Map<Simplified, string>();
    const declare = (callee: Simplified): void => {
      informedOf.set(callee.global.name, callee);
      contents.add('calls', this.inferredDeclaration(callee));
      contents.tables.push(callee.summary.declarationShared);
    };
    for (const callee of callees) {
      const linkage = this.importLinkage(root, callee);
      if (linkage === undefined) declare(callee);
      else {
        const { global, summary } = callee;
        informedOf.set(global.name, callee);
        imports.set(callee, linkage);
        contents.fromPieces.add(global.name);
        contents.note('inlines', global.name, `${summary.hash} ${linkage}`);
      }
    }
    const named = [root, ...tables, ...wrappers].flatMap((global) => global.definition?.references ?? []);
    for (const callee of imports.keys()) {
      for (const name of callee.summary.references) {
        const indirect = callee.informedOf().get(name);
        if (!indirect) named.push(name);
        else if (!contents.has(name)) declare(indirect);
      }
    }
    this.addNamed(contents, named, layout.optimising ? 2 : 0, root);
    const roots = [root, ...tables].map(({ name }) => name);
    return {
      inputs: contents.inputs,
      roots,
      imports: [...contents.fromPieces],
      wrappers: wrappers.map(({ name }) => name),
      known: contents.names(),
      informedOf,
      text: () => {
        if (constants) contents.views.set(root.name, { ...own, fragment: withArguments(own.fragment, constants) });
        const place = (definition: Global, source: Simplified): View =>
          definitionView(definition, imports.get(source) as string);
        return contents.compose(this.composer, [layout.module.header], [...imports.keys()], place);
      },
    };
  }

  /** The unit that one function's code is generated from. */
  functionUnit(simplified: Simplified): UnitPlan {
    return this.objectUnit([simplified], [], [this.layout.module.header]);
  }

  /** The unit of the variables and the module's assembly, with the functions that must see that assembly. */
  dataUnit(data: readonly Global[], functions: readonly Simplified[]): UnitPlan {
    const { module } = this.layout;
    const { header, trailer } = module;
    const ordered = [...data.filter(({ placed }) => !placed).sort(byName), ...data.filter(({ placed }) => placed)];
    const isArm = /^target triple = "(?:arm|thumb)/m.test(header.text);
    const shadows = isArm && functions.length === 0 ? shadowFunctions(this.layout, data) : [];
    const preamble = this.layout.sanitizesAddresses
      ? [nameForReports(module), header, trailer, describeForReports(module, ordered)]
      : [header, trailer, ...shadows];
    return this.objectUnit(functions, ordered, preamble);
  }

  /** The unit of one function's table of checks. */
  checksUnit(table: Global): UnitPlan {
    const contents = this.begin();
    contents.add('defines', this.defined(table));
    this.addNamed(contents, table.definition?.references ?? [], 0);
    const { inputs, views, tables } = contents;
    const text = async (): Promise<string> =>
      new Composer().compose([this.layout.module.header], [...views.values()], tables);
    return { inputs, known: contents.names(), text };
  }

  private objectUnit(
    functions: readonly Simplified[],
    data: readonly Global[],
    preamble: readonly Fragment[],
  ): UnitPlan {
    const { layout } = this;
    const contents = this.begin();
    const beyondHeader = preamble.filter((fragment) => fragment !== layout.module.header);
    const named = beyondHeader.flatMap(({ references }) => references);
    for (const fragment of beyondHeader) contents.note('module', 'assembly', fragment.hash);
    const defined = [...data];
    for (const { global, summary } of functions) {
      contents.note('simplified', global.name, summary.hash);
      if (layout.needsNoLandingPad(global)) contents.note('uses', global.name, 'only called');
      for (const member of [global, ...layout.labelTablesOf(global)]) {
        contents.fromPieces.add(member.name);
        contents.note('linkage', member.name, this.defined(member).identity.slice(32));
      }
      named.push(...summary.references);
      defined.push(...[...layout.aliasesOf(global)].sort(byName));
    }
    for (const global of defined) {
      // AddressSanitizer would take a promoted static for a variable that no other file may define.
      const staysLocal = layout.sanitizesAddresses && isLocal(global) && global.kind === 'variable';
      contents.add(
        'defines',
        staysLocal ? definitionView(global, 'internal', { comdat: global.comdat }) : this.defined(global),
      );
      for (const name of global.definition?.references ?? []) named.push(name);
    }
    this.addNamed(contents, named, layout.optimising && functions.length > 0 ? 1 : 0);
    const place = (definition: Global): View => {
      const original = contents.fromPieces.has(definition.name) ? layout.globals.get(definition.name) : undefined;
      if (!original) return definitionView(definition, definition.linkage);
      const view = this.defined({ ...original, constant: definition.constant, definition: definition.definition });
      return layout.needsNoLandingPad(original) ? calledOnly(view) : view;
    };
    return {
      inputs: contents.inputs,
      known: contents.names(),
      // Passes read this text, so even its numbers must not depend on other units.
      text: () => contents.compose(new Composer(), preamble, functions, place),
    };
  }

  private begin(): Contents {
    const contents = new Contents(this.layout.module.shared);
    contents.note('module', 'flags', this.layout.module.header.hash);
    return contents;
  }

  private defined(global: Global, constant = false, grouped = true): View {
    return definitionView(global, keptLinkage(global), { constant, comdat: grouped ? global.comdat : undefined });
  }

  /**
   * Declares the globals that a unit names. Constants come with their values, `depth` levels deep.
   * On the last level only those do that name nothing further.
   */
  private addNamed(contents: Contents, names: readonly string[], depth: number, root?: Defined): void {
    const next: string[] = [];
    const namedByRoot = new Set(root?.definition.references);
    for (const name of names) {
      if (contents.has(name)) continue;
      const global = this.layout.globals.get(name) as Global;
      const valued = depth > 0 ? this.constants.valueOf(global) : null;
      const isLent =
        valued &&
        (valued.fragment.references.length === 0 ||
          (depth > 1 && this.constants.isWorthLending(global, namedByRoot.has(name))));
      const view = isLent ? valued : this.declaration(global);
      contents.add(view === valued ? 'reads' : 'names', view);
      if (view.fragment.references.length > (global.kind === 'function' ? 1 : 0))
        next.push(...view.fragment.references);
    }
    if (next.length > 0) this.addNamed(contents, next, depth - 1);
  }

  private declaration(global: Global): View {
    let view = this.declarations.get(global.name);
    if (!view) {
      view = declarationView(global, { constant: this.layout.facts.readOnly.has(global.name) });
      this.declarations.set(global.name, view);
    }
    return view;
  }

  private wrapper(global: Global): View {
    let view = this.wrappers.get(global);
    if (!view) this.wrappers.set(global, (view = definitionView(global, 'available_externally')));
    return view;
  }

  /** Another file's copy of an ODR function may be optimised differently, so only exact definitions inform callers. */
  private inferredDeclaration({ global, summary }: Simplified): View {
    const isExact = (isLocal(global) || global.linkage === 'external') && !this.layout.isInterposable(global);
    if (!isExact) return this.declaration(global);
    let view = this.inferred.get(global.name);
    if (!view) {
      const { declaration } = summary;
      const text = isLocal(global) ? declaration.text.replace(/( align \d+)?$/, ' nobuiltin$1') : declaration.text;
      view = declarationView(global, {
        fragment: { ...declaration, text, hash: declaration.hash + (isLocal(global) ? 'n' : '') },
      });
      this.inferred.set(global.name, view);
    }
    return view;
  }

  /** How a callee's body is lent to a caller, if it is. As `internal`, it earns the inliner's last-call bonus. */
  private importLinkage(caller: Defined, { global, summary }: Simplified): string | undefined {
    const { inlining } = global.traits;
    if (!summary.standsAlone) return undefined;
    if (inlining === 'always' || caller.traits.forcesInlining) return 'available_externally';
    if (inlining === 'never' || global.traits.untouchable) return undefined;
    const calls = this.layout.facts.soleCalls.get(global.name);
    if (summary.instructions > (calls === 1 ? LAST_CALL_LIMIT : IMPORT_LIMIT[inlining])) return undefined;
    return calls === undefined ? 'available_externally' : 'internal';
  }
}

function withArguments(fragment: Fragment, constants: readonly (string | undefined)[]): Fragment {
  const bodyStart = fragment.text.indexOf('\n');
  const body = fragment.text
    .slice(bodyStart)
    .replace(/%(\d+)|"[^"]*"/g, (token, number?: string) =>
      number === undefined ? token : (constants[Number(number)] ?? token),
    );
  const text = fragment.text.slice(0, bodyStart) + body;
  return { ...fragment, text, hash: fingerprint(text) };
}
