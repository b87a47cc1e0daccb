import {
  cpSync,
  existsSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  rmSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { openLocalStore } from '@defuse/store';
import { Random, removeScratchFolders, scratchFolder } from '@defuse/testing';
import { entryOf, keyOf, noise } from './entries';

afterAll(removeScratchFolders);
afterEach(() => jest.useRealTimers());

const open = (directory: string, cap?: string, warn?: (message: string) => void) =>
  openLocalStore({ DEFUSE_CACHE_DIR: directory, DEFUSE_MAX_SIZE: cap }, warn);
const packsIn = (directory: string) =>
  readdirSync(directory, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.pack'))
    .map((name) => join(directory, name));
const indexOf = (directory: string) => join(directory, 'store-v2/index');
const results = (prefix: string, count: number, kind = 'generate') =>
  Array.from({ length: count }, (_, index) => ({ ...entryOf(`${prefix}${index}`, `code of ${prefix}${index}`), kind }));

type Entries = ReturnType<typeof results>;
const keysOf = (entries: Entries) => entries.map(({ key }) => key);

/** Returns the new pack. */
async function build(directory: string, entries: Entries, cap?: string): Promise<string> {
  const before = packsIn(directory);
  const store = open(directory, cap);
  await store.put(entries);
  store.settle();
  return packsIn(directory).find((path) => !before.includes(path));
}

/** How many come back. None may come back wrong. */
async function found(directory: string, entries: Entries, store = open(directory)): Promise<number> {
  const values = await store.get(keysOf(entries));
  expect(values.filter((value, index) => value && !value.equals(entries[index].value))).toEqual([]);
  return values.filter(Boolean).length;
}

test("a build's entries make one small file, and come back from a copy of the folder", async () => {
  const random = new Random(1);
  const common = noise(random, 40_000);
  const entries = [
    ...results('f', 3000),
    ...results('g', 40, 'simplify').map((entry) => ({ ...entry, value: Buffer.concat([common, entry.value]) })),
    { key: keyOf('empty'), value: Buffer.alloc(0), kind: 'inline' },
  ];
  const [first, second] = [scratchFolder(), scratchFolder()];
  await build(first, entries);
  cpSync(first, second, { recursive: true });
  expect(await found(second, entries)).toBe(entries.length);
  expect(await found(second, results('absent', 100))).toBe(0);
  expect(packsIn(second)).toHaveLength(1);
  expect(open(second).statistics().entries).toBe(entries.length);
  expect(open(second).statistics().bytes).toBeLessThan(300_000);
});

test('a store sees its own entries at once, and others see them before any entry that follows, or in seconds', async () => {
  jest.useFakeTimers();
  const directory = scratchFolder();
  const [writer, reader] = [open(directory), open(directory)];
  const [first, second] = [results('f', 2), results('g', 2)];
  await writer.put(first);
  expect([await found(directory, first, writer), writer.retain(keysOf(first))]).toEqual([2, []]);
  expect(await found(directory, first, reader)).toBe(0);
  await writer.put([entryOf('head', 'names f0 and f1'), ...second]);
  expect(await found(directory, [...first, ...second], reader)).toBe(2);
  jest.advanceTimersByTime(2000);
  expect(await found(directory, second, reader)).toBe(2);
});

test('more entries than one pack can count', async () => {
  const directory = scratchFolder();
  const entries = results('f', 0x10001);
  await build(directory, entries);
  expect([await found(directory, entries), open(directory).statistics().entries]).toEqual([0x10001, 0x10001]);
}, 120_000);

test('every flipped byte and every truncation of a pack costs one block or the pack, and the next write heals', async () => {
  const original = scratchFolder();
  const entries = [...results('f', 2), ...results('g', 1, 'simplify')];
  const name = (await build(original, entries)).slice(original.length);
  const [intact, index] = [readFileSync(original + name), readFileSync(indexOf(original))];
  const survivors = new Set<number>();
  for (let offset = 0; offset < intact.length; offset++) {
    const flipped = Buffer.from(intact);
    flipped[offset] ^= 1 << (offset % 8);
    for (const damaged of [flipped, intact.subarray(0, offset)]) {
      writeFileSync(original + name, damaged);
      writeFileSync(indexOf(original), index);
      const store = open(original);
      const count = await found(original, entries, store);
      survivors.add(count);
      expect(existsSync(original + name)).toBe(false);
      store.settle();
      expect(await found(original, entries)).toBe(count);
    }
  }
  expect([...survivors].sort()).toEqual([0, 1, 2]);
  expect(open(original).statistics().counters.get('cache:damaged-entries')).toBe(2 * intact.length);
  await build(original, entries);
  expect(await found(original, entries)).toBe(3);
}, 120_000);

const folderAt = (path: string) => (rmSync(path), mkdirSync(path));

test.each<[string, (files: { index: string; pack: string; other: string }) => void]>([
  ['a deleted index', ({ index }) => rmSync(index)],
  ['a truncated index', ({ index }) => truncateSync(index, 7)],
  ['an index of noise', ({ index }) => writeFileSync(index, noise(new Random(2), 100_000))],
  ["a folder in the index's place", ({ index }) => folderAt(index)],
  ['a deleted pack', ({ pack }) => rmSync(pack)],
  ["another pack's bytes", ({ pack, other }) => cpSync(other, pack)],
  ["a folder in a pack's place", ({ pack }) => folderAt(pack)],
])('%s gives misses that the next write heals', async (_name, damage) => {
  const directory = scratchFolder();
  const entries = results('f', 200);
  const [pack, other] = [await build(directory, entries), await build(directory, results('g', 200))];
  damage({ index: indexOf(directory), pack, other });
  expect(await found(directory, entries)).toBe(0);
  await build(directory, entries);
  expect(await found(directory, entries)).toBe(200);
});

test('a key that is written again and again keeps one slot', async () => {
  const directory = scratchFolder();
  for (let round = 0; round < 40; round++) await build(directory, results('f', 1));
  expect(statSync(indexOf(directory)).size).toBeLessThanOrEqual(16 * 1024);
});

test('the cap evicts the packs that were neither read nor kept, and the index shrinks with them', async () => {
  const directory = scratchFolder();
  const builds = [results('read', 5), results('kept', 5), results('unused', 5000), results('new', 5)];
  for (const [age, entries] of builds.slice(0, 3).entries()) utimesSync(await build(directory, entries), age, age);
  const leftover = `${packsIn(directory)[0]}.1-x.tmp`;
  for (const path of [leftover, `${indexOf(directory)}.1-x.tmp`]) writeFileSync(path, 'half');
  for (const path of [leftover, `${indexOf(directory)}.1-x.tmp`]) utimesSync(path, 9, 9);
  await open(directory).get([builds[0][0].key]);
  expect(open(directory).retain([builds[1][0].key, keyOf('absent')])).toEqual([keyOf('absent')]);
  await build(directory, builds[3], '40KiB');
  expect(await Promise.all(builds.map((entries) => found(directory, entries)))).toEqual([5, 5, 0, 5]);
  expect(statSync(indexOf(directory)).size).toBeLessThanOrEqual(16 * 1024);
  expect(readdirSync(directory, { recursive: true }).filter((name) => name.includes('.tmp'))).toEqual([]);
});

test('a store that has a pack open notices that the cache was cleared, and that it was filled again', async () => {
  const directory = scratchFolder();
  const entries = results('f', 3);
  await build(directory, entries);
  const store = open(directory);
  expect(await found(directory, entries, store)).toBe(3);
  expect(open(directory).prune({ maxBytes: 0, shrinkTo: 0 }).removed).toEqual({ entries: 3, bytes: 4096 });
  expect(existsSync(indexOf(directory))).toBe(false);
  expect(store.retain(keysOf(entries))).toEqual(keysOf(entries));
  await build(directory, entries);
  expect(await found(directory, entries, store)).toBe(3);
});

test('a pack that cannot be written costs one warning', async () => {
  const file = join(scratchFolder(), 'file');
  writeFileSync(file, '');
  const warnings: string[] = [];
  const store = open(join(file, 'cache'), undefined, (message) => warnings.push(message));
  for (const prefix of ['f', 'g']) {
    await store.put(results(prefix, 2));
    store.settle();
  }
  expect(warnings).toEqual([expect.stringMatching(/cannot write to the cache in .*ENOTDIR/)]);
  expect(readdirSync(dirname(file))).toEqual(['file']);
});

test("the release's entries count towards the size, and are pruned beside packs", async () => {
  const directory = scratchFolder();
  cpSync(join(__dirname, 'fixtures/version-0.1.0/cache'), directory, { recursive: true });
  const released = readdirSync(directory, { recursive: true, encoding: 'utf8' }).filter((name) => /\w{64}$/.test(name));
  for (const name of released) utimesSync(join(directory, name), 1, 1);
  const { entries, bytes } = open(directory).statistics();
  expect([entries, bytes >= 4096 * released.length]).toEqual([released.length, true]);
  await build(directory, results('f', 3));
  expect(open(directory).prune({ maxBytes: Infinity, shrinkTo: Infinity, unusedSince: 2000 })).toEqual({
    removed: { entries, bytes },
    kept: { entries: 3, bytes: 4096 },
  });
  expect(await found(directory, results('f', 3))).toBe(3);
});
