/**
 * The short path, top to bottom. The preprocessor and the compiler start together on a guess at which bodies are
 * needed. What they answer may show that more are, and then the compiler runs again.
 */
import type { Module } from '@defuse/units';
import { blankText, trailerText, type Span, type Stub } from './blank';
import { compareOutlines, type Comparison, type Unblank } from './compare';
import { cutPreprocessed, linesWithCode } from './cut';
import { Findings } from './diagnostics';
import { Doubt } from './doubt';
import { builtinsOf, checkBuiltin, checkLateWeak, checkRedeclared, firstUsersOf } from './first-uses';
import { wordsOf } from './lexer';
import { mentions, type Definition, type Outline, type OutlineOptions, type Texts } from './outline';
import { Relocation } from './relocate';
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
  preprocess(texts: Texts): Promise<string>;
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
  /** Where a line is now, or NaN if it was edited. */
  shift(path: string, line: number): number;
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

  usersOf(name: string): string[] {
    return this.outline.definitions.filter((definition) => mentions(definition, name)).map(nameOf);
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
}

function textsFor({ blanked, forced, used }: Request, texts: Texts, outline: Outline): Texts {
  const stubsIn = (path: string): [Span, Stub][] =>
    blanked.filter((each) => each.path === path).map(({ span, content }) => [span as Span, content.stub as Stub]);
  const trailer = trailerText(used, forced, new Set(outline.macros));
  return new Map(
    [...texts].map(([path, text]) => [
      path,
      blankText(text, stubsIn(path)) + (path === outline.mainPath ? trailer : ''),
    ]),
  );
}

/** Whether a run on `given` answers `needed` too. A static that goes unmarked shows itself by a warning. */
function serves(given: Request, needed: Request): boolean {
  const [blanked, used] = [new Set(needed.blanked.map(nameOf)), new Set(needed.used)];
  return (
    given.forced.join() === needed.forced.join() &&
    given.blanked.every((each) => blanked.has(nameOf(each))) &&
    given.used.every((name) => used.has(name))
  );
}

class Rebuilder<Run extends Compiled> {
  private readonly old: Reach;
  private readonly relocation: Relocation;
  private readonly selection: Selection;
  private readonly findings: Findings;
  private readonly builtins: Set<string>;
  private outline: Outline;
  private preprocessed = '';
  private runs = 0;

  constructor(
    private readonly previous: Snapshot,
    private readonly texts: Texts,
    private readonly compiler: Compiler<Run>,
  ) {
    const { module, outline } = previous;
    this.old = reaches.get(module) ?? Reach.of(module);
    this.relocation = new Relocation(outline.definitions, previous.texts, texts);
    this.findings = new Findings(previous.diagnostics, outline.definitions);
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
    const comparison = await this.compare(this.compiler.preprocess(given), request);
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
    };
  }

  private guess(): void {
    const { selection, relocation, findings, old } = this;
    for (const definition of this.previous.outline.definitions) {
      const { name, dependsOn, pinned, words } = definition.content;
      const moved = relocation.found.get(definition);
      if (!moved) for (const word of words.split(' ')) selection.watched.add(word);
      if (!moved || (dependsOn === 'line' ? moved.firstLine !== definition.firstLine : dependsOn))
        selection.changed.add(name);
      if (pinned) selection.want([name]);
    }
    selection.want(selection.changed);
    selection.want(findings.touched);
    selection.keep(findings.preceding);
    selection.keepUnemitted(wordsOf(relocation.addedText));
    this.watch(findings.unused);
    for (const orphan of old.orphans()) selection.want(selection.usersOf(orphan));
    for (const [, name] of relocation.addedText.matchAll(/\b__builtin_(\w+)/g)) this.builtins.add(name);
    this.wantFirstUsers();
  }

  private wantFirstUsers(): void {
    const { selection, outline, old } = this;
    for (const name of this.builtins) selection.want(firstUsersOf(name, outline.definitions, old, selection.changed));
  }

  private watch(names: Iterable<string>): void {
    for (const name of names) {
      this.selection.watched.add(name);
      this.selection.keep(this.selection.usersOf(name));
    }
  }

  private async compare(preprocessing: Promise<string>, first: Request): Promise<Comparison> {
    const { previous, relocation, texts, compiler, selection } = this;
    const options = { warnsOfNoReturn: compiler.warnsOfNoReturn, warnsOfUnused: previous.outline.warnsOfUnused };
    const attempt = (text: string, { blanked }: Request): Comparison | Unblank => {
      const outcome = compareOutlines(previous.outline, cutPreprocessed(text), relocation, texts, options);
      if ('unblank' in outcome) return outcome;
      this.preprocessed = text;
      // What hides a stub, such as a new comment around it, need not hide the body.
      const present = new Set(outcome.outline.definitions);
      const unblank = blanked.filter((each) => !present.has(each)).map(nameOf);
      return unblank.length > 0 ? { unblank } : outcome;
    };
    let comparison = attempt(await preprocessing, first);
    if ('unblank' in comparison) {
      selection.keep(comparison.unblank);
      const request = this.request();
      comparison = attempt(await compiler.preprocess(textsFor(request, texts, this.outline)), request);
      if ('unblank' in comparison) throw new Doubt('a blanked body is out of place');
    }
    selection.use((this.outline = comparison.outline));
    if (this.outline.definitions.length === 0) throw new Doubt('the file has no functions');
    const { edited, redeclared } = comparison;
    const callers = (name: string): string[] =>
      this.old.globals.has(name)
        ? previous.module.globals
            .filter((each) => each.traits && each.definition?.references.includes(name))
            .map((each) => each.name)
        : [];
    for (const name of [...edited, ...redeclared]) selection.changed.add(name);
    for (const name of redeclared)
      for (const user of [...selection.usersOf(name), ...callers(name)]) selection.changed.add(user);
    for (const name of redeclared) selection.watched.add(name);
    for (const { content } of previous.outline.definitions) {
      if (edited.includes(content.name) || redeclared.has(content.name))
        for (const word of content.words.split(' ')) selection.watched.add(word);
    }
    const hasVariant = (name: string): boolean =>
      previous.module.globals.some((each) => each.kind !== 'variable' && each.name.startsWith(`${name}.`));
    for (const name of [...selection.changed].filter(
      (each) => this.outline.renamed.includes(each) || (!this.old.globals.has(each) && hasVariant(each)),
    )) {
      throw new Doubt(`${name} may have another name in the object`);
    }
    selection.want(selection.changed);
    for (const name of builtinsOf(this.outline.definitions.filter((each) => edited.includes(nameOf(each)))))
      this.builtins.add(name);
    this.wantFirstUsers();
    return comparison;
  }

  /** The spliced module, or undefined if the run shows that the selection was too small, which is then widened. */
  private examine(run: Run, request: Request): Spliced | undefined {
    const { selection, previous } = this;
    const findings = new Findings(run.diagnostics, this.outline.definitions);
    selection.keep([...findings.touched, ...findings.preceding]);
    this.watch(findings.unused);
    if (!run.module) return undefined;
    const declared = [...this.builtins].filter((name) => !this.old.globals.get(name)?.definition);
    const spliced = splice(previous.module, this.old, run.module, new Set([...selection.changed, ...declared]));
    const { reach, compiled } = spliced;
    const unjustified = request.forced.filter((name) => reach.globals.has(name) && !reach.named.has(name));
    // What a missing body leads to is not known yet.
    if (reach.missing.size === 0) for (const name of unjustified) selection.unforced.add(name);
    selection.keepUnemitted(reach.missing);
    // A body can have clang emit a static that its code does not name, and only compiling it shows that.
    const unsure = reach.missing.size > 0 ? [] : spliced.dropped.flatMap((name) => selection.usersOf(name));
    const uncompiled = unsure.filter((name) => reach.globals.get(name)?.traits && !compiled.has(name));
    selection.want(uncompiled);
    if (reach.missing.size + unjustified.length + uncompiled.length > 0 || !serves(request, this.request()))
      return undefined;
    findings.checkAgainst(this.findings, selection.changed);
    return spliced;
  }

  private finish(run: Run, spliced: Spliced, { redeclared }: Comparison): Rebuilt<Run> {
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
      shift: this.shifter(),
    };
  }

  /** An edit of a conditional or a comment can put a declaration's twin on another line in its place. */
  private shifter(): Rebuilt<Run>['shift'] {
    const { relocation, outline, preprocessed } = this;
    if (!relocation.mayHideLines) return (path, line) => relocation.shift(path, line);
    let code: ReadonlyMap<string, ReadonlySet<number>> | undefined;
    return (path, line) => {
      const shifted = relocation.shift(path, line);
      if (!relocation.isEdited(path)) return shifted;
      code ??= linesWithCode(preprocessed, outline.definitions, (each) => relocation.isEdited(each));
      return code.get(path)?.has(shifted) ? shifted : NaN;
    };
  }
}

/** The module and diagnostics that a full compile of `texts` would give. Throws `Doubt` where that is not sure. */
export async function rebuild<Run extends Compiled>(
  previous: Snapshot,
  texts: Texts,
  compiler: Compiler<Run>,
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
  return new Rebuilder(previous, texts, compiler).run();
}
