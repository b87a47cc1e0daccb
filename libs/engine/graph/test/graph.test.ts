import { Graph } from '../src';
import { inScope, MapStore } from './harness';

/** Two stages in a row: `trim` makes a text of a text, and `count` depends only on the trimmed one. */
function build(store, records, texts) {
  return inScope(store, (scope) => evaluateAll(new Graph(scope, { records }), texts));
}

async function evaluateAll(graph, texts) {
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
  return { graph, ran, results };
}

test('an unchanged result stops the rebuild, and each rebuild has its reason', async () => {
  const store = new MapStore();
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
  const store = new MapStore();
  const texts = Object.fromEntries(Array.from({ length: 500 }, (_, number) => [`f${number}`, `text ${number}`]));
  await build(store, [], texts);
  store.requests = 0;
  expect((await build(store, [], texts)).ran).toEqual([]);
  expect(store.requests).toBe(2);
});

test('a result that the store has lost is made again when it is needed', async () => {
  const store = new MapStore();
  const { graph } = await build(store, [], { f: 'abc' });
  store.entries.clear();
  expect(await build(store, graph.records, { f: 'abc' })).toMatchObject({ ran: ['count f'], results: ['3'] });
});
