/** The plain compiler, ccache and Defuse on the same commands, and the two ways to put Defuse in ccache's place. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { workspaceRoot } from '@defuse/testing';
import { Bench, runsOf } from '../../../tools/differential/ccache';
import { CLANG, Sandbox } from './harness';

const bench = new Bench();
afterAll(() => bench.close());
const page = readFileSync(join(workspaceRoot, 'docs/coming-from-ccache.md'), 'utf8');

test.each(runsOf().map(([each, compiler]) => [each.name, compiler, each]))('%s, with %s', (name, compiler, each) => {
  const { plain, ccache, defuse } = bench.compare(each, compiler);
  expect(plain.steps.map(({ status }) => status)).toEqual([0, 0]);
  expect(defuse.steps).toEqual(plain.steps);
  expect(defuse.isHit).toBe(!each.mustMiss);
  if (ccache.isHit && !defuse.isHit) expect(ccache.steps[1]).not.toEqual(plain.steps[1]);
  const row = page.split('\n').find((line) => line.startsWith(`| ${name} |`));
  expect(row.split('|')[compiler === 'clang' ? 3 : 5].trim()).toBe(defuse.isHit ? 'hit' : 'miss');
});

test.each(['on', 'off'])('a folder of links stands in for the compilers, with the server %s', (DEFUSE_SERVER) => {
  const box = new Sandbox({ 'a.c': 'int main(void) { return 0; }\n' }, { DEFUSE_SERVER, DEFUSE_SPLIT: 'auto' });
  for (const folder of ['links', 'more']) box.defuse(['masquerade', folder]);
  expect(readdirSync(box.path('links'))).toEqual(expect.arrayContaining(['cc', 'gcc', 'g++', CLANG]));
  const env = { PATH: `${box.path('links')}:${box.path('more')}:${box.env.PATH}`, DEFUSE_REPORT: box.path('report') };
  const script = `for cc in cc ${CLANG}; do $cc -c a.c && $cc -c a.c && $cc a.o && ./a.out || exit; done`;
  expect(box.tryExec('sh', ['-c', script], { env })).toMatchObject({ status: 0, stderr: '' });
  box.defuse(['server', 'stop']);
  expect(
    box
      .read('report')
      .toString()
      .match(/"cached":true/g),
  ).toHaveLength(2);
});
