import { join } from 'node:path';
import { removeScratchFolders, runOk, scratchFolder } from '@defuse/testing';
import { compareEdits } from '../../../../tools/differential/edits';
import { ObjectComparer } from '../../../../tools/differential/edits/objects';
import { Launcher, Watcher } from '../../../../tools/edits/builders';

afterAll(removeScratchFolders);

test.each([
  ['generated-c', 1, Watcher, /^short/],
  ['generated-c++', 701, Launcher, /^short/],
])(
  "random edits to a %s project give a clean build's bytes, and what clang gives",
  async (input, seed, builder, way) => {
    const { edits, ways, failures } = await compareEdits(seed, 7, { input, builder });
    expect(failures).toEqual([]);
    expect(edits).toBe(7);
    expect(Object.keys(ways)).toContainEqual(expect.stringMatching(way));
  },
);

test.each([
  ['int main', '__attribute__((visibility("hidden"))) int main', /^the symbol main/],
  ['struct', '\nstruct', /^the (?:structure_type|member|subprogram) .* is line/],
  ['return', ' return', /^the row for/],
  ['{1}', '{2}', /^the program says/],
])('the fuzzer tells %j from %j', (before, after, difference) => {
  const source = 'struct one { int a; };\nint main(void) { struct one x = {1}; return x.a; }\n';
  const [ours, theirs] = [source.replace(before, after), source].map((input) => {
    const object = join(scratchFolder(), 'main.o');
    runOk('clang-19', ['-g', '-c', '-x', 'c', '-', '-o', object], { input });
    return object;
  });
  const comparer = new ObjectComparer({ isOptimised: false, hasDebugInfo: true, libraries: [] });
  expect(comparer.compare(ours, theirs)).toMatch(difference);
});
