/** Exactly which queries run, as the world changes and as requests meet. */
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Engine, keyOf, NotCached, plainHint } from '@defuse/graph';
import { removeScratchFolders, scratchFolder } from '@defuse/testing';
import { inScope, MapStore } from './harness';

afterAll(removeScratchFolders);

function world(options = {}) {
  const [folder, store, ran] = [scratchFolder(), new MapStore(), []];
  const newEngine = () => new Engine({ onRun: (name) => ran.push(name), ...options });
  const self = {
    store,
    engine: newEngine(),
    path: (name) => join(folder, name),
    write: (name, text) => writeFileSync(join(folder, name), text),
    restart: () => void (self.engine = newEngine()),
    takeRan: () => ran.splice(0),
    request: (work, rest = {}) => inScope(store, work, { engine: self.engine, ...rest }),
    ask: async (query, rest) => [(await self.request((scope) => scope.ask(query), rest)).value, self.takeRan()],
  };
  return self;
}

const query = (name, run) => ({ name, given: null, run: async (scope) => run(scope) });
const textOf = (path, name = 'text') => query(name, ({ inputs }) => inputs.read(path)?.toString() ?? 'absent');

test('a query runs again only when what it read has changed, in this process or the next', async () => {
  const { ask, write, path, restart } = world();
  const [left, right] = ['left', 'right'].map((name) => textOf(path(name), name));
  const both = query('both', async (scope) => `${(await scope.ask(left)).value} ${(await scope.ask(right)).value}`);
  write('left', 'a');
  expect(await ask(both)).toEqual(['a absent', ['both', 'left', 'right']]);
  write('left', 'a');
  write('unrelated', 'x');
  expect(await ask(both)).toEqual(['a absent', []]);
  write('right', 'b');
  restart();
  expect(await ask(both)).toEqual(['a b', ['both', 'right']]);
  rmSync(path('right'));
  expect(await ask(both)).toEqual(['a absent', []]);
});

test.each([
  ['a folder gains a name', (inputs, path) => [...inputs.namesIn(path('.'))].join(), (w) => w.write('new', '')],
  [
    'a link leads elsewhere',
    (inputs, path) => inputs.realPathOf(path('link')),
    (w) => (rmSync(w.path('link')), symlinkSync('.', w.path('link'))),
  ],
  [
    'a file becomes a folder',
    (inputs, path) => inputs.kindOf(path('file')),
    (w) => (rmSync(w.path('file')), mkdirSync(w.path('file'))),
  ],
])('it runs again when %s', async (_, read, change) => {
  const here = world();
  here.write('file', '');
  symlinkSync('file', here.path('link'));
  const asked = query('read', ({ inputs }) => read(inputs, here.path));
  const [before] = await here.ask(asked);
  expect(await here.ask(asked)).toEqual([before, []]);
  change(here);
  const [after, ran] = await here.ask(asked);
  expect([after === before, ran]).toEqual([false, ['read']]);
});

test('only the variables that it read count, and their values are not stored', async () => {
  const { ask, store } = world();
  const asked = query('length', ({ inputs }) => inputs.variable('SECRET').length);
  expect(await ask(asked, { env: { SECRET: 'hunter2' } })).toEqual([7, ['length']]);
  expect(await ask(asked, { env: { SECRET: 'hunter2', OTHER: '1' } })).toEqual([7, []]);
  expect(await ask(asked, { env: { SECRET: 'x' } })).toEqual([1, ['length']]);
  expect([...store.entries.values()].join()).not.toContain('hunter2');
});

test('what read the clock, saw a file change or failed is not kept', async () => {
  const { ask, write, path, request, takeRan } = world();
  const clock = query('clock', ({ inputs }) => (inputs.markVolatile('clock'), 1));
  const outer = query('outer', async (scope) => (await scope.ask(clock)).value);
  const torn = query(
    'torn',
    ({ inputs }) => ['1', '2'].map((text) => (write('f', text), inputs.hashOf(path('f')))).length,
  );
  const failing = query('failing', () => Promise.reject(new Error('no')));
  for (let round = 0; round < 2; round++) {
    expect(await ask(outer)).toEqual([1, ['outer', 'clock']]);
    write('f', '1');
    expect(await ask(torn)).toEqual([2, ['torn']]);
    await expect(request((scope) => scope.ask(failing))).rejects.toThrow('no');
    expect(takeRan()).toEqual(['failing']);
  }
});

test('a look-up runs nothing, and a cleared store empties the memory too', async () => {
  const { ask, store, takeRan } = world();
  const asked = query('one', () => 1);
  await expect(ask(asked, { isLookUpOnly: true })).rejects.toThrow(NotCached);
  expect(takeRan()).toEqual([]);
  await ask(asked);
  expect(await ask(asked, { isLookUpOnly: true })).toEqual([1, []]);
  store.entries.clear();
  expect(await ask(asked)).toEqual([1, ['one']]);
});

describe('requests at once', () => {
  const later = () => new Promise((settle) => setTimeout(settle, 5));
  const pure = (run) => ({ name: 'pure', key: keyOf('pure'), run });
  const result = { bytes: Buffer.from('code'), ms: 1 };

  test('share a query, unless their worlds differ', async () => {
    const { request, takeRan } = world();
    const asked = query('variable', ({ inputs }) => later().then(() => inputs.variable('N')));
    const answers = await Promise.all(['1', '1', '2'].map((N) => request((scope) => scope.ask(asked), { env: { N } })));
    expect([answers.map(({ value }) => value), takeRan()]).toEqual([
      ['1', '1', '2'],
      ['variable', 'variable'],
    ]);
  });

  test('share a pure query', async () => {
    const { request, takeRan } = world();
    const answers = await Promise.all(
      [1, 2, 3].map(() => request((scope) => scope.compute(pure(() => later().then(() => result))))),
    );
    expect([answers.map(({ ran }) => !!ran), takeRan()]).toEqual([[true, false, false], ['pure']]);
  });

  test('one that waited takes over from one that is cancelled', async () => {
    const { request, takeRan } = world();
    const cancel = new AbortController();
    const endless = pure(
      () => new Promise((_, reject) => (cancel.signal.onabort = () => reject(new Error('cancelled')))),
    );
    const first = request((scope) => scope.compute(endless), { signal: cancel.signal }).catch(({ message }) => message);
    await later();
    const second = request((scope) => scope.compute(pure(async () => result)));
    await later();
    cancel.abort();
    expect([await first, (await second).bytes.toString(), takeRan()]).toEqual(['cancelled', 'code', ['pure', 'pure']]);
  });

  test('nobody waits for one that is suspended', async () => {
    const { request } = world();
    void request((scope) => scope.compute(pure(() => new Promise(() => undefined))), { isSuspended: () => true });
    await later();
    expect((await request((scope) => scope.compute(pure(async () => result)))).ran).toBe(result);
  });
});

test('memory stays within its bound, and what it drops comes back from the store', async () => {
  const { request, engine } = world({ memoryBytes: 10_000 });
  const hints = Array.from({ length: 100 }, (_, index) => plainHint(keyOf(`${index}`), () => 1000));
  await request(async (scope) => hints.forEach((hint, index) => scope.keep(hint, index)));
  expect(await request((scope) => Promise.all(hints.map((hint) => scope.recall(hint))))).toEqual([...hints.keys()]);
  expect(engine.memory.bytes).toBeGreaterThan(5000);
  expect(engine.memory.bytes).toBeLessThanOrEqual(10_000);
});

test('shrinking drops the older entries, but never the most recent', async () => {
  const { request, engine } = world({ memoryBytes: 1e6 });
  const hints = Array.from({ length: 90 }, (_, index) => plainHint(keyOf(`${index}`), () => 999));
  await request(async (scope) => hints.forEach((hint, index) => scope.keep(hint, index)));
  expect([0, 1, 2].map(() => engine.memory.shrink())).toEqual([60_000, 14_000, 0]);
});
