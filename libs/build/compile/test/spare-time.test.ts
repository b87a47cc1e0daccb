import { setTimeout as sleep } from 'node:timers/promises';
import { SpareTime } from '@defuse/compile';

function duringCompile() {
  const [spareTime, closing, log] = [new SpareTime(), new AbortController(), [] as string[]];
  let end = () => {};
  void spareTime.during(() => new Promise<void>((resolve) => (end = resolve)));
  const work = (name: string) => async () => {
    log.push(`${name} starts`);
    await sleep(60);
    log.push(`${name} ends`);
  };
  const ask = (key: string, name = key) => spareTime.spend(key, work(name), closing.signal);
  return { log, closing, ask, end };
}

test('work waits for the compile, and only the newest is done, one after another', async () => {
  const { log, ask, end } = duringCompile();
  const asked = ['a', 'b', 'c', 'd'].map((key) => ask(key));
  await sleep(150);
  expect(log).toEqual([]);
  end();
  await Promise.all(asked);
  expect(log).toEqual(['d starts', 'd ends', 'c starts', 'c ends']);
});

test('work that is asked for again needs no pause, and is done once', async () => {
  const { log, ask } = duringCompile();
  await Promise.all([ask('a', 'first'), ask('a', 'second')]);
  expect(log).toEqual(['second starts', 'second ends']);
});

test('closing drops what waits', async () => {
  const { log, closing, ask } = duringCompile();
  const asked = ask('a');
  closing.abort();
  await asked;
  expect(log).toEqual([]);
});
