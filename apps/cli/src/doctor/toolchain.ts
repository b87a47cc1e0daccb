/** Tries the compiler, libLLVM and the linker on a small program, as a build would use them. */
import { writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { createRequest, Services, type Request } from '@defuse/compile';
import { findCompiler, findClang, findToolchain, Invocation, planCompile, type Toolchain } from '@defuse/driver';
import { buildProject } from '@defuse/project';
import { memoryStore } from '@defuse/store';
import { runProgram, withScratch, type Environment } from '@defuse/sys';
import { isElf, SUPPORTED_LLVM } from '@defuse/workers';
import { projectOf } from '../build-options';
import type { Finding } from './finding';

const PROGRAM =
  '__attribute__((noinline)) int twice(int x) { return 2 * x; }\nint main(int count, char **words) { return twice(count) - 2; }\n';
const { oldest, newest } = SUPPORTED_LLVM;
const INSTALL = `install clang ${oldest} to ${newest} (on Debian or Ubuntu: apt install clang-19 llvm-19), or name one with --cc`;

const firstLine = (text: Buffer | string): string => text.toString().trim().split('\n')[0];

async function checkCompiler(
  compiler: string,
  request: Request,
  services: Services,
): Promise<{ finding: Finding; toolchain?: Toolchain }> {
  const scope = services.scopeFor(request);
  const problem = (detail: string, fix = INSTALL) => ({
    finding: { check: 'compiler', status: 'problem', detail, fix } as const,
  });
  const plan = await planCompile(
    { compiler, args: ['-O2', '-c', 'main.c'], isTerminal: false },
    scope,
    services.hostFor(request),
  );
  if (plan.version === '') return problem(`${compiler} is not clang, so its files are neither split nor cached`);
  if (plan.failed) return problem(`${compiler} cannot compile C: ${firstLine(plan.diagnostics)}`);
  const invocation = new Invocation(plan.commands[0]);
  const triple = invocation.value('-triple') ?? '';
  const detail = `${compiler} is clang ${plan.version} for ${triple}`;
  if (!(parseInt(plan.version) >= oldest && parseInt(plan.version) <= newest))
    return problem(`${detail}, whose files are compiled whole`);
  if (!isElf(triple))
    return problem(
      `${detail}, whose files are compiled whole`,
      'build for an ELF target, as on Linux, to rebuild only what changed',
    );
  return {
    finding: { check: 'compiler', status: 'ok', detail },
    toolchain: await findToolchain(invocation.program, plan.version, scope),
  };
}

async function checkLibrary(
  { library, major }: Toolchain,
  compiler: string,
  request: Request,
  services: Services,
  warnings: readonly string[],
): Promise<Finding> {
  const chosen = request.env['DEFUSE_LIBLLVM'];
  const fix = chosen
    ? `unset DEFUSE_LIBLLVM, or point it at the shared libLLVM ${major}`
    : `install the shared libLLVM ${major} (on Debian or Ubuntu: apt install llvm-${major}), or name it in DEFUSE_LIBLLVM`;
  const problem = (cause: string): Finding => ({ check: 'libLLVM', status: 'problem', detail: cause, fix });
  if (!library)
    return problem(
      `${chosen ? `${chosen} does not exist` : `none was found for clang ${major}`}, so files are compiled whole`,
    );
  const [{ result }] = await buildProject(
    await projectOf({ files: ['main.c'], cc: compiler, flags: ['-O2'] }, request, services),
    request,
    services,
  );
  if (result.ok && result.mode === 'functions')
    return { check: 'libLLVM', status: 'ok', detail: `${library} built a program function by function` };
  return problem(
    `${library} did not build a program: ${result.error ?? warnings[0]?.replace(/, so files are compiled whole.*/s, '') ?? result.reason}`,
  );
}

async function checkLinker(compiler: string, input: string, env: Environment, cwd: string): Promise<Finding> {
  const { status, stderr } = await runProgram(compiler, ['-v', input, '-o', 'program'], { cwd, env });
  const lines = stderr.toString().split('\n');
  const linker = basename(lines.findLast((line) => line.startsWith(' "'))?.split('"')[1] ?? 'the linker');
  if (status === 0)
    return {
      check: 'linker',
      status: 'ok',
      detail: `${linker} linked it (Defuse merges the parts of an object by itself)`,
    };
  const cause = lines.find((line) => /error|cannot find/i.test(line) && !line.startsWith(' "')) ?? `status ${status}`;
  const fix =
    'install a linker and the C library (on Debian or Ubuntu: apt install binutils libc6-dev), and have ld on PATH';
  return { check: 'linker', status: 'problem', detail: `objects can be built, but not linked: ${cause}`, fix };
}

export async function checkToolchain(name: string | undefined, given: Environment): Promise<Finding[]> {
  const compiler = name === undefined ? findClang(given, process.cwd()) : findCompiler(name, given, process.cwd());
  const skipped = (check: Finding['check']): Finding => ({ check, status: 'skipped', detail: 'needs a working clang' });
  if (compiler === undefined) {
    const detail = `${name === undefined ? 'no clang is on PATH' : `'${name}' was not found`}; only .ll to .ll builds and 'defuse opt' work`;
    return [{ check: 'compiler', status: 'problem', detail, fix: INSTALL }, skipped('libLLVM'), skipped('linker')];
  }
  // The other settings have checks of their own, and must not fail this one.
  const env = {
    ...Object.fromEntries(
      Object.entries(given).filter(([key]) => !key.startsWith('DEFUSE_') || key === 'DEFUSE_LIBLLVM'),
    ),
    DEFUSE_SPLIT: 'always',
  };
  const warnings: string[] = [];
  const services = new Services({ env, store: memoryStore(), warn: (message) => warnings.push(message) });
  return withScratch(env, async (cwd) => {
    const request = createRequest({ cwd, env });
    writeFileSync(join(cwd, 'main.c'), PROGRAM);
    const { finding, toolchain } = await checkCompiler(compiler, request, services);
    const library = toolchain
      ? await checkLibrary(toolchain, compiler, request, services, warnings)
      : skipped('libLLVM');
    return [finding, library, await checkLinker(compiler, library.status === 'ok' ? 'main.o' : 'main.c', env, cwd)];
  }).finally(() => services.close());
}
