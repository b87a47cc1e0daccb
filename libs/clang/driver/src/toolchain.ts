/** Finds the libLLVM that belongs to a clang, and an identity for the two that is the same on every machine. */
import { createHash } from 'node:crypto';
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { keyOf, type Scope } from '@defuse/graph';
import type { Inputs } from '@defuse/inputs';
import { findExecutables, runProgram, type Environment } from '@defuse/sys';
import { findCompiler } from './find-compiler';

export interface Toolchain {
  /** The program that runs `-cc1`. */
  readonly program: string;
  readonly version: string;
  readonly major: number;
  readonly identity: string;
  /** Undefined where clang comes without a shared libLLVM. */
  readonly library?: string;
  /** The `LD_LIBRARY_PATH` under which that loads. */
  readonly libraryPath?: string;
}

/** The note's header, for a name of 4 bytes and a build id of 8, 16 or 20. */
const BUILD_ID = /\x04\0\0\0([\x08\x10\x14])\0\0\0\x03\0\0\0GNU\0([^]{20})/; // eslint-disable-line no-control-regex

/** The linker's hash of the file, where it left one. Hashing a libLLVM ourselves takes a tenth of a second. */
export function identityOfProgram(path: string): string {
  const file = openSync(path, 'r');
  try {
    const chunk = Buffer.alloc(1 << 20);
    const match = BUILD_ID.exec(chunk.toString('latin1', 0, readSync(file, chunk, 0, 4096, 0)));
    if (match)
      return `${fstatSync(file).size} ${Buffer.from(match[2], 'latin1').toString('hex', 0, match[1].charCodeAt(0))}`;
    const content = createHash('sha256');
    for (let read; (read = readSync(file, chunk)) > 0;) content.update(chunk.subarray(0, read));
    return content.digest('hex');
  } finally {
    closeSync(file);
  }
}

async function sharedLibraries(program: string, env: Environment): Promise<string[]> {
  const ldd = findExecutables('ldd', { PATH: `${env['PATH']}:/usr/bin:/bin` }, '/')[0];
  const listing = ldd === undefined ? '' : (await runProgram(ldd, [program], { env })).stdout.toString();
  return [...listing.matchAll(/^\s*lib(?:LLVM|clang)\S* => (.*) \(0x/gm)].map((match) => match[1]);
}

/** For a clang that is linked statically, with a shared libLLVM of its version installed beside it. */
function libraryBeside(program: string, major: number, inputs: Inputs): string | undefined {
  const folder = join(dirname(program), '../lib');
  const pattern = new RegExp(`^libLLVM(?:-${major}\\.so|\\.so\\.${major}\\.\\d+)$`);
  const name = [...inputs.namesIn(folder)].find((entry) => pattern.test(entry));
  return name && join(folder, name);
}

async function inspect(program: string, version: string, inputs: Inputs): Promise<Toolchain> {
  const [chosen, libraryPath] = [inputs.variable('DEFUSE_LIBLLVM'), inputs.variable('LD_LIBRARY_PATH')];
  const major = parseInt(version);
  const real = inputs.realPathOf(program) ?? program;
  const linked = await sharedLibraries(real, inputs.env);
  const found = chosen || (linked.find((path) => /libLLVM[-.][^/]*$/.test(path)) ?? libraryBeside(real, major, inputs));
  const library = found && inputs.stamp(found) ? found : undefined;
  const files = [...new Set([real, ...linked, ...(library ? [library] : [])])].filter((path) => inputs.stamp(path));
  return {
    program,
    version,
    major,
    library,
    libraryPath,
    identity: keyOf(version, ...files.map(identityOfProgram)).slice(0, 32),
  };
}

export async function findToolchain(program: string, version: string, scope: Scope): Promise<Toolchain> {
  const run = ({ inputs }: Scope): Promise<Toolchain> => inspect(program, version, inputs);
  return (await scope.ask({ name: 'toolchain', given: [program, version], run })).value;
}

/** `clang` on the path, or else the newest `clang-N`. */
export function findClang(env: Environment, cwd: string): string | undefined {
  const names = ['clang', ...Array.from({ length: 17 }, (_, older) => `clang-${30 - older}`)];
  for (const name of names) {
    const path = findCompiler(name, env, cwd);
    if (path) return path;
  }
  return undefined;
}
