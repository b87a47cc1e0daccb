/** The real projects: how each is built, and how it shows that it works. */
import { cpSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { basename, join } from 'node:path';
import { runOk } from '@defuse/testing';
import { debianSource, GOOGLETEST } from './sources';

export interface Build {
  readonly folder: string;
  readonly tool: 'Ninja' | 'Make';
  readonly release: number;
  readonly flags: string;
  /** The words that stand before the compiler. None for plain clang. */
  readonly launcher: readonly string[];
  readonly env: NodeJS.ProcessEnv;
}

export interface Project {
  readonly tools: readonly Build['tool'][];
  build(build: Build): void;
  /** Throws if the project's tests fail. What it returns must be the same for every good build. */
  check(folder: string): string;
}

const JOBS = `-j${availableParallelism()}`;
const BUILD_MS = 3_600_000;

function buildWithCMake(source: string, settings: readonly string[], targets: readonly string[], build: Build): void {
  const { folder, tool, release, flags, launcher, env } = build;
  const compilers = Object.entries({ C: 'clang', CXX: 'clang++' }).flatMap(([language, driver]) => [
    `CMAKE_${language}_COMPILER=${driver}-${release}`,
    `CMAKE_${language}_COMPILER_LAUNCHER=${launcher.join(';')}`,
    `CMAKE_${language}_FLAGS=${flags}`,
  ]);
  const definitions = [...compilers, ...settings].map((setting) => `-D${setting}`);
  const generator = tool === 'Ninja' ? 'Ninja' : 'Unix Makefiles';
  runOk('cmake', ['-S', source, '-B', folder, '-G', generator, ...definitions], { env });
  const command = tool === 'Ninja' ? 'ninja -d keepdepfile' : 'make';
  // Ninja prints the compiler's errors on standard output.
  runOk('sh', ['-c', `${command} ${JOBS} ${targets.join(' ')} >&2`], { cwd: folder, env, timeout: BUILD_MS });
}

function ctest(folder: string, ...options: string[]): string {
  const printed = runOk('ctest', ['--no-tests=error', '--output-on-failure', ...options], { cwd: folder });
  return /^100% tests passed.*/m.exec(printed)?.[0] ?? printed;
}

function googleTest(programs: readonly string[]): Project {
  const settings = ['gtest_build_tests=ON', 'gtest_build_samples=ON', 'gmock_build_tests=ON'];
  const passedIn = (folder: string, program: string): number => {
    const passed = /^\[ {2}PASSED {2}\] (\d+) test/m.exec(runOk(join(folder, program), [], { cwd: folder }));
    if (!passed) throw new Error(`${program} ran no test`);
    return Number(passed[1]);
  };
  return {
    tools: ['Ninja', 'Make'],
    build: (build) =>
      buildWithCMake(
        GOOGLETEST,
        settings,
        programs.map((program) => basename(program)),
        build,
      ),
    check: (folder) => `${programs.reduce((sum, program) => sum + passedIn(folder, program), 0)} tests passed`,
  };
}

export const PROJECTS: Readonly<Record<string, Project>> = {
  googletest: googleTest([
    'googletest/googletest-death-test-test',
    'googletest/googletest-port-test',
    'googletest/gtest-typed-test_test',
    'googletest/gtest-death-test_ex_catch_test',
    'googletest/sample6_unittest',
    'googlemock/gmock-nice-strict_test',
    'googlemock/gmock_ex_test',
  ]),
  tinyxml2: {
    tools: ['Ninja', 'Make'],
    build: (build) => {
      // Its test writes beside its sources.
      cpSync(debianSource('tinyxml2'), join(build.folder, 'source'), { recursive: true });
      buildWithCMake(join(build.folder, 'source'), ['BUILD_SHARED_LIBS=ON'], [], build);
    },
    check: (folder) => /^Pass \d+, Fail 0$/m.exec(runOk('../xmltest', [], { cwd: join(folder, 'source') }))?.[0] ?? '',
  },
  cjson: {
    tools: ['Ninja', 'Make'],
    // Its own choice of warnings, made errors, suits only the compilers of its day.
    build: (build) =>
      buildWithCMake(debianSource('cjson'), ['ENABLE_CJSON_UTILS=ON', 'ENABLE_CUSTOM_COMPILER_FLAGS=OFF'], [], build),
    check: (folder) => ctest(folder),
  },
  lua: {
    tools: ['Make'],
    build: ({ folder, release, flags, launcher, env }) => {
      cpSync(join(debianSource('lua5.4'), 'src'), folder, { recursive: true });
      const compiler = [...launcher, `clang-${release}`, '-std=gnu99'].join(' ');
      runOk('make', [JOBS, 'linux', `CC=${compiler}`, `MYCFLAGS=${flags} -MD -MP`], {
        cwd: folder,
        env,
        timeout: BUILD_MS,
      });
    },
    check: (folder) => runOk('./lua', [join(__dirname, 'workload.lua')], { cwd: folder }),
  },
};
