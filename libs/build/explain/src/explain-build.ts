/** Why a build did what it did. These values are what `defuse explain --json` prints. */
import type { FileChange, JournalEntry } from '@defuse/history';
import type { Environment } from '@defuse/sys';
import { counted, formatCount, formatDuration, listed } from '@defuse/wording';
import { againstClang, type AgainstClang } from './against-clang';
import { Causes, type Cause } from './causes';
import type { CompiledFile } from './compiled-file';
import { cutoffOf, type Cutoff } from './cutoffs';
import { demangle, type Labeller } from './demangle';
import { clausesOf } from './file-changes';
import { isEdit, type Entry } from './file-states';
import type { Build, Failure, History } from './history';
import { stageTitle } from './ir-archive';
import { wholeFilesOf, whyUncached, type WholeFiles } from './whole-files';

export interface Rebuilt {
  readonly function: string;
  readonly demangled?: string;
  readonly stages: readonly string[];
  readonly ms: number;
  readonly reason: string;
  /** From the function to the callee in which `cause` lies. */
  readonly chain: readonly { readonly relation: string; readonly function: string }[];
  readonly cause: Cause;
  /** What else would have rebuilt it. */
  readonly also: readonly string[];
}

export interface FileExplanation extends Pick<
  JournalEntry,
  'input' | 'output' | 'ok' | 'mode' | 'reason' | 'error' | 'functions' | 'ms'
> {
  readonly cached: boolean;
  /** Why its output is not kept, where it is not. */
  readonly uncached?: string;
  /** What the reused results took when they were made, which says nothing of plain clang. */
  readonly savedMs: number;
  readonly againstClang: AgainstClang | null;
  /** What was done, and then why. */
  readonly summary: string;
  readonly because?: string;
  /** How the inputs differ from those of the file's state before. Null if there was none. */
  readonly changes: readonly FileChange[] | null;
  readonly rebuilt: readonly Rebuilt[];
  readonly cutoffs: readonly Cutoff[];
}

export interface BuildExplanation {
  readonly folder: string;
  readonly endedAt: string;
  readonly ms: number;
  readonly againstClang: AgainstClang | null;
  /** Every file that fails now, also where an earlier build was the last to try it. */
  readonly failures: readonly Failure[];
  readonly wholeFiles: readonly WholeFiles[];
  readonly files: readonly FileExplanation[];
}

const LONGEST_CHAIN = 64;

/** A compile with the names and causes that are drawn from it. */
export class Explainer {
  private constructor(
    readonly file: CompiledFile,
    readonly label: Labeller,
    readonly changes: readonly FileChange[] | null,
    readonly causes: Causes,
  ) {}

  /** Only `subjects`, and those that the steps mention, are sure to be spelled as in the source. */
  static async of(
    history: History,
    file: CompiledFile,
    env: Environment,
    subjects = [...file.functions.keys()],
  ): Promise<Explainer> {
    const mentioned = (file.steps ?? []).flatMap(({ changes }) => changes ?? []).map(({ name }) => name);
    const names = [...subjects, ...mentioned].map((subject) => file.nameOf(subject));
    const label = await demangle(names, file.notes.basis.compiler?.program, env);
    const isPath = ({ kind, name }: FileChange): boolean =>
      kind === 'source' || kind === 'header' || (kind === 'plugin' && name.startsWith('/'));
    const changes =
      file.notes.changes?.map((change) =>
        isPath(change) ? { ...change, name: history.shown(change.name) } : change,
      ) ?? null;
    return new Explainer(file, label, changes, await Causes.of(file, changes, label));
  }

  named(subject: string): Pick<Rebuilt, 'function' | 'demangled'> {
    const name = this.file.nameOf(subject);
    return { function: name, demangled: this.label(name) === name ? undefined : this.label(name) };
  }

  /** Undefined if no stage of it ran. */
  rebuilt(subject: string): Rebuilt | undefined {
    const { file, causes } = this;
    const ran = file.stepsOf.get(subject)?.filter(({ run }) => run) ?? [];
    const reason = causes.reasons.get(subject);
    if (ran.length === 0 || !reason) return undefined;
    return {
      ...this.named(subject),
      stages: ran.map(({ stage }) => stageTitle(stage)),
      ms: Math.round(ran.reduce((sum, { run }) => sum + (run?.ms ?? 0), 0) * 10) / 10,
      reason: causes.describe(subject),
      chain: causes
        .chainOf(subject, LONGEST_CHAIN)
        .map(({ relation, callee }) => ({ relation, function: file.nameOf(callee) })),
      cause: { kind: reason.cause.kind, name: reason.cause.name },
      also: reason.also,
    };
  }

  /** Causes first, and otherwise by name. */
  subjects(): string[] {
    const rank = (subject: string): number =>
      subject === '' ? Infinity : (this.causes.reasons.get(subject)?.depth ?? 0);
    return [...this.causes.reasons.keys()].sort((left, right) => rank(left) - rank(right) || (left < right ? -1 : 1));
  }
}

export function summaryOf({ ok, error, cached, mode, reason, rebuilt, functions, ms }: JournalEntry): string {
  const time = formatDuration(ms);
  if (!ok) return `failed after ${time}: ${error}`;
  if (cached)
    return `taken whole from the cache in ${time}${reason ? `; it was compiled whole because ${reason}` : ''}`;
  if (mode === 'functions')
    return `${formatCount(rebuilt ?? 0)} of ${counted(functions ?? 0, 'function')} rebuilt in ${time}`;
  return `${mode === 'whole-file' ? 'compiled whole' : 'passed to the compiler'} in ${time}, because ${reason}`;
}

function whyHit(entry: Entry, changes: readonly FileChange[] | null | undefined): string {
  if (changes?.length) return `${listed(clausesOf(changes), 8)}, back to a state that the cache had`;
  if (entry.endsFailure && !entry.isArrival) return 'it is back as it was before it failed';
  return 'nothing that it reads differs from an earlier compile';
}

function becauseOf(entry: Entry, explainer: Explainer | undefined): string | undefined {
  if (entry.cached) return whyHit(entry, explainer?.changes);
  if (entry.costMs === undefined) return undefined;
  if (!explainer || (entry.mode === 'functions' && !explainer.file.steps)) return 'the details have left the cache';
  const { changes, file } = explainer;
  const isIdle = file.steps?.length === 0;
  if (changes === null) return `this is its first build${isIdle ? ', but the cache had every function' : ''}`;
  if (changes.length > 0)
    return `${listed(clausesOf(changes), 8)}${isIdle ? ", but the cache already had every function's result" : ''}`;
  if (!file.notes.basis.compiler) return isIdle ? 'nothing changed' : 'nothing changed, but results had left the cache';
  if (entry.uncached) return 'no input changed, but its object is never kept';
  return 'no input changed, but its object had left the cache, or depends on more than files (such as __TIME__)';
}

export function explainFile(history: History, entry: Entry, explainer: Explainer | undefined): FileExplanation {
  const { cwd, input, output, ok, mode, reason, error, functions, ms, cached = false, savedMs = 0 } = entry;
  const subjects = explainer?.subjects() ?? [];
  return {
    input: history.shown(input, cwd),
    output: history.shown(output, cwd),
    ...{ ok, mode, reason, error, cached, functions, ms, savedMs },
    uncached: whyUncached(entry),
    againstClang: againstClang([entry]),
    summary: summaryOf(entry),
    because: becauseOf(entry, explainer),
    changes: explainer ? explainer.changes : cached ? [] : null,
    rebuilt: subjects.flatMap((subject) => explainer?.rebuilt(subject) ?? []),
    cutoffs: subjects.flatMap((subject) => (explainer && cutoffOf(explainer.file, subject, explainer.label)) ?? []),
  };
}

export async function explainBuild(history: History, build: Build, env: Environment): Promise<BuildExplanation> {
  const files: FileExplanation[] = [];
  for (const entry of build.entries) {
    const file = isEdit(entry) ? await history.outputOf(entry) : undefined;
    const explainer = file && (await Explainer.of(history, file, env, entry.cached ? [] : undefined));
    files.push(explainFile(history, entry, explainer));
  }
  files.sort((left, right) => (left.input < right.input ? -1 : left.input > right.input ? 1 : 0));
  return {
    folder: history.folder,
    endedAt: new Date(build.endedAt).toISOString(),
    ms: Math.round(build.endedAt - build.beganAt),
    againstClang: againstClang(build.entries),
    failures: await history.failures(),
    wholeFiles: wholeFilesOf(history, build.entries),
    files,
  };
}
