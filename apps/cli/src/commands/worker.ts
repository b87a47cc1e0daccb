import { Services, type Request } from '@defuse/compile';
import { findCompiler, findToolchain, Invocation, planCompile } from '@defuse/driver';
import { compilerOf } from '@defuse/project';
import { passNamesIn, startWorker, type WorkerOptions } from '@defuse/remote-workers';
import { findLlvmPipeline } from '@defuse/stages';
import { CODE_IDENTITY, inParallel, UserError } from '@defuse/sys';
import { SUPPORTED_LLVM, targetOf } from '@defuse/workers';
import { type Command, ExitStatus, UsageError } from '../command';
import { ownRequest, printWarning } from '../own-process';

/** Between them, their pipelines hold every pass that an ordinary compile runs. */
const SAMPLE_FLAGS = [
  '-O2',
  '-O0',
  '-O1',
  '-O3',
  '-Os',
  '-Oz',
  '-O3 --target=aarch64-linux-gnu',
  '-O3 --target=arm-linux-gnueabihf',
];

/** Asks the compiler what it is and which passes it runs, and readies the pool for it. */
async function employ(
  name: string | undefined,
  request: Request,
  services: Services,
): Promise<Pick<WorkerOptions, 'toolchain' | 'passNames'>> {
  const [scope, host, { pool }] = [services.scopeFor(request), services.hostFor(request), await services.workers()];
  const compiler = compilerOf({ compiler: name, cwd: request.cwd }, request.env);
  const plans = await inParallel(SAMPLE_FLAGS, services.settings.jobs, (flags) =>
    planCompile(
      { compiler, args: [...flags.split(' '), '-c', '-x', 'c', '/dev/null'], isTerminal: false },
      scope,
      host,
    ),
  );
  const [{ version, failed }] = plans;
  const { oldest, newest } = SUPPORTED_LLVM;
  if (failed || !(parseInt(version) >= oldest && parseInt(version) <= newest)) {
    throw new UserError(`a worker needs clang ${oldest} to ${newest}, which ${compiler} is not`);
  }
  const invocations = plans.flatMap(({ commands }) => (commands.length > 0 ? new Invocation(commands[0]) : []));
  const toolchain = await findToolchain(invocations[0].program, version, scope);
  if (!toolchain.library)
    throw new UserError(`${compiler} has no shared libLLVM (on Debian: apt install llvm-${toolchain.major})`);
  const pipelines = await inParallel(invocations, services.settings.jobs, (invocation) =>
    findLlvmPipeline(invocation, toolchain, scope).catch((error: Error) => {
      // This clang may have been built without one of the other targets.
      if (invocation === invocations[0]) throw new UserError(`${compiler}: ${error.message}`);
      return { simplify: '', generate: '' };
    }),
  );
  pool.register(toolchain);
  await pool.warm(targetOf(invocations[0], toolchain));
  const passNames = new Set(pipelines.flatMap(({ simplify, generate }) => [simplify, generate].flatMap(passNamesIn)));
  return { toolchain: toolchain.identity, passNames };
}

export const workerCommand: Command = {
  usage: '[options]    with DEFUSE_QUEUE set',
  options: {
    cc: {
      value: 'CLANG',
      multiple: true,
      help: 'Serve builds that use this compiler (default: clang, and every clang-N)',
    },
  },
  example: 'DEFUSE_QUEUE=redis://queue.example.com defuse worker --cc clang-19',
  async run(args) {
    const { env } = process;
    if (args.operands.length > 0) throw new UsageError(`unexpected argument '${args.operands[0]}'`);
    if (!env['DEFUSE_QUEUE'])
      throw new UsageError('DEFUSE_QUEUE is not set; set it to the Redis that the builds use, as redis://HOST');
    const stopped = new Promise((resolve) =>
      ['SIGINT', 'SIGTERM', 'SIGHUP'].forEach((signal) => process.once(signal, resolve)),
    );
    const request = ownRequest();
    const services = new Services({ env: request.env, warn: printWarning, isResident: true });
    const workers = new Map<string, { stop(): Promise<void> }>();
    try {
      for (const name of args.has('cc') ? args.values('cc') : installedCompilers(request)) {
        const abilities = await employ(name, request, services).catch((error) => {
          if (args.has('cc') || !(error instanceof UserError)) throw error;
          services.warn(error.message);
        });
        if (!abilities || workers.has(abilities.toolchain)) continue;
        const log = (message: string) => process.stdout.write(`${name}: ${message}\n`);
        const options = {
          ...abilities,
          env,
          version: CODE_IDENTITY,
          executor: (await services.workers()).pool,
          slots: services.settings.jobs,
          log,
        };
        workers.set(abilities.toolchain, await startWorker(options));
      }
      if (workers.size === 0)
        throw new UserError('no usable clang was found; install one (on Debian: apt install clang-19 llvm-19)');
      await stopped;
    } finally {
      await Promise.all([...workers.values()].map((worker) => worker.stop()));
      await services.close();
    }
    return ExitStatus.ok;
  },
};

function installedCompilers({ env, cwd }: Request): string[] {
  const { oldest, newest } = SUPPORTED_LLVM;
  const names = ['clang', ...Array.from({ length: newest - oldest + 1 }, (_, older) => `clang-${newest - older}`)];
  return names.filter((name) => findCompiler(name, env, cwd));
}
