/** Builds an object function by function: front end, stages, merge. */
import { basename, dirname, extname, relative, resolve } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Clang, Toolchain } from '@defuse/driver';
import { hasPreamble } from '@defuse/front-cxx';
import type { Continuity } from '@defuse/front-end';
import { keyOf } from '@defuse/graph';
import { buildObject, previousBuildOf } from '@defuse/stages';
import type { StoreSession } from '@defuse/store';
import { CODE_IDENTITY, runProgram, together } from '@defuse/sys';
import { targetOf } from '@defuse/workers';
import { backEndFor } from './back-end';
import { runFrontEnd } from './front-end';
import type { CompileJob } from './job';
import { spellNotes, withTruePlaces, type PassNotes } from './pass-notes';
import type { Product } from './product';
import type { Services } from './services';

/** Names for this file and its flags in any checkout. The output's path tells two files of one name apart. */
function sharedNamesOf({ invocation, cwd }: Clang, toolchain: Toolchain): string[] {
  const short = (...parts: string[]): string => keyOf(...parts).slice(0, 32);
  const general = short(
    CODE_IDENTITY,
    toolchain.identity,
    basename(invocation.input),
    `${invocation.hasDebugInfo}`,
    ...invocation.backEndFlags,
  );
  return [short(general, relative(cwd, resolve(cwd, invocation.output))), general];
}

function identityOf({ invocation, cwd }: Clang, toolchain: Toolchain, job: CompileJob): string {
  return keyOf(CODE_IDENTITY, job.name, toolchain.identity, cwd, invocation.input, ...invocation.flags());
}

function settingOf({ invocation, cwd }: Clang, toolchain: Toolchain): string {
  const flags = invocation.flags(({ name }) => name !== '-main-file-name');
  return keyOf(CODE_IDENTITY, toolchain.identity, cwd, dirname(invocation.input), extname(invocation.input), ...flags);
}

/**
 * Whether the preprocessor's key is worth its time for a file that was split before. A short front end takes little
 * longer than the preprocessor, and with debug information any edit changes that key.
 */
export async function mayGainByPreprocessing(clang: Clang, toolchain: Toolchain, job: CompileJob): Promise<boolean> {
  const { language, hasDebugInfo } = clang.invocation;
  return language === 'c++' && !hasDebugInfo && !(await hasPreamble(clang, identityOf(clang, toolchain, job)));
}

function continuityOf(
  clang: Clang,
  toolchain: Toolchain,
  job: CompileJob,
  session: Promise<StoreSession>,
  services: Services,
  wasBuilt: boolean,
): Continuity {
  const { cwd, scope } = clang;
  const { background, spareTime, isResident } = services;
  const identity = identityOf(clang, toolchain, job);
  return {
    identity,
    setting: settingOf(clang, toolchain),
    major: toolchain.major,
    wasBuilt,
    isResident,
    isOneOff: async () => (await session).isOneOff(),
    expectsEdits: () => job.watch?.expectsEdits() ?? false,
    inBackground: (work) =>
      background.start(async (signal) => {
        const { env } = scope.inputs;
        const host = services.hostFor({ cwd, env, run: runProgram });
        const run = (): Promise<void> => work(clang.with({ scope: services.scopeFor({ env, signal }), host }));
        // Any other process would have to stay for it after the build.
        await (isResident ? spareTime.spend(identity, run, signal) : run());
        await background.settle();
      }),
  };
}

/** Throws `Unsplittable`, `JobFailure` or `MergeError` on a doubt. `confirm` is shown the sources, and may throw too. */
export async function compileByFunction(
  given: Clang,
  toolchain: Toolchain,
  job: CompileJob,
  services: Services,
  wasSplit: boolean,
  confirm?: (sources: readonly string[]) => void,
): Promise<Product> {
  // Whatever ends this build also ends the jobs that it has queued.
  const ended = new AbortController();
  const clang = given.until(ended.signal);
  const { invocation, scope } = clang;
  const workers = await services.workers();
  workers.pool.register(toolchain);
  void workers.pool.warm(targetOf(invocation, toolchain));
  const opening = services.store.session(sharedNamesOf(clang, toolchain), job.watch !== undefined);
  const hint = previousBuildOf(job.name);
  try {
    const [front, backEnd, previous, session] = await together(
      runFrontEnd(clang, toolchain, continuityOf(clang, toolchain, job, opening, services, wasSplit), workers.pool),
      backEndFor(clang, toolchain, job.pipeline, workers),
      // The compiler starts first, and runs meanwhile.
      nextTurn().then(() => scope.recall(hint)),
      opening,
    );
    confirm?.(front.sources);
    const keepsPlans = services.isResident && services.settings.frontEnd !== 'full';
    const options = { previous, keepsPlans, onProgress: job.onProgress };
    const { object, functions, rebuilt, graph, state, passNotes } = await buildObject(
      front,
      invocation,
      backEnd,
      scope.with({ results: session }),
      options,
    );
    scope.keep(hint, state);
    session.keep(graph.records.map(({ key }) => key));
    const { module, debug, dependencies, sources, choice } = front;
    const notes = (job.pipeline.remarks || job.pipeline.check ? await passNotes() : []).map((each) =>
      withTruePlaces(each as PassNotes, debug),
    );
    const diagnostics = Buffer.concat([front.diagnostics, await spellNotes(notes, job.pipeline, clang.cwd)]);
    const making = { sources, rebuilt, choice, graph: { graph, module } };
    return { object, diagnostics, dependencies, summary: { mode: 'functions', functions }, making };
  } finally {
    ended.abort();
    // The uploads go on beside whatever follows. Closing the store waits for them.
    services.background.defer(async () => void (await opening).finish());
  }
}
