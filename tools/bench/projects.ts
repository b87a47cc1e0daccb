/**
 * The launcher on real projects, with its default settings, beside plain clang and ccache at the same -j.
 * No edit moves a line, so `__LINE__` plays no part.
 * Usage: npm run build && npx tsx tools/bench/projects.ts [templates] [samples] [tests] [lua]
 */
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { defuseCommand, Random, removeScratchFolders, runOk, scratchFolder } from '@defuse/testing';
import { debianSource, GOOGLETEST } from '../differential/projects/sources';
import { printTable, seconds, times } from './support/table';
import { median, timed, type Timed } from './support/timing';

const JOBS = availableParallelism();
const LAUNCHERS = { clang: [], ccache: ['ccache'], defuse: [process.execPath, defuseCommand] };
type Contestant = keyof typeof LAUNCHERS;
type Timings = Record<Contestant, Timed>;

/** Caches distrust a file that was written a moment ago. */
const SETTLING_SECONDS = '2';

/** GoogleTest's six longest test files. Its samples are tiny, so their time goes to parsing its headers. */
const TESTS = [
  'gtest_unittest',
  'gtest_pred_impl_unittest',
  'googletest-printers-test',
  'googletest-death-test-test',
  'googletest-port-test',
  'googletest-param-test-test',
];

const rows: string[][] = [];

function withEmptyCaches(): NodeJS.ProcessEnv {
  return { ...process.env, DEFUSE_CACHE_DIR: scratchFolder(), CCACHE_DIR: scratchFolder() };
}

function forEach(measure: (contestant: Contestant) => Timed): Timings {
  return { clang: measure('clang'), ccache: measure('ccache'), defuse: measure('defuse') };
}

function middle(runs: readonly Timed[]): Timed {
  return { ...runs[0], wall: median(runs.map(({ wall }) => wall)), cpu: median(runs.map(({ cpu }) => cpu)) };
}

function cellOf({ wall, cpu }: Timed): string {
  return `${seconds(wall)} (${seconds(cpu)})`;
}

function addRow(name: string, timings: Timings, result: string, target: string): void {
  rows.push([name, ...Object.values(timings).map(cellOf), result, target]);
}

function addEditRow(name: string, timings: Timings, target: string): void {
  const ratio = Math.min(timings.clang.wall, timings.ccache.wall) / timings.defuse.wall;
  addRow(name, timings, `${times(ratio)} faster`, target);
}

function addColdRow(name: string, timings: Timings, target: string): void {
  addRow(name, timings, `${times(timings.defuse.wall / timings.clang.wall)} clang's time`, target);
}

function edit(path: string, before: string, after: string): void {
  const text = readFileSync(path, 'utf8');
  if (!text.includes(before)) throw new Error(`${path} does not hold ${before}`);
  writeFileSync(path, text.replace(before, after));
}

function repeat(count: number, once: () => Timed): Timed {
  return middle(Array.from({ length: count }, once));
}

function nodeStart(): number {
  return repeat(21, () => timed(process.execPath, ['-e', '0'])).wall;
}

function overNode(wall: number): string {
  const extra = wall - nodeStart();
  return `Node's start ${extra < 0 ? '−' : '+'} ${seconds(Math.abs(extra))}`;
}

/** Each program's best of several runs, taken in turns. They must print the same. */
function addRunTimeRow(cwd: string): void {
  const random = new Random(1);
  const orders = Array.from({ length: 50_000 }, () => ({
    customer: `${random.pick(['Northern', 'Southern', 'eastern'])} ${random.pick(['Mill', 'Farm', 'Yard', 'Dock'])}`,
    prices: Array.from({ length: random.between(1, 9) }, () => random.between(1, 90_000) / 100),
    priority: random.between(0, 99),
  }));
  const [names, input] = [['clang', 'defuse'], JSON.stringify(orders)];
  for (const name of names) runOk('clang++-19', [`${name}.o`, '-o', name], { cwd });
  const rounds = Array.from({ length: 9 }, () => names.map((name) => timed(`./${name}`, [], { cwd, input })));
  const [clang, defuse] = names.map((_, at) => rounds.map((runs) => runs[at]).sort((a, b) => a.wall - b.wall)[0]);
  if (clang.stdout !== defuse.stdout) throw new Error('the programs print different reports');
  const result = `${times(defuse.wall / clang.wall)} clang's time`;
  rows.push(["That program's run time", cellOf(clang), '', cellOf(defuse), result, '']);
}

function templates(): void {
  const [cwd, env] = [scratchFolder(), withEmptyCaches()];
  const source = join(cwd, 'orders.cpp');
  cpSync(join(__dirname, 'projects-templates.cpp'), source);
  const compile = (contestant: Contestant): Timed => {
    const [program, ...args] = [...LAUNCHERS[contestant], 'clang++-19', '-std=c++17', '-O2', '-c', 'orders.cpp'];
    return timed(program, [...args, '-o', `${contestant}.o`], { cwd, env });
  };
  compile('defuse');
  const edits = [
    ['sum > 1000', 'sum > 2500'],
    ['return report + ', 'return "Totals\\n" + report + '],
    ['return 1;', 'return std::cin.eof() ? 1 : 2;'],
    ['{:<24}', '{:<28}'],
    ['left.priority > right', 'left.priority < right'],
  ];
  const ours = edits.map(([before, after]) => (edit(source, before, after), compile('defuse')));
  runOk('sleep', [SETTLING_SECONDS]);
  // The peers compile the whole file after any edit.
  const edited = { clang: compile('clang'), ccache: compile('ccache'), defuse: middle(ours) };
  addEditRow('One function edited in a file heavy in templates (median of 5 edits)', edited, '≥ 2.5 ×');
  const [ccache, defuse] = (['ccache', 'defuse'] as const).map((name) => repeat(21, () => compile(name)));
  addRow('That file, unchanged', { clang: edited.clang, ccache, defuse }, overNode(defuse.wall), '≤ + 30 ms');
  addRunTimeRow(cwd);
}

/** What no back end can save: every compile of a Ninja build, stopped once it has written unoptimised IR. */
function frontEndsAlone(cwd: string, targets: readonly string[]): Timed {
  const commands = runOk('ninja', ['-t', 'commands', ...targets], { cwd }).match(/.* -c .*/g) ?? [];
  const input = commands.map((line) => `${line} -S -emit-llvm -Xclang -disable-llvm-passes -o /dev/null`).join('\0');
  return timed('xargs', ['-0', '-n1', `-P${JOBS}`, 'sh', '-c'], { cwd, input });
}

function googletest(kind: 'samples' | 'tests', targets: readonly string[]): void {
  const [root, env] = [scratchFolder(), withEmptyCaches()];
  const source = join(root, 'source');
  cpSync(GOOGLETEST, source, { recursive: true });
  for (const [name, launcher] of Object.entries(LAUNCHERS)) {
    const settings = [
      'C_COMPILER=clang-19',
      'CXX_COMPILER=clang++-19',
      'CXX_FLAGS=-O2',
      `CXX_COMPILER_LAUNCHER=${launcher.join(';')}`,
    ];
    const definitions = [
      '-DBUILD_GMOCK=OFF',
      `-Dgtest_build_${kind}=ON`,
      ...settings.map((setting) => `-DCMAKE_${setting}`),
    ];
    runOk('cmake', ['-S', source, '-B', join(root, name), '-G', 'Ninja', ...definitions], { env });
  }
  const build = (name: Contestant): Timed => timed('ninja', [`-j${JOBS}`, ...targets], { cwd: join(root, name), env });
  addColdRow(`GoogleTest and its ${kind}, cold`, forEach(build), '≤ 1.1 ×');
  const headers = join(source, 'googletest/include/gtest');
  edit(join(headers, 'gtest-message.h'), 'b ? "true" : "false"', 'b ? "yes" : "no"');
  const edited = forEach(build);
  addEditRow('`Message::operator<<(bool)` edited in a header that every file includes', edited, '≥ 2 ×');
  edit(join(headers, 'gtest-assertion-result.h'), 'message_->c_str() : ""', 'message_->c_str() : "none"');
  addEditRow(
    '`AssertionResult::message()` edited, which every test inlines',
    { ...edited, defuse: build('defuse') },
    '≥ 2 ×',
  );
  const floor = frontEndsAlone(join(root, 'clang'), targets);
  const ceiling = `at best ${times(edited.clang.wall / floor.wall)} faster`;
  rows.push(["Clang's front end alone on those files", cellOf(floor), '', '', ceiling, '']);
}

function lua(): void {
  const cwd = scratchFolder();
  cpSync(join(debianSource('lua5.4'), 'src'), cwd, { recursive: true });
  runOk('sleep', [SETTLING_SECONDS]);
  const sources = readdirSync(cwd).filter((name) => name.endsWith('.c'));
  const cold = (program: string, args: readonly string[]): Timed => {
    for (const source of sources) rmSync(join(cwd, source.replace(/c$/, 'o')), { force: true });
    return timed(program, args, { cwd, env: withEmptyCaches() });
  };
  const launched = forEach((name) =>
    cold('make', [`-j${JOBS}`, 'o', `CC=${[...LAUNCHERS[name], 'clang-19'].join(' ')}`, 'CFLAGS=-O2']),
  );
  const commands = sources.map((file) => ({ directory: cwd, file, arguments: ['clang-19', '-O2', '-c', file] }));
  writeFileSync(join(cwd, 'compile_commands.json'), JSON.stringify(commands));
  const defuse = cold(process.execPath, [defuseCommand, 'build', '-p', 'compile_commands.json']);
  addColdRow(`Lua's ${sources.length} C files, cold, with \`defuse build -p\``, { ...launched, defuse }, '≤ 1.2 ×');
  const extraPerFile = ((launched.defuse.wall - launched.clang.wall) * JOBS) / sources.length;
  addRow('The same through the launcher', launched, `${overNode(extraPerFile)} a file`, '≤ + 40 ms');
}

const chosen = process.argv.slice(2);
const samples = (): void => googletest('samples', []);
const tests = (): void => googletest('tests', TESTS);
for (const [name, measure] of Object.entries({ templates, samples, tests, lua })) {
  if (chosen.length === 0 || chosen.includes(name)) measure();
}
removeScratchFolders();
printTable(
  [`clang 19, \`-O2\`, \`-j${JOBS}\`: wall time (CPU time)`, 'clang', 'ccache', 'Defuse', 'Result', 'Target'],
  rows,
);
