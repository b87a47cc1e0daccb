/** The notes of a function-level build. */
import type { BuildStore } from '@defuse/store';
import type { Change, Graph, NodeRecord } from '@defuse/graph';
import type { Global, Module, PieceSummary } from '@defuse/units';
import type { FunctionNote, Notes, Step, TextNote } from './notes';
import { writeStoredMap, type MapItem } from './stored-map';

export interface GraphWork {
  readonly graph: Graph;
  readonly module: Module;
}

export interface WorkNotes extends Pick<Notes, 'maps' | 'stagesBeganAt' | 'versions'> {
  readonly steps: readonly Step[];
  /** What all stages took when they ran, now or before. */
  readonly stagesMs: number;
}

/** In characters. The rest of a variable's value is left out. */
const LONGEST_VALUE = 2000;

const DEBUG_NODE = /\n!\S+ = (?:distinct )?!DI.*/g;

interface Subject extends MapItem {
  version: string;
  readonly inputName?: string;
  readonly records: NodeRecord[];
}

function simplifyRecord(records: readonly NodeRecord[] = []): NodeRecord | undefined {
  return records.find(({ stage }) => stage === 'simplify');
}

function functionNote({ records, inputName }: Subject): FunctionNote {
  const inputs = simplifyRecord(records)?.inputs ?? '';
  const named = (role: RegExp): string[] => [...inputs.matchAll(role)].map((match) => match[1]);
  return {
    stages: records.map(({ stage, ms, key }) => ({ stage, ms, key: stage === 'inline' ? undefined : key })),
    inputName,
    inlines: named(/^inlines\t(.*)\t/gm),
    calls: named(/^calls\t(.*)\t/gm),
  };
}

/** They are half of a function's text, and hold only stand-ins for its lines and variables. The hash shows a change. */
function withoutDebugNodes(text: string, hash: string): string {
  const kept = text.replace(DEBUG_NODE, '');
  return kept.length === text.length ? text : `${kept}\n; with debug information ${hash.slice(0, 6)}`;
}

function textNote({ kind, linkage, constant, definition, declaration }: Global): TextNote {
  const { text, shared, hash } = definition ?? declaration;
  if (kind === 'function') return { text: withoutDebugNodes(text, hash), shared, linkage };
  const keyword = kind !== 'variable' ? kind : constant ? 'constant' : 'global';
  return {
    text: `${keyword} ${text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text}`,
    shared,
    linkage,
  };
}

/** A unit is lent more bodies than the inliner takes. One that the result still names was only considered. */
function withVerdicts(changes: Step['changes'], simplified: NodeRecord | undefined): Step['changes'] {
  const { references = [] } = (simplified?.summary ?? {}) as Partial<PieceSummary>;
  const judge = (change: Change): Change =>
    change.role === 'inlines' && references.includes(change.name) ? { ...change, role: 'may inline' } : change;
  return changes && changes.map(judge);
}

export async function noteGraph(store: BuildStore, { graph, module }: GraphWork): Promise<WorkNotes> {
  const subjects = new Map<string, Subject>();
  let stagesMs = 0;
  for (const record of graph.records) {
    let item = subjects.get(record.subject);
    if (!item) subjects.set(record.subject, (item = { name: record.subject, version: '', records: [] }));
    item.records.push(record);
    item.version += record.key;
    stagesMs += record.ms;
  }
  // Records come in the order in which they ended, and the module's order is the same every time.
  const functions = [subjects.get('') ?? []].flat();
  // A variable that the compiler made for itself, such as a sanitizer's, says nothing to a reader.
  const shown = module.globals.filter(({ linkage, constant, traits }) => linkage !== 'private' || constant || traits);
  const globals = shown.map((global) => {
    const { name, inputName, linkage, definition = global.declaration } = global;
    const item = global.traits && subjects.get(name);
    if (item)
      functions.push(inputName === undefined ? item : { ...item, inputName, version: item.version + inputName });
    return { name, version: linkage + definition.hash, global };
  });
  const entries = Object.keys(module.shared).map((name) => ({ name, version: '' }));
  const maps = {
    functions: await writeStoredMap(store, 'functions', functions, functionNote),
    texts: await writeStoredMap(store, 'texts', globals, ({ global }) => textNote(global)),
    shared: await writeStoredMap(store, 'shared', entries, ({ name }) => module.shared[name]),
  };
  const stagesBeganAt = performance.timeOrigin + graph.began;
  const ran = graph.rebuilds.map(({ stage, subject, changes, finishedAt, ms, worker, cutoff }): Step => {
    const run = {
      endedAt: Math.round((stagesBeganAt + finishedAt) * 100) / 100,
      ms: Math.round(ms * 100) / 100,
      worker,
      cutoff,
    };
    return { stage, subject, changes, run };
  });
  const steps = [...ran, ...(ran.length > 0 ? graph.changedHits() : [])].map((step) => ({
    ...step,
    changes: withVerdicts(step.changes, simplifyRecord(subjects.get(step.subject)?.records)),
  }));
  return { maps, steps, stagesBeganAt, stagesMs };
}
