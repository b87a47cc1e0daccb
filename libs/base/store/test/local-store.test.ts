import { createHash } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, readFileSync, readdirSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { memoryStore, openLocalStore, openStore, parseSize } from '@defuse/store';
import { Random, removeScratchFolders, scratchFolder } from '@defuse/testing';
import { entryOf, keyOf, noise } from './entries';

afterAll(removeScratchFolders);

const pathOf = (directory: string, key: string) => join(directory, 'store-v2', key[0], key);
const open = (directory: string, cap?: string, warn?: (message: string) => void) =>
  openStore({ DEFUSE_CACHE_DIR: directory, DEFUSE_MAX_SIZE: cap }, warn);
const statistics = (directory: string) => openLocalStore({ DEFUSE_CACHE_DIR: directory }).statistics();

test('values of every size come back from a copy of the folder', async () => {
  const random = new Random(1);
  const entries = [0, 1, 4055, 4056, 20_000, 65_495, 65_536, 300_000].flatMap((size) => [
    { key: keyOf(`noise ${size}`), value: noise(random, size) },
    { key: keyOf(`text ${size}`), value: Buffer.alloc(size, 'define i32 @f()') },
  ]);
  const [first, second] = [scratchFolder(), scratchFolder()];
  await open(first).put(entries);
  cpSync(first, second, { recursive: true });
  const values = await open(second).get([keyOf('absent'), '../../size', ...entries.map(({ key }) => key)]);
  expect(values.map((value) => value?.toString('hex'))).toEqual([
    undefined,
    undefined,
    ...entries.map(({ value }) => value.toString('hex')),
  ]);
  expect(readFileSync(pathOf(first, keyOf('text 300000'))).length).toBeLessThan(10_000);
});

test.each([
  ['on disk', () => open(scratchFolder())],
  ['in memory', memoryStore],
])('a later value replaces an earlier one %s', async (_name, make) => {
  const store = make();
  await store.put([entryOf('record', 'old')]);
  await (await store.session(['a.c'])).put([entryOf('record', 'new')]);
  expect(String(await store.local.get([keyOf('record')]))).toBe('new');
});

test.each([30, 5000])('every flipped byte and every truncation of a %i-byte value is a miss', async (size) => {
  const directory = scratchFolder();
  const store = open(directory);
  const entry = entryOf('f', 'x'.repeat(size));
  await store.put([entry]);
  const path = pathOf(directory, entry.key);
  const intact = readFileSync(path);
  for (let offset = 0; offset < intact.length; offset++) {
    const flipped = Buffer.from(intact);
    flipped[offset] ^= 1 << (offset % 8);
    for (const damaged of [flipped, intact.subarray(0, offset)]) {
      writeFileSync(path, damaged);
      expect(await store.get([entry.key])).toEqual([undefined]);
      expect(existsSync(path)).toBe(false);
    }
  }
  await store.close();
  expect(statistics(directory).counters.get('cache:damaged-entries')).toBe(2 * intact.length);
});

test("another key's file, or a folder in an entry's place, is a miss that the next write heals", async () => {
  const directory = scratchFolder();
  const store = open(directory);
  const [a, b, c] = ['a', 'b', 'c'].map((name) => entryOf(name, name));
  await store.put([a]);
  cpSync(pathOf(directory, a.key), pathOf(directory, b.key));
  mkdirSync(pathOf(directory, c.key), { recursive: true });
  expect(await store.get([b.key, c.key])).toEqual([undefined, undefined]);
  await store.put([b, c]);
  expect(String(await store.get([b.key, c.key]))).toBe('b,c');
});

test('the cap evicts what was neither read nor kept', async () => {
  const directory = scratchFolder();
  const entries = Array.from({ length: 11 }, (_, index) => entryOf(`entry ${index}`, 'one block'));
  const keys = entries.map(({ key }) => key);
  const store = open(directory, '40KiB');
  await store.put(entries.slice(0, 10));
  await store.close();
  expect(statistics(directory).entries).toBe(10);
  keys.slice(0, 10).forEach((key, index) => utimesSync(pathOf(directory, key), 1000 + index, 1000 + index));

  const session = await open(directory, '40KiB').session([]);
  await session.get([keys[0]]);
  store.retain([keys[2]]);
  await session.put([entries[10]]);
  await session.finish();
  const evicted = (await store.get(keys)).flatMap((value, index) => (value ? [] : [index]));
  expect(evicted).toEqual([1, 3, 4]);
});

test("a lost size record and a killed writer's leftovers heal, and other files stay", async () => {
  const directory = scratchFolder();
  await open(directory).put(Array.from({ length: 20 }, (_, index) => entryOf(`entry ${index}`, 'x')));
  const leftover = `${pathOf(directory, keyOf('entry 0'))}.1-x.tmp`;
  writeFileSync(leftover, 'half');
  utimesSync(leftover, 1, 1);
  writeFileSync(join(directory, 'store-v2/size'), '\0\0\0');
  writeFileSync(join(directory, 'store-v2/pruning'), '');
  writeFileSync(join(directory, 'notes.txt'), 'mine');
  const store = open(directory, '40KiB');
  await store.put([entryOf('last', 'x')]);
  await store.close();
  expect(statistics(directory).entries).toBe(8);
  expect(existsSync(leftover)).toBe(false);
  expect(readdirSync(directory).sort()).toEqual(['notes.txt', 'store-v2']);
});

test('a folder that cannot be written costs one warning', async () => {
  const file = join(scratchFolder(), 'file');
  writeFileSync(file, '');
  const warnings: string[] = [];
  const store = open(join(file, 'cache'), undefined, (message) => warnings.push(message));
  await store.put([entryOf('a', 'a')]);
  await store.put([entryOf('b', 'b')]);
  expect(await store.get([keyOf('a')])).toEqual([undefined]);
  await store.close();
  expect(warnings).toEqual([expect.stringMatching(/cannot write to the cache in .*ENOTDIR/)]);
});

test('counters add up over thousands of builds in a file that stays small', async () => {
  const directory = scratchFolder();
  const reason = 'whole-file:a reason that is long enough to fill the file';
  for (let build = 0; build < 2000; build++) {
    const store = open(directory);
    store.count(reason);
    store.count('functions:reused', 3);
    await store.close();
  }
  expect(Object.fromEntries(statistics(directory).counters)).toEqual({ [reason]: 2000, 'functions:reused': 6000 });
  expect(readFileSync(join(directory, 'store-v2/counters')).length).toBeLessThan(70_000);
});

test('a folder written in format 1 opens', async () => {
  const directory = scratchFolder();
  cpSync(join(__dirname, 'fixtures/format-1'), directory, { recursive: true });
  const values = await open(directory).get(['empty', 'stored', 'deflated'].map(keyOf));
  const digest = (value: Buffer | string) => createHash('sha256').update(value).digest('hex');
  expect(values.map((value) => value && digest(value))).toEqual(
    ['', 'ret void', 'ret void\n'.repeat(1000)].map(digest),
  );
  expect(statistics(directory)).toEqual({ entries: 3, bytes: 3 * 4096, counters: new Map([['hit', 2]]) });
});

test('settings', () => {
  const sizes = ['12', '1k', '1.5 MB', '2GiB'].map((text) => parseSize(text, 'size'));
  expect(sizes).toEqual([12, 1000, 1.5e6, 2 ** 31]);
  expect(() => openStore({ DEFUSE_MAX_SIZE: 'lots' })).toThrow("DEFUSE_MAX_SIZE: 'lots' is not a size");
  expect(openStore({ XDG_CACHE_HOME: '/x' }).directory).toBe('/x/defuse');
  expect(openStore({ XDG_CACHE_HOME: 'relative', HOME: '/h' }).directory).toBe('/h/.cache/defuse');
});
