import { removeScratchFolders, scratchFolder } from '@defuse/testing';
import { defuse, start, writeFiles } from '../../../tools/harness/command';

afterAll(removeScratchFolders);

/** Its warnings fill a pipe several times. */
const NOISY = `int missing(void);\nint main(void) {\n${Array.from({ length: 4000 }, (_, index) => `int unused${index};\n`).join('')}return missing();\n}\n`;

/** Both streams go into one pipe, whose reader stops after the first byte and then takes small bites. */
async function throughSlowPipe(command: readonly string[]): Promise<string> {
  const cwd = writeFiles(scratchFolder(), { 'a.c': NOISY });
  const script = '"$@" 2>&1 | (dd bs=1 count=1 status=none; sleep 1; dd bs=512 status=none)';
  return (await start(['sh', '-c', script, 'sh', ...command], cwd, { DEFUSE_CACHE_DIR: `${cwd}/cache` }).ended).stdout;
}

let warnings: string;
beforeAll(async () => {
  warnings = await throughSlowPipe(['clang-19', '-Wall', '-O2', '-c', 'a.c']);
  expect(warnings.length).toBeGreaterThan(300_000);
});

test('the result line follows the whole of the diagnostics', async () => {
  const output = await throughSlowPipe(
    defuse('build', 'a.c', '-o', 'a.o', '--cc', 'clang-19', '--json', '--', '-Wall', '-O2'),
  );
  expect(output.indexOf('{"input":')).toBe(warnings.length);
  expect(JSON.parse(output.slice(warnings.length))).toMatchObject({ ok: true });
});

test("the linker's errors follow the whole of the diagnostics", async () => {
  const output = await throughSlowPipe(defuse('clang-19', '-Wall', '-O2', 'a.c'));
  expect(output.startsWith(warnings)).toBe(true);
  expect(output.slice(warnings.length)).toMatch(/undefined .*missing/);
});
