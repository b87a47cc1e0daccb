/** What `explain`, `report`, `--trace` and `--ui` share. */
import { openLocalStore } from '@defuse/store';
import { writeOutput, UserError } from '@defuse/sys';
import { followJournal, History, serveReport, traceOf, type Build } from '@defuse/explain';

/** Throws a `UserError` if no build is on record. */
export function openHistory(): { history: History; last: Build } {
  const store = openLocalStore(process.env);
  const history = History.of(store, store.directory, process.cwd());
  const last = history.builds.at(-1);
  if (!last)
    throw new UserError(
      `the cache in ${store.directory} knows of no build yet; run 'defuse build', 'defuse watch' or the launcher first`,
    );
  if (history.folder !== process.cwd())
    process.stderr.write(`defuse: nothing was built in this folder, so this is about ${history.folder}\n`);
  return { history, last };
}

function ownHistory(): History {
  const store = openLocalStore(process.env);
  return History.ofThisProcess(store, store.directory, process.cwd());
}

/** Of this process's last build. */
export async function writeOwnTrace(path: string): Promise<void> {
  const history = ownHistory();
  const last = history.builds.at(-1);
  if (!last)
    throw new UserError(
      `cannot write '${path}': the build could not be recorded in the cache; 'defuse doctor' says why`,
    );
  writeOutput(path, await traceOf(history, last));
}

/** Rewrites the trace after every build, until the process ends. */
export function keepTrace(path: string, warn: (message: string) => void): void {
  const write = (): void =>
    void (ownHistory().builds.length > 0 && writeOwnTrace(path).catch((error: Error) => warn(error.message)));
  followJournal(openLocalStore(process.env).directory, write);
  process.once('beforeExit', write);
}

export function serveOwnReport(port: number): ReturnType<typeof serveReport> {
  const store = openLocalStore(process.env);
  const readHistory = (): History => History.ofFilesOfThisProcess(store, store.directory, process.cwd());
  return serveReport({ port, directory: store.directory, env: process.env, readHistory });
}
