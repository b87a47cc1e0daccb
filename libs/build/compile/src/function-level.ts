/** Builds an object function by function: front end, stages, merge. */
import { basename, relative, resolve } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Graph, keyOf, type Rebuild } from '@defuse/graph';
import { targetOf } from '@defuse/workers';
import { Stages, type BackEnd, assembleObject, findPipelines } from '@defuse/stages';
import type { GraphWork } from '@defuse/history';
import { displayName, Layout } from '@defuse/units';
import { checkedStages } from './checked-stages';
import type { Compilation } from './compilation';
import { runFrontEnd } from './front-end';
import type { Inputs } from './inputs';
import { LastGraph } from './last-graph';
import type { Product } from './manifest';
import type { Translation } from './translation';
import { CODE_IDENTITY } from './version';
import { Workers } from './workers';

export interface Built extends Omit<Product, 'dependencies'> {
  readonly inputs: Inputs;
  readonly rebuilt?: readonly string[];
  readonly graph?: GraphWork;
  readonly path?: Translation['path'];
}

const short = (...parts: string[]): string => keyOf(...parts).slice(0, 32);

async function backEndFor(compilation: Compilation): Promise<BackEnd> {
  const { invocation, toolchain, context } = compilation;
  const pipelines = await findPipelines(invocation, toolchain, context.store.local);
  const target = targetOf(invocation, toolchain);
  const flags = short(pipelines.simplify, pipelines.generate, ...invocation.backEndFlags, ...target.llvmOptions);
  return {
    settings: `tool\tdefuse\t${CODE_IDENTITY}\ntool\tcompiler\t${toolchain.identity}\ntool\tflags\t${flags}\n`,
    target,
    pipelines,
    passes: checkedStages(compilation),
    executor: await Workers.of(context).executorFor(toolchain),
  };
}

/** Names for this file and its flags in any checkout. The output's path tells two files of one name apart. */
function hintsFor({ invocation, toolchain, cwd }: Compilation): string[] {
  const general = short(
    CODE_IDENTITY,
    toolchain.identity,
    basename(invocation.input),
    `${invocation.hasDebugInfo}`,
    ...invocation.backEndFlags,
  );
  return [short(general, relative(cwd, resolve(cwd, invocation.output))), general];
}

function rebuiltNames(rebuilds: readonly Rebuild[], layout: Layout, stages: Stages): string[] {
  const names = rebuilds.flatMap(({ subject }) =>
    subject === '' ? stages.functionsInData().map(({ global }) => global.name) : subject,
  );
  return [...new Set(names)].map((name) => displayName(layout.globals.get(name)?.inputName ?? name)).sort();
}

/** Undefined where `accepts` declines the file. Throws `Unsplittable`, `JobFailure` or `MergeError` on a doubt. */
export async function buildFunctions(
  compilation: Compilation,
  accepts: (inputs: Inputs) => boolean,
): Promise<Built | undefined> {
  const { context, invocation, toolchain, state, onProgress } = compilation;
  const [{ store }, { pool }] = [context, Workers.of(context)];
  pool.register(toolchain);
  void pool.warm(targetOf(invocation, toolchain));
  // Whatever ends this build also ends the jobs that it has queued.
  const ended = new AbortController();
  const signal = AbortSignal.any([ended.signal, ...(compilation.signal ? [compilation.signal] : [])]);
  const opening = store.session(hintsFor(compilation), context.resident);
  const last = (state.graph ??= new LastGraph(state.name));
  let stored: (() => Promise<void>) | undefined;
  try {
    const [front, backEnd, previous, session] = await Promise.all([
      runFrontEnd({ ...compilation, isOneOff: opening.then((session) => session.isOneOff()) }, accepts),
      backEndFor({ ...compilation, signal }),
      // The compiler starts first, and runs meanwhile.
      nextTurn().then(() => last.recall(store.local)),
      opening,
    ]);
    if (!front) return undefined;
    const layout = new Layout(front.module, invocation.level !== '0');
    const graph = new Graph(session, previous);
    const stages = new Stages(layout, backEnd, graph, { signal, onProgress, plans: state.plans });
    const parts = await last.advance(graph.records, await stages.build());
    signal.throwIfAborted();
    const object = assembleObject(layout, parts, invocation, front.debug);
    if (context.settings.frontEnd !== 'full') state.plans = stages.plans;
    stored = async () => {
      await graph.flush();
      session.keep(graph.records.map(({ key }) => key));
    };
    context.defer(async () => {
      await last.save(store);
      await front.remember?.();
    });
    const { rebuilds } = graph;
    const summary = { mode: 'functions', functions: layout.functions.length } as const;
    return {
      object,
      summary,
      diagnostics: front.diagnostics,
      inputs: front.inputs,
      path: front.path,
      graph: { graph, module: front.module },
      rebuilt: rebuiltNames(rebuilds, layout, stages),
    };
  } finally {
    ended.abort();
    // The uploads go on beside whatever follows. Closing the store waits for them.
    context.defer(async () => {
      await stored?.();
      void (await opening).finish();
    });
  }
}
