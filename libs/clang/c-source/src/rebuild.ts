/**
 * The short path, top to bottom. The preprocessor and the compiler start together on a guess at which bodies are
 * needed. What they answer may show that more are, and then the compiler runs again.
 */
import type { Global, Module } from '@defuse/units';
import { blankText, trailerText, type Span, type Stub } from './blank';
import { MovedChecks } from './checks';
import { compareOutlines, type Comparison } from './compare';
import { cutPreprocessed, type Cut } from './cut';
import { Findings } from './diagnostics';
import { Doubt } from './doubt';
import { builtinsOf, checkBuiltin, checkLateWeak, checkRedeclared, firstUsersOf } from './first-uses';
import { wordsOf } from './lexer';
import { Moves } from './moves';
import { withLinePragmas } from './numbering';
import { editableFiles, includedFiles, mentionsAny, numberingOf } from './outline';
import type { Definition, Outline, OutlineOptions, Texts } from './outline';
import { Relocation } from './relocate';
import { lineShifts, type LineShifts } from './shift';
import { checkOrder, Reach, splice, type Spliced } from './splice';

/** One build of a C file, as the next needs it. */
export interface Snapshot {
  readonly texts: Texts;
  readonly outline: Outline;
  readonly module: Module;
  readonly diagnostics: string;
}

export interface Compiled {
  /** Absent where the compiler failed. */
  readonly module?: Module;
  readonly diagnostics: string;
}

/** Clang, with the given texts in place of the files' own. */
export interface Compiler<Run extends Compiled> extends Pick<OutlineOptions, 'warnsOfNoReturn'> {
  /** `isWhole` says that no body is blanked. */
  preprocess(texts: Texts, isWhole: boolean): Promise<string>;
  /** Of these headers, which the last build did not include, those whose bodies can be blanked. */
  readHeaders(paths: readonly string[]): Texts;
  compile(texts: Texts): Promise<Run>;
}

export interface Rebuilt<Run> {
  readonly snapshot: Snapshot;
  /** The compiler's last run. */
  readonly run: Run;
  /** The functions whose code or positions are new. */
  readonly replaced: ReadonlySet<string>;
  /** The identifiers in the old bodies of the functions that were replaced or are gone. */
  readonly mentioned: ReadonlySet<string>;
  defines(name: string): boolean;
  /** The types, enumerators and variables that changed or lead to a change. All that spell one were compiled anew. */
  readonly redescribed: ReadonlySet<string>;
  readonly shifts: LineShifts;
}

const MOST_RUNS = 5;
const nameOf = ({ content }: Definition): string => content.name;
const reaches = new WeakMap<Module, Reach>();

/** Which bodies the compiler is given, and which it must emit. Both only grow, but for `unforced`. */
class Selection {
  /** The functions that may compile differently. */
  readonly changed = new Set<string>();
  private readonly kept = new Set<string>();
  private readonly wanted = new Set<string>();
  /** Functions that the last build's code led to, and this one's does not. */
  readonly unforced = new Set<string>();
  /** Statics that may have lost their last use, so that nothing may stand in for their uses. */
  readonly watched = new Set<string>();
  private byName = new Map<string, Definition>();

  constructor(
    private readonly old: Reach,
    private outline: Outline,
  ) {
    this.use(outline);
  }

  use(outline: Outline): void {
    this.outline = outline;
    this.byName = new Map(outline.definitions.map((definition) => [nameOf(definition), definition]));
  }

  usersOf(names: Iterable<string>): string[] {
    const words = new Set(names);
    return words.size === 0 ? [] : this.outline.definitions.filter((each) => mentionsAny(each, words)).map(nameOf);
  }

  /** The compiler sees these bodies. */
  keep(names: Iterable<string>): void {
    for (const name of names) this.kept.add(name);
  }

  /** It also emits them, if a clean build would. */
  want(names: Iterable<string>): void {
    for (const name of names) {
      this.kept.add(name);
      this.wanted.add(name);
    }
  }

  /** Keeps the functions among these words that the last build did not emit, and those that they name in turn. */
  keepUnemitted(words: Iterable<string>): void {
    const pending = new Set(words);
    for (const word of pending) {
      const definition = this.old.globals.has(word) ? undefined : this.byName.get(word);
      if (!definition) continue;
      this.kept.add(word);
      for (const next of definition.content.words.split(' ')) pending.add(next);
    }
  }

  /** The wanted functions that the last build's code led to. */
  forced(): string[] {
    const { old, byName, outline } = this;
    const isForced = (name: string): boolean => old.named.has(name) && byName.has(name) && !this.unforced.has(name);
    return [...this.wanted].filter((name) => isForced(name) && !outline.renamed.includes(name)).sort();
  }

  blanked(found: Iterable<Definition>): Definition[] {
    return [...found].filter(({ content }) => content.stub && !this.kept.has(content.name));
  }

  used(): string[] {
    const { variables, renamed, warnsOfUnused } = this.outline;
    if (!warnsOfUnused) return [];
    const functions = [...this.byName].filter(([, { span }]) => span).map(([name]) => name);
    return [...functions, ...variables].filter((name) => !this.watched.has(name) && !renamed.includes(name));
  }
}

/** What decides the compiler's input. */
interface Request {
  readonly blanked: readonly Definition[];
  readonly forced: readonly string[];
  readonly used: readonly string[];
  readonly macros: readonly string[];
}

function textsFor({ blanked, forced, used, macros }: Request, texts: Texts, outline: Outline): Texts {
  const stubsIn = (path: string): [Span, Stub][] =>
    blanked.filter((each) => each.path === path).map(({ span, content }) => [span as Span, content.stub as Stub]);
  const trailer = trailerText(used, forced, new Set(macros));
  return new Map(
    [...texts].map(([path, text]) => [
      path,
      blankText(text, stubsIn(path)) + (path === outline.mainPath ? trailer : ''),
    ]),
  );
}

/** The same map where nothing differs, so that both runs read the same copies. */
function forPreprocessor(texts: Texts, { mainPath }: Outline): Texts {
  const text = withLinePragmas(texts.get(mainPath) as string);
  return text === texts.get(mainPath) ? texts : new Map(texts).set(mainPath, text);
}

/** Whether a run on `given` answers `needed` too. A static that goes unmarked shows itself by a warning. */
function serves(given: Request, needed: Request): boolean {
  const [blanked, used] = [new Set(needed.blanked.map(nameOf)), new Set(needed.used)];
  return (
    given.forced.join() === needed.forced.join() &&
    given.macros.join() === needed.macros.join() &&
    given.blanked.every((each) => blanked.has(nameOf(each))) &&
    given.used.every((name) => used.has(name))
  );
}

class Rebuilder<Run extends Compiled> {
  private readonly old: Reach;
  private readonly relocation: Relocation;
  private readonly moves: Moves;
  private readonly checks: MovedChecks;
  private readonly selection: Selection;
  private readonly findings: Findings;
  private readonly builtins: Set<string>;
  private outline: Outline;
  private rewritten: ReadonlyMap<string, Global> = new Map();
  private preprocessed = '';
  private runs = 0;

  constructor(
    private readonly previous: Snapshot,
    private texts: Texts,
    private readonly compiler: Compiler<Run>,
    private readonly suspects: readonly string[],
  ) {
    const { module, outline } = previous;
    this.old = reaches.get(module) ?? Reach.of(module);
    this.relocation = new Relocation(outline, previous.texts, texts);
    this.moves = new Moves(outline, this.old.globals, this.relocation);
    this.checks = new MovedChecks(module, outline, this.relocation);
    this.findings = new Findings(previous.diagnostics, outline);
    this.builtins = builtinsOf(outline.definitions);
    // Until the preprocessor has answered, a function that was not found is taken to stay if its head does.
    const touched = this.relocation.touchedText;
    const stays = (each: Definition): boolean =>
      this.relocation.found.has(each) || new RegExp(`\\b${nameOf(each).replaceAll('$', '\\$')}\\b`).test(touched);
    this.outline = { ...outline, definitions: outline.definitions.filter(stays) };
    this.selection = new Selection(this.old, this.outline);
  }

  async run(): Promise<Rebuilt<Run>> {
    this.guess();
    let request = this.request();
    const given = textsFor(request, this.texts, this.outline);
    let running = this.compile(given);
    const comparison =
      (this.relocation.mayChangeMacros || this.suspects.length > 0
        ? undefined
        : await this.compare(given, request.blanked)) ?? ((await this.compare(this.texts)) as Comparison);
    this.select(comparison);
    for (;;) {
      if (serves(request, this.request())) {
        const run = await running;
        const spliced = this.examine(run, request);
        if (spliced) return this.finish(run, spliced, comparison);
        if (serves(request, this.request()))
          throw new Doubt(run.module ? 'it is unclear which statics are emitted' : 'the compiler reports errors');
      }
      request = this.request();
      running = this.compile(textsFor(request, this.texts, this.outline));
    }
  }

  private compile(texts: Texts): Promise<Run> {
    if (++this.runs > MOST_RUNS) throw new Doubt('the edit reaches too many functions');
    const running = this.compiler.compile(texts);
    // A run that a later one overtakes is never awaited.
    running.catch(() => undefined);
    return running;
  }

  private request(): Request {
    const { selection } = this;
    return {
      blanked: selection.blanked(this.relocation.found.values()),
      forced: selection.forced(),
      used: selection.used(),
      macros: this.outline.macros,
    };
  }

  private guess(): void {
    const { selection, relocation, findings, old } = this;
    for (const definition of this.previous.outline.definitions) {
      const { name, dependsOn, pinned, words } = definition.content;
      const moved = relocation.found.get(definition);
      if (!moved) for (const word of words.split(' ')) selection.watched.add(word);
      if (!moved || (dependsOn && dependsOn !== 'line')) selection.changed.add(name);
      if (pinned) selection.want([name]);
    }
    const { mainPath, stretches } = this.outline;
    const shifted = stretches
      .map((each) => ({ ...each, firstLine: relocation.shift(mainPath, each.firstLine - 1) + 1 }))
      .filter(({ firstLine }) => firstLine > 0);
    for (const name of this.moves.toCompile(numberingOf({ mainPath, stretches: shifted }))) selection.changed.add(name);
    for (const name of this.checks.toCompile(false)) selection.changed.add(name);
    selection.want(selection.changed);
    selection.want(findings.touched);
    selection.keep(findings.preceding);
    selection.keepUnemitted(wordsOf(relocation.addedText));
    this.watch(findings.unused);
    selection.want(selection.usersOf(old.orphans()));
    for (const [, name] of relocation.addedText.matchAll(/\b__builtin_(\w+)/g)) this.builtins.add(name);
    this.wantFirstUsers();
  }

  private wantFirstUsers(): void {
    const { selection, outline, old } = this;
    for (const name of this.builtins) selection.want(firstUsersOf(name, outline.definitions, old, selection.changed));
  }

  private watch(names: ReadonlySet<string>): void {
    for (const name of names) this.selection.watched.add(name);
    this.selection.keep(this.selection.usersOf(names));
  }

  /** Undefined only where some bodies are `blanked`, and the comparison needs them. */
  private async compare(given: Texts, blanked?: readonly Definition[]): Promise<Comparison | undefined> {
    const { previous, relocation, compiler } = this;
    const options = { warnsOfNoReturn: compiler.warnsOfNoReturn, warnsOfUnused: previous.outline.warnsOfUnused };
    this.preprocessed = await compiler.preprocess(forPreprocessor(given, previous.outline), !blanked);
    const cut = cutPreprocessed(this.preprocessed);
    const texts = this.textsOf(cut);
    const comparison = compareOutlines(previous.outline, cut, !!blanked, relocation, texts, options, this.suspects);
    // What hides a stub, such as a new comment around it, need not hide the body.
    const present = new Set(comparison?.outline.definitions);
    if (!comparison || blanked?.some((each) => !present.has(each))) return undefined;
    this.selection.keep([...relocation.found.values()].filter((each) => !present.has(each)).map(nameOf));
    this.texts = texts;
    return comparison;
  }

  /** Those of the files that are included now. */
  private textsOf(cut: Cut): Texts {
    const [editable, known] = [new Set(editableFiles(cut)), new Set(includedFiles(this.previous.outline))];
    const kept = [...this.texts].filter(([path]) => cut.files.has(path));
    const repeated = kept.find(([path]) => !editable.has(path));
    if (repeated) throw new Doubt(`${repeated[0]} is included in another way`);
    return new Map([...kept, ...this.compiler.readHeaders([...editable].filter((path) => !known.has(path)))]);
  }

  private select({ outline, edited, changes }: Comparison): void {
    const { previous, selection, old } = this;
    const { changed, watched } = selection;
    const { names } = changes;
    selection.use((this.outline = outline));
    if (outline.definitions.length === 0) throw new Doubt('the file has no functions');
    const callers = previous.module.globals.filter(
      ({ traits, definition }) => names.size > 0 && traits && definition?.references.some((name) => names.has(name)),
    );
    // The text of these is not kept, so nothing says which macros they expand.
    const unread = outline.definitions.filter(
      (each) => changes.macros.size > 0 && !each.span && old.globals.get(nameOf(each))?.traits,
    );
    for (const name of [...edited, ...names, ...selection.usersOf(names), ...unread.map(nameOf)]) changed.add(name);
    for (const { name } of callers) changed.add(name);
    for (const name of this.moves.toCompile(numberingOf(outline))) changed.add(name);
    for (const name of this.checks.toCompile(changes.macros.size > 0)) changed.add(name);
    this.rewritten = new Map([
      ...this.moves.rewritten(numberingOf(outline), changed),
      ...this.checks.rewritten(changed),
    ]);
    for (const name of names) watched.add(name);
    for (const { content } of previous.outline.definitions)
      if (edited.has(content.name) || names.has(content.name))
        for (const word of content.words.split(' ')) watched.add(word);
    this.checkSymbols(names);
    selection.want(changed);
    for (const name of builtinsOf(outline.definitions.filter((each) => edited.has(nameOf(each)))))
      this.builtins.add(name);
    this.wantFirstUsers();
  }

  /** The comparison has made sure of those among `redeclared` that the outline knows to be renamed. */
  private checkSymbols(redeclared: ReadonlySet<string>): void {
    const { globals } = this.previous.module;
    const variants = globals.filter(({ kind, name }) => kind !== 'variable' && name.includes('.'));
    const stems = variants.map(({ name }) => name.slice(0, name.indexOf('.')));
    const doubted = [
      ...this.outline.renamed.filter((name) => !redeclared.has(name)),
      ...stems.filter((name) => !this.old.globals.has(name)),
    ].find((name) => this.selection.changed.has(name));
    if (doubted) throw new Doubt(`${doubted} may have another name in the object`);
  }

  /** The spliced module, or undefined if the run shows that the selection was too small, which is then widened. */
  private examine(run: Run, request: Request): Spliced | undefined {
    const { selection, previous } = this;
    const findings = new Findings(run.diagnostics, this.outline);
    selection.keep([...findings.touched, ...findings.preceding]);
    this.watch(findings.unused);
    if (!run.module) return undefined;
    const declared = [...this.builtins].filter((name) => !this.old.globals.get(name)?.definition);
    const spliced = splice(
      previous.module,
      this.old,
      run.module,
      new Set([...selection.changed, ...declared]),
      this.rewritten,
    );
    const { reach, compiled } = spliced;
    const unjustified = request.forced.filter((name) => reach.globals.has(name) && !reach.named.has(name));
    // What a missing body leads to is not known yet.
    if (reach.missing.size === 0) for (const name of unjustified) selection.unforced.add(name);
    selection.keepUnemitted(reach.missing);
    // A body can have clang emit a static that its code does not name, and only compiling it shows that.
    const unsure = reach.missing.size > 0 ? [] : selection.usersOf(spliced.dropped);
    const uncompiled = unsure.filter((name) => reach.globals.get(name)?.traits && !compiled.has(name));
    selection.want(uncompiled);
    if (reach.missing.size + unjustified.length + uncompiled.length > 0 || !serves(request, this.request()))
      return undefined;
    findings.checkAgainst(this.findings, selection.changed);
    return spliced;
  }

  private finish(run: Run, spliced: Spliced, comparison: Comparison): Rebuilt<Run> {
    const { names: redeclared, described } = comparison.changes;
    const { previous, old, outline, selection } = this;
    const { module, reach, compiled } = spliced;
    checkOrder(previous.module, old, spliced, selection.changed, redeclared);
    for (const name of this.builtins) checkBuiltin(name, outline.definitions, reach);
    const replaced = new Set([...compiled].filter((name) => selection.changed.has(name) || !old.globals.has(name)));
    const gone = new Set([...selection.changed, ...spliced.dropped]);
    checkRedeclared(outline.redeclared, redeclared, { old, reach, touched: [...gone, ...replaced] });
    checkLateWeak(
      outline,
      [...previous.outline.definitions, ...outline.definitions].filter(
        (each) => gone.has(nameOf(each)) || replaced.has(nameOf(each)),
      ),
    );
    reaches.set(module, reach);
    const oldBodies = previous.outline.definitions.filter(({ content }) => gone.has(content.name));
    return {
      snapshot: { texts: this.texts, outline, module, diagnostics: run.diagnostics },
      run,
      replaced,
      mentioned: new Set(oldBodies.flatMap(({ content }) => content.words.split(' ').filter(Boolean))),
      defines: (name) => reach.globals.get(name)?.definition !== undefined,
      redescribed: described,
      shifts: lineShifts(previous.outline, comparison, this.relocation, this.preprocessed),
    };
  }
}

/**
 * The module and diagnostics that a full compile of `texts` would give. Throws `Doubt` where that is not sure.
 * `suspects` are types and constants whose every use is to be compiled.
 */
export async function rebuild<Run extends Compiled>(
  previous: Snapshot,
  texts: Texts,
  compiler: Compiler<Run>,
  suspects: readonly string[] = [],
): Promise<Rebuilt<Run>> {
  if (previous.module.globals.some(({ name }) => name.startsWith('llvm.') && name.includes('annotation'))) {
    throw new Doubt('the file has annotations, which hold line numbers');
  }
  // The trailer stands where the compiler would have met the end of the file.
  const [before, after] = [previous.texts, texts].map(
    (each) => /(\\\s*)?\n?$/.exec((each.get(previous.outline.mainPath) as string).slice(-8))?.[0],
  );
  if (after !== '\n' && (after !== before || previous.diagnostics.includes('at end of file')))
    throw new Doubt('the file does not end with a line break');
  return new Rebuilder(previous, texts, compiler, suspects).run();
}
