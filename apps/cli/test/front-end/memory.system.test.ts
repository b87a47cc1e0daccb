import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '@defuse/testing';
import { Watcher } from '../../../../tools/edits/builders';

const MODULE_BYTES = 4_000_000;
/** Notes what the watcher still holds as it prints each result. */
const PROBE = `
const { stringify } = JSON;
JSON.stringify = (value, ...rest) => {
  if (value && value.input && 'ms' in value) {
    gc(), gc();
    const { external, heapUsed } = process.memoryUsage();
    require('node:fs').writeFileSync(__dirname + '/held', String(external + heapUsed));
  }
  return stringify(value, ...rest);
};
`;

function sourceAfter(edits: number): string {
  const functions = Array.from(
    { length: 16 },
    (_, at) => `int a_function_with_a_long_name_${at}(int x) { return text[x] + ${at < edits ? 2 : 1}; }\n`,
  );
  return `#include <stddef.h>\nextern const char text[];\nconst char text[] = "${'a'.repeat(MODULE_BYTES)}";\n${functions.join('')}`;
}

test.each([
  ['main.cpp', '-g0'],
  ['main.cpp', '-g'],
  ['main.c', '-g'],
])("in %s with %s, an edited function does not keep its module's text alive", async (source, debug) => {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'probe.js'), PROBE);
  writeFileSync(join(folder, source), sourceAfter(0));
  const watcher = new Watcher({
    folder,
    source,
    compiler: 'clang-19',
    flags: ['-O2', debug],
    variables: {
      DEFUSE_CACHE_DIR: scratchFolder(),
      DEFUSE_SPLIT: 'always',
      NODE_OPTIONS: `--expose-gc -r ${join(folder, 'probe.js')}`,
    },
  });
  const held: number[] = [];
  try {
    await watcher.next();
    for (let edits = 1; edits <= 14; edits++) {
      watcher.save(source, sourceAfter(edits));
      expect((await watcher.next()).result.rebuilt).toHaveLength(1);
      held.push(Number(readFileSync(join(folder, 'held'), 'utf8')));
    }
  } finally {
    await watcher.stop();
  }
  expect(Math.min(...held.slice(-3)) - Math.max(...held.slice(2, 5))).toBeLessThan(2 * MODULE_BYTES);
});
