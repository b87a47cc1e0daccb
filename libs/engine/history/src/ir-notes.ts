/** The notes of a run from IR to IR. The pipeline reports only the functions that its memo did not cover. */
import type { BuildStore } from '@defuse/store';
import { compareInputs, keyOf } from '@defuse/graph';
import type { FunctionReport, ModuleReport } from '@defuse/runner';
import type { WorkNotes } from './graph-notes';
import type { FunctionNote, Notes, Step, TextNote } from './notes';
import { StoredMap, writeStoredMap } from './stored-map';

const short = (text: string): string => keyOf(text).slice(0, 16);

/** Takes a unit apart, so that a difference can be put down to the body or to one global. */
function inputsOf({ name, unit, steps }: FunctionReport): string {
  // A unit begins with its function, on one line. The text of an external pass is the function alone.
  const end = unit.includes('\n}') ? unit.length : unit.indexOf('\n');
  let inputs = `body\t${name}\t${short(unit.slice(0, end))}\n`;
  let context = '';
  for (const line of unit.slice(end).split('\n')) {
    const global = /^(?:declare [^@]*)?@([-\w.][-\w$.]*|"[^"]*")/.exec(line)?.[1];
    if (global === undefined) context += line;
    else inputs += `${line.startsWith('@') ? 'variable' : 'names'}\t${global}\t${short(line)}\n`;
  }
  return `${inputs}context\t\t${short(context)}\n${steps.map(({ pass, identity }) => `pass\t${pass}\t${short(identity)}\n`).join('')}`;
}

const stageName = (pass: string, position: number): string => `pass ${position + 1} ${pass}`;

export async function noteIr(store: BuildStore, report: ModuleReport, before: Notes | undefined): Promise<WorkNotes> {
  const known = new Map(before?.versions?.map(([name, text, version]) => [name, { text, version }]));
  const [oldFunctions, oldTexts] = [
    new StoredMap<FunctionNote>(store.local, before?.maps?.functions),
    new StoredMap<TextNote>(store.local, before?.maps?.texts),
  ];
  const items = [...report.texts].map(([name, { text, digest }]) => {
    const [reported, old, textHash] = [report.functions.get(name), known.get(name), digest.slice(0, 16)];
    const inputs = reported && inputsOf(reported);
    const isKept = !reported && old?.text === textHash;
    return { name, text, textHash, reported, inputs, isKept, version: isKept ? old.version : short(inputs ?? text) };
  });
  const steps: Step[] = [];
  const functions = new Map<string, FunctionNote>();
  for (const { name, reported, inputs = '' } of items) {
    if (!reported) continue;
    const old = await oldFunctions.get(name);
    const stages = reported.steps.map(({ pass, run }, position) => {
      const stage = stageName(pass, position);
      // A function that came from the memo has no inputs on record, and then only its text can tell.
      const changes = old?.inputs
        ? compareInputs(old.inputs, inputs)
        : old
          ? [{ role: 'body', name, change: 'changed' } as const]
          : null;
      const cutoff = position + 1 < reported.steps.length && !reported.steps[position + 1].run;
      if (run) steps.push({ stage, subject: name, changes, run: { ...run, worker: 'main', cutoff } });
      return { stage, ms: run?.ms ?? old?.stages.find((note) => note.stage === stage)?.ms ?? 0 };
    });
    functions.set(name, { stages, inputs });
  }
  let stagesMs = 0;
  for (const { name, isKept } of items) {
    const note = functions.get(name) ?? (isKept ? await oldFunctions.get(name) : undefined) ?? { stages: [] };
    functions.set(name, note);
    for (const { ms } of note.stages) stagesMs += ms;
  }
  const maps = {
    functions: await writeStoredMap(store, 'functions', items, ({ name }) => functions.get(name)),
    texts: await writeStoredMap(store, 'texts', items, async ({ name, text, reported, isKept }): Promise<TextNote> => {
      const passes = reported?.steps.map(({ text: after, remarks }) => ({
        text: after,
        remarks: remarks.map(({ kind, message }) => ({ kind, message })),
      }));
      return (isKept ? await oldTexts.get(name) : undefined) ?? { text, shared: [], passes };
    }),
  };
  return { maps, steps, stagesMs, versions: items.map(({ name, textHash, version }) => [name, textHash, version]) };
}
