/** Has CMake or Meson write the compilation database again when what describes the build has changed. */
import { basename, dirname, join, resolve } from 'node:path';
import type { Request } from '@defuse/compile';
import type { Inputs } from '@defuse/inputs';
import { contentOf, elapsed, findExecutables, realPathOf, signatureOf, statOf } from '@defuse/sys';

export interface ConfigureResult {
  /** The build folder. */
  readonly folder: string;
  readonly tool: 'CMake' | 'Meson';
  readonly ok: boolean;
  readonly diagnostics: string;
  readonly ms: number;
}

export interface BuildTool extends Pick<ConfigureResult, 'folder' | 'tool'> {
  /** Ninja or Make. */
  readonly program: string;
  /** The file that is written at each run of the tool, and says what the tool read. */
  readonly manifest: 'build.ninja' | 'CMakeFiles/Makefile.cmake';
}

const textOf = (folder: string, name: string): string => contentOf(join(folder, name))?.toString() ?? '';

/** The database may be a link into the build folder, as editors like it. */
export function buildToolOf(database: string): BuildTool | undefined {
  const folder = dirname(realPathOf(database) ?? database);
  const manifest = (['build.ninja', 'CMakeFiles/Makefile.cmake'] as const).find((name) => statOf(join(folder, name)));
  if (!manifest || basename(database) !== 'compile_commands.json') return undefined;
  const program = /^CMAKE_MAKE_PROGRAM:\w+=(.+)$/m.exec(textOf(folder, 'CMakeCache.txt'))?.[1];
  if (program) return { folder, tool: 'CMake', program, manifest };
  return statOf(join(folder, 'meson-private')) && { folder, tool: 'Meson', program: 'ninja', manifest };
}

/** What the tool read at its last good run, without what it writes itself. */
async function descriptionOf(
  { folder, program, manifest }: BuildTool,
  { run, env, signal }: Request,
): Promise<string[]> {
  const asked =
    manifest === 'build.ninja' && (await run(program, ['-t', 'query', manifest], { cwd: folder, env, signal }));
  const listed = asked
    ? String(asked.stdout)
        .split('\n  outputs:')[0]
        .matchAll(/^ {4}(?:\|+ )?(.+)$/gm)
    : (/^set\(CMAKE_MAKEFILE_DEPENDS$[^]*?^ {2}\)$/m.exec(textOf(folder, manifest))?.[0] ?? '').matchAll(/"(.+)"/g);
  const isInSource = statOf(join(folder, 'CMakeLists.txt')) !== undefined;
  const isOwn = (path: string): boolean =>
    isInSource ? /\/(?:CMakeCache\.txt$|CMakeFiles\/)/.test(path) : path.startsWith(`${folder}/`);
  return [...listed].map(([, path]) => resolve(folder, path)).filter((path) => !isOwn(path));
}

/** The folders that CMake's `file(GLOB … CONFIGURE_DEPENDS)` looks into. */
function globbedFolders({ folder }: BuildTool): string[] {
  const paths = textOf(folder, 'CMakeFiles/VerifyGlobs.cmake').matchAll(/"(\/[^"*?[\n]*)\/[^"\n]*"/g);
  return [...new Set([...paths].map(([, path]) => path))].filter((path) => !`${path}/`.startsWith(`${folder}/`));
}

/** A failed run leaves no list of what it read, but its message names the file that is wrong or missing. */
function filesNamedIn(message: string, description: readonly string[], { folder, tool }: BuildTool): string[] {
  const listFile = tool === 'CMake' ? 'CMakeLists.txt' : 'meson.build';
  const folders = [folder, ...description.filter((path) => basename(path) === listFile).map(dirname)];
  const words = [...message.matchAll(/["']([^"'\n]+)["']|[^\s"':]+\.\w+/g)].flatMap(([word, quoted]) =>
    quoted === undefined ? word : [quoted, join(quoted, listFile)],
  );
  const paths = [...new Set(words)].flatMap((word) => folders.map((each) => resolve(each, word)));
  return paths.filter((path) => !path.startsWith(`${folder}/`) && !statOf(path)?.isDirectory());
}

/** Undefined if the tool had nothing to do. All that can give it something is recorded in `inputs`. */
export async function configureIfStale(
  found: BuildTool,
  inputs: Inputs,
  request: Request,
): Promise<ConfigureResult | undefined> {
  const { run, env, signal } = request;
  const { folder, tool, manifest } = found;
  const [program] = findExecutables(found.program, env, folder);
  if (!program) {
    const diagnostics = `defuse: error: '${found.program}' was not found, so ${tool}'s files are not followed\n`;
    return { folder, tool, ok: false, diagnostics, ms: 0 };
  }
  const follow = async (): Promise<string[]> => {
    const description = await descriptionOf({ ...found, program }, request);
    for (const path of description) inputs.hashOf(path);
    for (const path of globbedFolders(found)) inputs.namesIn(path);
    return description;
  };
  const [description, began, before] = [await follow(), elapsed(), signatureOf(statOf(join(folder, manifest)))];
  const goal = manifest === 'build.ninja' ? manifest : 'cmake_check_build_system';
  const { status, stdout, stderr } = await run(program, [goal], { cwd: folder, env, signal });
  const [printed, ms] = [`${stdout}${stderr}`, Math.round(elapsed() - began)];
  if (status !== 0) {
    for (const path of filesNamedIn(printed, description, found)) inputs.hashOf(path);
    return { folder, tool, ok: false, diagnostics: printed, ms };
  }
  if (signatureOf(statOf(join(folder, manifest))) === before) return undefined;
  await follow();
  return { folder, tool, ok: true, diagnostics: '', ms };
}
