import { removeScratchFolders, scratchFolder } from '@defuse/testing';
import { canMount, inOwnMounts } from '../../../../tools/differential/faults/scenarios';
import { defuse, manyFunctions, start, writeFiles } from '../../../../tools/harness/command';

afterAll(removeScratchFolders);

const DISKS = [
  ['read-only file system', 'ro'],
  ['no space left on device', 'nr_inodes=1'],
];

(canMount() ? describe : describe.skip).each(DISKS)('a folder that cannot be made: %s', (cause, options) => {
  function build(output: string, cache: string) {
    const folder = writeFiles(scratchFolder(), { 'a.c': manyFunctions(3), 'disk/.keep': '' });
    const mounts = inOwnMounts(`mount -t tmpfs -o ${options} none disk; exec "$@"`);
    const command = defuse('build', 'a.c', '-o', output, '--cc', 'clang-19', '--', '-O2');
    return start([...mounts, ...command], folder, { DEFUSE_CACHE_DIR: `${folder}/${cache}` }).ended;
  }

  test("the cache's gives a warning with the cause", async () => {
    const { status, stderr } = await build('a.o', 'disk/new/cache');
    expect(stderr).toMatch(new RegExp(`warning: cannot write to the cache.*${cause}`));
    expect(status).toBe(0);
  });

  test("the output's gives an error with the cause", async () => {
    const { status, stderr } = await build('disk/new/folder/a.o', 'cache');
    expect(stderr).toContain(`cannot write 'disk/new/folder/a.o': ${cause}`);
    expect(status).toBe(1);
  });
});
