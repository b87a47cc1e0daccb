/** One function: why it was rebuilt, how its IR changed, and what an edit to it would rebuild. */
import type { Environment } from '@defuse/sys';
import type { CompiledFile } from './compiled-file';
import { cutoffOf, type Cutoff } from './cutoffs';
import type { Explainer, Rebuilt } from './explain-build';
import type { History } from './history';
import type { StageIr } from './ir-archive';
import { differenceOf } from './ir-diff';
import { findFunctions, functionsOf, openFiles, type KnownFunction } from './known-functions';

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
  /** When its file's present output was compiled, which may lie before the last build. What follows is of that. */
  readonly compiledAt: string;
  /** The file's first error, where it has failed since. */
  readonly failure?: string;
  /** For a function without a unit of its own, the callers that it is compiled within. */
  readonly compiledWithin?: readonly string[];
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

/** `limit` bounds the lists of other functions. */
export async function explainSubject(
  history: History,
  { state: { latest }, explainer, subject }: KnownFunction,
  limit = Infinity,
): Promise<FunctionExplanation> {
  const { file } = explainer;
  const rebuild = explainer.rebuilt(subject);
  const stages = await file.ir.stagesOf(subject);
  const isOfLastBuild =
    latest.endedAt === file.notes.endedAt && latest.endedAt >= (history.builds.at(-1)?.beganAt ?? 0);
  const hosts = file.isWithinCallers(subject) ? (file.inliners.get(subject) ?? []) : undefined;
  return {
    ...explainer.named(subject),
    input: history.shown(latest.input, latest.cwd),
    status: !file.functions.has(subject) ? 'unused' : rebuild && isOfLastBuild ? 'rebuilt' : 'cached',
    compiledAt: new Date(file.notes.endedAt).toISOString(),
    failure: latest.ok ? undefined : latest.error,
    compiledWithin: hosts?.slice(0, limit).map((host) => file.nameOf(host)),
    rebuild,
    cutoff: cutoffOf(file, subject, explainer.label),
    differences: await differencesOf(explainer, subject, stages),
    edit: impactOf(file, subject, limit),
    stages,
  };
}

function withSpellings(explanation: FunctionExplanation, { label }: Explainer): FunctionExplanation {
  const { edit, differences, compiledWithin = [] } = explanation;
  const mangled = [
    ...compiledWithin,
    ...edit.rebuilds,
    ...edit.ifAttributesChange,
    ...differences.map(({ of }) => of),
  ].filter((name) => label(name) !== name);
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
  const files = await openFiles(history, env);
  const wanted = name.replace(/^@/, '');
  const known: KnownFunction[] = [];
  // A source that is built into several objects is explained once, by the most recent.
  const seen = new Set<string>();
  for (const { state, explainer } of files) {
    const input = history.shown(state.latest.input, state.latest.cwd);
    if (!explainer || seen.has(input)) continue;
    seen.add(input);
    for (const each of functionsOf(state, explainer)) known.push(each);
    if (!explainer.file.functions.has(wanted) && (await explainer.file.ir.defines(wanted)))
      known.push({ state, explainer, subject: wanted, name: wanted });
  }
  const explain = async (found: KnownFunction): Promise<FunctionExplanation> =>
    withSpellings(await explainSubject(history, found), found.explainer);
  return Promise.all(findFunctions(history, known, name).map(explain));
}
