/**
 * What the `defuse` executable holds. Compiling the command's JavaScript would take as long as all else in a cache
 * hit, so its chunks are loaded with the bytecode that was made when they were bundled.
 */
import { existsSync, readFileSync } from 'node:fs';
import { bytecodePath, compileChunk } from './bytecode';

type Chunk = (exports: object, load: (id: string) => unknown, module: object, file: string, folder: string) => void;

function load(id: string): unknown {
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  if (!id.startsWith('./')) return require(id);
  const filename = __dirname + id.slice(1);
  // A plugin that requires the library must get the very chunks that the command has.
  const loaded = require.cache[filename];
  if (loaded) return loaded.exports;
  const module = { id: filename, filename, exports: {}, loaded: true };
  require.cache[filename] = module as NodeJS.Module;
  const bytecode = bytecodePath(__dirname, id);
  const script = compileChunk(filename, existsSync(bytecode) ? readFileSync(bytecode) : undefined);
  (script.runInThisContext() as Chunk)(module.exports, load, module, filename, __dirname);
  return module.exports;
}

load(process.argv[2] === '--lane' ? './lane.js' : './cli.js');
