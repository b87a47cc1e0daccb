/** What the bundler and the executable must agree on for V8 to take a chunk's bytecode. */
import { readFileSync } from 'node:fs';
import { Script } from 'node:vm';

/** Bytecode serves one release of Node. Any other compiles the source. */
export function bytecodePath(folder: string, chunk: string): string {
  return `${folder}/bytecode/${process.version}-${process.arch}/${chunk}.bin`;
}

/** V8 passes over bytecode that was made for another source length or other flags. */
export function compileChunk(filename: string, cachedData?: Buffer): Script {
  const source = readFileSync(filename, 'utf8');
  return new Script(`(function (exports, require, module, __filename, __dirname) {${source}\n})`, {
    filename,
    cachedData,
  });
}
