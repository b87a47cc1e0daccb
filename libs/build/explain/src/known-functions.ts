/** The functions of each file as it is now, and how a name that a user gives finds them. */
import { UserError, type Environment } from '@defuse/sys';
import { NameLookup, suggestion, type FunctionName } from '@defuse/wording';
import { Explainer, summaryOf } from './explain-build';
import type { FileState } from './file-states';
import type { History } from './history';

export interface OpenFile {
  readonly state: FileState;
  /** Absent where its functions are not known. */
  readonly explainer?: Explainer;
}

export interface KnownFunction extends FunctionName, Required<OpenFile> {
  readonly subject: string;
}

export async function openFiles(history: History, env: Environment): Promise<OpenFile[]> {
  const files: OpenFile[] = [];
  for (const state of history.files()) {
    const file = state.arrival?.mode === 'functions' ? await history.outputOf(state.arrival) : undefined;
    files.push({ state, explainer: file?.functions.size ? await Explainer.of(history, file, env) : undefined });
  }
  return files;
}

export function functionsOf(state: FileState, explainer: Explainer): KnownFunction[] {
  return [...explainer.file.functions.keys()].map((subject) => {
    const { function: name, demangled } = explainer.named(subject);
    return { state, explainer, subject, name, demangled };
  });
}

/** Throws a `UserError` if there is none, which says where else the function may be. */
export function findFunctions(history: History, known: readonly KnownFunction[], query: string): KnownFunction[] {
  const lookup = new NameLookup(known);
  const found = lookup.find(query);
  if (found.length > 0) return found;
  const entries = history.files().map(({ latest }) => latest);
  const [failed, whole] = [entries.find(({ ok }) => !ok), entries.find(({ ok, mode }) => ok && mode !== 'functions')];
  const lines = [
    `no build here has a function '${query}'${suggestion(query.replace(/^@/, ''), lookup.names())}`,
    failed && `${history.shown(failed.input, failed.cwd)} ${summaryOf(failed)}`,
    whole &&
      `${history.shown(whole.input, whole.cwd)} was ${summaryOf(whole)}, so its functions are not known. DEFUSE_SPLIT=always splits every file that can be split.`,
  ];
  throw new UserError(lines.filter(Boolean).join('\n'));
}
