/** The watcher follows all that a compile read or sought, not only sources and headers. */
import { renameSync, rmSync, symlinkSync } from 'node:fs';
import { CLANG, Sandbox, until } from './harness';

const MAIN = 'int printf(const char *, ...);\nint main(void) { printf("%d", N); }\n';

async function untilItPrints(box, watcher, expected) {
  do await watcher.next(({ ok }) => ok);
  while (box.output(CLANG, 'a.o') !== expected);
}

const watch = (box, flags) => box.start(['watch', 'a.c', '-o', 'a.o', '--cc', CLANG, '--json', '--', '-O2', ...flags]);
const relink = (box, target) => (
  rmSync(box.path('current'), { force: true }),
  symlinkSync(target, box.path('current'))
);

test.each([
  ['a response file', ['@flags'], (box, n) => box.write({ flags: `-DN=${n}` })],
  ['a nested configuration file', ['--config=./outer'], (box, n) => box.write({ outer: '@inner', inner: `-DN=${n}` })],
  ['a link to a folder', ['-include', 'current/n.h'], (box, n) => relink(box, `${n}`)],
  ['a file of `.incbin`', ['-include', 'blob.h'], (box, n) => box.write({ blob: Buffer.from([n]) })],
])('%s', async (_, flags, set) => {
  const blob = '__asm__(".data\\nbyte: .incbin \\"blob\\"\\n.text"); extern char byte;\n#define N byte';
  const box = new Sandbox({ 'a.c': MAIN, '1/n.h': '#define N 1', '2/n.h': '#define N 2', 'blob.h': blob });
  set(box, 1);
  const watcher = watch(box, flags);
  await untilItPrints(box, watcher, '1');
  set(box, 2);
  await untilItPrints(box, watcher, '2');
  expect(watcher.stderr).toBe('');
});

test('a header that appears while the compiler runs', async () => {
  const box = new Sandbox({
    'a.c': `#include <n.h>\n#include "gate"\n${MAIN}`,
    'two/n.h': '#define N 1',
    'one/other.h': '',
  });
  box.exec('mkfifo', 'gate');
  box.exec('sh', '-c', '(exec 3>gate; echo "#define N 2" > one/n.h; rm gate; : > gate) > /dev/null 2>&1 &');
  const watcher = watch(box, ['-Ione', '-Itwo', '-fstack-usage']);
  await untilItPrints(box, watcher, '2');
  expect(watcher.stderr).toBe('');
});

test('sources that arrive after a configuration that matched none', async () => {
  const config = (folder) => ({ 'defuse.config.json': JSON.stringify({ cc: CLANG, files: [`${folder}/*.c`] }) });
  const box = new Sandbox({ ...config('old'), 'old/a.c': 'int a;' });
  const watcher = box.start(['watch', '--json']);
  await watcher.next();
  box.write(config('new'));
  await until(() => watcher.stderr.includes('no file to build'), 'the complaint');
  renameSync(box.path('old'), box.path('new'));
  expect(await watcher.next(({ ok }) => ok)).toMatchObject({ input: 'new/a.c' });
});
