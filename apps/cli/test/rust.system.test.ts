/** rustc's IR and bitcode as input. The oracle is clang on the same IR. */
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Sandbox } from './harness';

const CLANG = 'clang-22';
const rustRelease = /^LLVM version: (\d+)/m.exec(spawnSync('rustc', ['-vV'], { encoding: 'utf8' }).stdout ?? '')?.[1];
const hasRust = Number(rustRelease) >= 15 && Number(rustRelease) <= 22;
if (!hasRust) console.warn('The tests of Rust input are skipped: they need a rustc built on LLVM 15 to 22.');

const UNOPTIMISED_IR = ['-O', '-C', 'no-prepopulate-passes'];

function rustProgram(): Sandbox {
  return new Sandbox({ 'program.rs': readFileSync(join(__dirname, 'programs/program.rs'), 'utf8') });
}

function emit(sandbox: Sandbox, kind: string, options: readonly string[]): void {
  const common = ['--edition', '2021', '-C', 'codegen-units=1', '-C', 'prefer-dynamic'];
  sandbox.exec('rustc', ...common, ...options, `--emit=${kind}`, 'program.rs');
}

function printedBy(sandbox: Sandbox, ...inputs: string[]): string {
  const folder = sandbox.exec('rustc', '--print', 'target-libdir').trim();
  const standard = readdirSync(folder).filter((name) => /^libstd-.*\.so$/.test(name));
  return sandbox.output(CLANG, '-w', ...inputs, ...standard.map((name) => join(folder, name)), `-Wl,-rpath,${folder}`);
}

(hasRust ? describe : describe.skip)("rustc's output", () => {
  test('as IR runs as with clang, and an edit rebuilds few functions', () => {
    const sandbox = rustProgram();
    const build = (): { mode: string; functions: number; rebuilt: string[] } => {
      emit(sandbox, 'llvm-ir', UNOPTIMISED_IR);
      return sandbox.build('program.ll', ['-O2', '-fPIC'], { cc: CLANG });
    };
    const first = build();
    expect(first.mode).toBe('functions');
    expect(first.functions).toBeGreaterThan(300);
    const before = printedBy(sandbox, 'program.o');
    expect(before).toBe(printedBy(sandbox, 'program.ll'));
    expect(before).toContain('1 failed, sum 2050\n4 ["inner false", "outer false", "inner true", "outer true"]');

    sandbox.edit('program.rs', '% 977', '% 13');
    // Its callers see the new range of its result.
    const { rebuilt } = build();
    expect(rebuilt).toContainEqual(expect.stringContaining('scramble'));
    expect(rebuilt.length).toBeLessThan(12);
    expect(printedBy(sandbox, 'program.o')).toBe(before.replace('sum 2050', 'sum 325'));
  });

  test.each([
    ['optimised', ['-O'], '-O1'],
    ['with debug information', ['-g'], '-O0'],
  ])('as bitcode, %s, runs as with clang', (_, options, level) => {
    const sandbox = rustProgram();
    emit(sandbox, 'llvm-bc', options);
    const { mode, reason } = sandbox.build('program.bc', [level, '-fPIC'], { cc: CLANG });
    expect(reason ?? mode).toBe('functions');
    expect(printedBy(sandbox, 'program.o')).toBe(printedBy(sandbox, 'program.bc'));
  });
});
