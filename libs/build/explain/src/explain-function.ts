/** One function: why it was rebuilt, how its IR changed, and what an edit to it would rebuild. */
import { suggestion } from '@defuse/wording';
import type { JournalEntry } from '@defuse/history';
import { UserError, type Environment } from '@defuse/sys';
import type { CompiledFile } from './compiled-file';
import { cutoffOf, type Cutoff } from './cutoffs';
import { Explainer, summaryOf, type Rebuilt } from './explain-build';
import type { History } from './history';
import type { StageIr } from './ir-archive';
import { differenceOf } from './ir-diff';

export interface Difference {
  /** The function itself, or the global or callee in which the cause lies. */
  readonly of: string;
  /** `input`, or the stage after which the two were compared. */
  readonly stage: string;
  readonly lines: readonly string[];
}

export interface EditImpact {
  /** The function, and those that are given its body, directly or not. They stop where the simplified IR holds. */
  readonly rebuilds: readonly string[];
  /** What those took when they were last built. */
  readonly ms: number;
  /** Their callers, which are rebuilt only if the signature or the inferred attributes change. */
  readonly ifAttributesChange: readonly string[];
  /** Whether the lists were cut short. */
  readonly truncated?: boolean;
}

export interface FunctionExplanation extends Pick<Rebuilt, 'function' | 'demangled'> {
  readonly input: string;
  /** `unused`: nothing needs it, so no stage ran. */
  readonly status: 'rebuilt' | 'cached' | 'unused';
  /** When its file was last compiled. What follows is of that compile, which may lie before the last build. */
  readonly compiledAt: string;
  readonly rebuild?: Rebuilt;
  readonly cutoff?: Cutoff;
  readonly differences: readonly Difference[];
  readonly edit: EditImpact;
  readonly stages: readonly StageIr[];
  /** The source's spelling of the mangled names above. */
  readonly spellings?: Readonly<Record<string, string>>;
}

function impactOf(file: CompiledFile, subject: string, limit: number): EditImpact {
  const [reached, callers] = [new Set([subject]), new Set<string>()];
  let truncated: true | undefined;
  const add = (set: Set<string>, names: readonly string[] = []): void => {
    for (const name of names) {
      if (set.size >= limit) return void (truncated = true);
      set.add(name);
    }
  };
  for (const name of reached) add(reached, file.inliners.get(name));
  for (const name of reached) add(callers, file.callers.get(name));
  return {
    rebuilds: [...reached].map((name) => file.nameOf(name)),
    ms: Math.round([...reached].reduce((sum, name) => sum + file.costOf(name), 0) * 10) / 10,
    ifAttributesChange: [...callers]
      .filter((name) => !reached.has(name))
      .map((name) => file.nameOf(name))
      .sort(),
    truncated,
  };
}

async function differencesOf(
  { file, causes }: Explainer,
  subject: string,
  stages: readonly StageIr[],
): Promise<Difference[]> {
  if (!file.notes.mapsBefore) return [];
  const differences: Difference[] = [];
  const compare = (of: string, stage: string, before?: string, after?: string): void => {
    const lines = before === undefined || after === undefined ? [] : differenceOf(before, after);
    if (lines.length > 0) differences.push({ of: file.nameOf(of), stage, lines });
  };
  const reason = causes.reasons.get(subject);
  const changed = (file.stepsOf.get(reason?.root ?? subject) ?? []).flatMap(({ changes }) => changes ?? []);
  const globals = changed
    .filter(({ role, change }) => change === 'changed' && ['reads', 'names', 'defines'].includes(role))
    .map(({ name }) => name);
  for (const name of new Set([subject, ...(reason ? [reason.root] : []), ...globals.slice(0, 8)])) {
    compare(name, 'input', await file.irBefore.inputOf(name), await file.ir.inputOf(name));
  }
  if (!reason && differences.length === 0) return [];
  const last = stages.findLast(({ text }) => text !== undefined);
  const before = (await file.irBefore.stagesOf(subject)).findLast(({ text }) => text !== undefined);
  if (last && last.stage !== 'input' && before?.stage !== 'input')
    compare(subject, last.stage, before?.text, last.text);
  return differences;
}

/** `entry` is the file's last one. `limit` bounds the lists of what an edit would rebuild. */
export async function explainSubject(
  history: History,
  entry: JournalEntry,
  explainer: Explainer,
  subject: string,
  limit = Infinity,
): Promise<FunctionExplanation> {
  const { file } = explainer;
  const rebuild = explainer.rebuilt(subject);
  const stages = await file.ir.stagesOf(subject);
  const isOfLastBuild = entry.endedAt === file.notes.endedAt && entry.endedAt >= (history.builds.at(-1)?.beganAt ?? 0);
  return {
    ...explainer.named(subject),
    input: history.shown(entry.input, entry.cwd),
    status: !file.functions.has(subject) ? 'unused' : rebuild && isOfLastBuild ? 'rebuilt' : 'cached',
    compiledAt: new Date(file.notes.endedAt).toISOString(),
    rebuild,
    cutoff: cutoffOf(file, subject, explainer.label),
    differences: await differencesOf(explainer, subject, stages),
    edit: impactOf(file, subject, limit),
    stages,
  };
}

/** `ns::f<int>(int) const` is also known as `ns::f<int>`, `ns::f` and `f`. */
function spellingsOf(label: string): string[] {
  const bare = label.replace(/\((?!anonymous namespace\))(?!\)\().*$/, '').replace(/\[abi:\w+\]/g, '');
  let plain = bare;
  while (/<[^<>]*>/.test(plain)) plain = plain.replace(/<[^<>]*>/g, '');
  plain = plain.replace('(anonymous namespace)::', '').replace(/^.*(?<!operator) /, '');
  return [label, bare, plain, plain.replace(/^.*::/, '')];
}

function withSpellings(explanation: FunctionExplanation, { label }: Explainer): FunctionExplanation {
  const { edit, differences } = explanation;
  const mangled = [...edit.rebuilds, ...edit.ifAttributesChange, ...differences.map(({ of }) => of)].filter(
    (name) => label(name) !== name,
  );
  return mangled.length === 0
    ? explanation
    : { ...explanation, spellings: Object.fromEntries(mangled.map((name) => [name, label(name)])) };
}

/** Every function of that name, in any file. Throws a `UserError` if there is none. */
export async function explainFunction(
  history: History,
  name: string,
  env: Environment,
): Promise<FunctionExplanation[]> {
  const wanted = name.replace(/^@/, '');
  const [exact, loose]: (() => Promise<FunctionExplanation>)[][] = [[], []];
  const known = new Set<string>();
  const unsplit: JournalEntry[] = [];
  const seen = new Set<string>();
  for (const entry of history.latestEntries()) {
    const file = entry.mode === 'functions' ? await history.lastCompile(entry) : undefined;
    const input = history.shown(entry.input, entry.cwd);
    if (seen.has(input)) continue;
    if (entry.mode !== 'functions') unsplit.push(entry);
    if (!file?.notes.maps) continue;
    seen.add(input);
    const explainer = await Explainer.of(history, file, env);
    const isUnused = !file.functions.has(wanted) && (await file.ir.defines(wanted));
    for (const subject of [...file.functions.keys(), ...(isUnused ? [wanted] : [])]) {
      const irName = file.nameOf(subject);
      const label = explainer.label(irName);
      const spellings = label === irName ? [irName] : spellingsOf(label);
      known.add(spellings[2] ?? irName);
      const explain = async (): Promise<FunctionExplanation> =>
        withSpellings(await explainSubject(history, entry, explainer, subject), explainer);
      if (irName === wanted || spellings.slice(0, 3).includes(wanted)) exact.push(explain);
      else if (spellings.includes(wanted)) loose.push(explain);
    }
  }
  const found = exact.length > 0 ? exact : loose;
  if (found.length > 0) return Promise.all(found.map((explain) => explain()));
  const [whole] = unsplit;
  const note = whole
    ? `\n${history.shown(whole.input, whole.cwd)} was ${summaryOf(whole)}, so its functions are not known. DEFUSE_SPLIT=always splits every file that can be split.`
    : '';
  throw new UserError(`no build here has a function '${wanted}'${suggestion(wanted, [...known])}${note}`);
}
