/** The local store beside LMDB: what a fresh process pays to start, write and read, and what a truncated file does. */
import { readdirSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { removeScratchFolders, run, runOk, scratchFolder, workspaceRoot } from '@defuse/testing';
import { printTable } from './support/table';
import { median } from './support/timing';

const folder = scratchFolder();
runOk('npm', ['install', '--prefix', folder, '--ignore-scripts', '--no-audit', '--no-fund', 'lmdb@3.5.9']);
buildSync({
  entryPoints: [join(workspaceRoot, 'libs/base/store/src/index.ts')],
  outfile: join(folder, 'store.js'),
  bundle: true,
  platform: 'node',
  external: ['ioredis'],
});

/** Each defines `put(entries)`, `get(keys)` and `close()`. LMDB runs bare, with no checksum or compression. */
const stores = {
  Defuse: `const store = require('./store.js').openStore({ DEFUSE_CACHE_DIR: directory });
    const { get, close } = store, put = (entries) => store.put(entries.map((entry) => ({ ...entry, kind: 'result' })));`,
  LMDB: `const store = require('lmdb').open({ path: directory, encoding: 'binary' });
    const put = (entries) => store.transactionSync(() => entries.forEach(({ key, value }) => store.put(key, value)));
    const get = (keys) => keys.map((key) => store.get(key)), close = () => store.close();`,
};

const workloads = { small: [5000, 2000], medium: [1000, 16_000], large: [2, 5_000_000] };
type Workload = keyof typeof workloads;

/** The values are slices of a large source file, so they compress as text does. */
function script(store: string, directory: string, action: 'put' | 'get', workload: Workload): string {
  const [count, size] = workloads[workload];
  return `const directory = ${JSON.stringify(directory)};
    const text = require('fs').readFileSync(${JSON.stringify(require.resolve('typescript'))});
    const keys = Array.from({ length: ${count} }, (_, i) => require('crypto').hash('sha256', '${workload}' + i));
    const entries = keys.map((key, i) => ({ key, value: text.subarray(i * 800, i * 800 + ${size}) }));
    const started = performance.now();
    ${store}
    const opened = performance.now();
    (async () => {
      const values = await ${action === 'put' ? 'put(entries)' : 'get(keys)'};
      await close();
      console.log(JSON.stringify([opened - started, performance.now() - opened, ${action === 'get'} && values.filter(Boolean).length]));
    })();`;
}

const filesUnder = (directory: string) =>
  readdirSync(directory, { recursive: true, encoding: 'utf8' })
    .map((name) => join(directory, name))
    .filter((path) => statSync(path).isFile());

function measure(store: string): Map<string, string> {
  const samples = new Map<string, number[]>();
  const add = (name: string, value: number) => samples.set(name, [...(samples.get(name) ?? []), value]);
  let directory = '';
  for (let round = 0; round < 5; round++) {
    directory = scratchFolder();
    for (const [workload, [count, size]] of Object.entries(workloads)) {
      for (const action of ['put', 'get'] as const) {
        const code = script(store, directory, action, workload as Workload);
        const [open, work, found] = JSON.parse(runOk(process.execPath, ['-e', code], { cwd: folder }));
        if (action === 'get' && found !== count) throw new Error(`only ${found} of ${count} values came back`);
        add('load and open (ms)', open);
        add(`${action === 'put' ? 'write' : 'read'} ${count} × ${size / 1000} kB (ms)`, work);
      }
    }
    add('size on disk (MB)', filesUnder(directory).reduce((sum, path) => sum + statSync(path).blocks * 512, 0) / 1e6);
  }
  for (const path of filesUnder(directory)) truncateSync(path, statSync(path).size >> 1);
  const { status } = run(process.execPath, ['-e', script(store, directory, 'get', 'large')], { cwd: folder });
  const results = new Map([...samples].map(([name, values]) => [name, median(values).toFixed(0)]));
  return results.set(
    'reading after truncation',
    status === 0 ? 'misses' : status === null ? 'killed by a signal' : 'throws',
  );
}

const [ours, theirs] = Object.values(stores).map(measure);
printTable(
  ['Median of 5 fresh processes', 'Defuse', 'LMDB, with no checksum or compression'],
  [...ours].map(([name, value]) => [name, value, theirs.get(name) ?? '']),
);
removeScratchFolders();
