/** The texts of the project's own headers, by their hashes. An edit is found by comparing one with today's. */
import type { Clang } from '@defuse/driver';
import { keyOf } from '@defuse/graph';
import { filesIn, type Reads } from '@defuse/inputs';
import { absolute } from '@defuse/sys';

const SYSTEM_FOLDERS = ['-isystem', '-internal-isystem', '-internal-externc-isystem'];
const keyOfText = (hash: string): string => keyOf('text of a header', hash);

/** Tells those outside the system's folders. */
export function ownFilter({ invocation, cwd }: Clang): (path: string) => boolean {
  const folders = SYSTEM_FOLDERS.flatMap((name) => invocation.values(name)).map((folder) => absolute(cwd, folder));
  return (path) => !folders.some((folder) => path.startsWith(folder));
}

export async function keepHeaderTexts(
  clang: Clang,
  { sources, headers }: { readonly sources: readonly string[]; readonly headers: Reads },
): Promise<void> {
  const { local, inputs } = clang.scope;
  const hashes = filesIn(headers);
  const own = sources.filter(ownFilter(clang)).filter((path) => hashes.has(path));
  const paths = new Map(own.map((path) => [keyOfText(hashes.get(path) as string), path]));
  const entries = local.retain([...paths.keys()]).flatMap((key) => {
    const { observation, content } = inputs.disk.read(paths.get(key) as string);
    return content && keyOfText(observation.value) === key ? { key, value: content, kind: 'header' } : [];
  });
  if (entries.length > 0) await local.put(entries);
}

/** With one byte to a character. */
export async function headerTextOf({ scope }: Clang, hash: string): Promise<string | undefined> {
  return (await scope.local.get([keyOfText(hash)]))[0]?.toString('latin1');
}
