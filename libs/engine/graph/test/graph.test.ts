import { Graph } from '../src';

class MemoryStore {
  entries = new Map();
  requests = 0;

  async get(keys) {
    this.requests++;
    return keys.map((key) => this.entries.get(key));
  }

  async put(entries) {
    for (const { key, value } of entries) this.entries.set(key, Buffer.from(value));
  }
}

/** Two stages in a row: `trim` makes a text of a text, and `count` depends only on the trimmed one. */
async function build(store, previous, texts) {
  const graph = new Graph(store, previous);
  const ran = [];
  const evaluate = (stage, subject, given, result) =>
    graph.evaluate({
      stage,
      subject,
      inputs: `body\t${subject}\t${given}\n`,
      summarise: (bytes) => bytes.toString(),
      run: async () => (ran.push(`${stage} ${subject}`), { bytes: Buffer.from(result), ms: 1, worker: 'test' }),
    });
  const results = await Promise.all(
    Object.entries(texts).map(async ([subject, text]) => {
      const { summary } = await evaluate('trim', subject, text, text.trim());
      return (await (await evaluate('count', subject, summary, `${summary.length}`)).bytes()).toString();
    }),
  );
  await graph.flush();
  return { graph, ran, results };
}

test('an unchanged result stops the rebuild, and each rebuild has its reason', async () => {
  const store = new MemoryStore();
  const first = await build(store, [], { f: 'a', g: 'b', h: 'c' });
  expect(first.ran).toHaveLength(6);
  const { graph, ran, results } = await build(store, first.graph.records, { f: 'a ', g: 'bb', h: 'c' });
  expect(ran.sort()).toEqual(['count g', 'trim f', 'trim g']);
  expect(results).toEqual(['1', '2', '1']);
  expect(graph.rebuilds.find(({ subject }) => subject === 'f')).toMatchObject({
    cutoff: true,
    changes: [{ role: 'body', name: 'f', change: 'changed' }],
  });
});

test('without records the store answers, in one request for each level', async () => {
  const store = new MemoryStore();
  const texts = Object.fromEntries(Array.from({ length: 500 }, (_, number) => [`f${number}`, `text ${number}`]));
  await build(store, [], texts);
  store.requests = 0;
  expect((await build(store, [], texts)).ran).toEqual([]);
  expect(store.requests).toBe(2);
});

test('a result that the store has lost is made again when it is needed', async () => {
  const store = new MemoryStore();
  const { graph } = await build(store, [], { f: 'abc' });
  store.entries.clear();
  expect(await build(store, graph.records, { f: 'abc' })).toMatchObject({ ran: ['count f'], results: ['3'] });
});
