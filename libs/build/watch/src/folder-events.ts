/** File-system events as a stream of paths. An event is only a hint: whether anything changed is decided by looking. */
import { dirname, join, resolve } from 'node:path';
import { watch, type FSWatcher } from 'chokidar';
import { Subject, type Observable } from 'rxjs';

export class FolderEvents {
  private readonly subject = new Subject<string>();
  readonly paths: Observable<string> = this.subject.asObservable();
  /** The system refused a watch, so changes show only by polling. */
  isBlind = false;
  private readonly watchers = new Map<string, FSWatcher>();

  constructor(private readonly warn: (message: string) => void) {}

  /** Folders are watched in place of files, because an editor that saves by rename replaces the file. */
  follow(folders: ReadonlySet<string>): void {
    for (const [folder, watcher] of this.watchers) {
      if (folders.has(folder)) continue;
      this.watchers.delete(folder);
      void watcher.close();
    }
    for (const folder of folders) if (!this.watchers.has(folder)) this.watchers.set(folder, this.open(folder));
  }

  async close(): Promise<void> {
    await Promise.all([...this.watchers.values()].map((watcher) => watcher.close()));
    this.watchers.clear();
  }

  private open(folder: string): FSWatcher {
    // chokidar's own events are throttled, and can drop a second save. Its raw events are not.
    const watcher = watch(folder, {
      depth: 0,
      ignoreInitial: true,
      ignored: (path) => dirname(resolve(path)) === folder && resolve(path) !== folder,
    });
    watcher.on('raw', (_kind, name) => this.subject.next(join(folder, name ?? '')));
    // A save may have come before the watch began.
    watcher.on('ready', () => this.subject.next(folder));
    watcher.on('error', (error) => {
      const { code } = error as NodeJS.ErrnoException;
      if (code !== 'ENOSPC' && code !== 'EMFILE') return;
      this.isBlind = true;
      this.warn(
        "the system's limit on watched files is reached, so Defuse polls; raise fs.inotify.max_user_watches and max_user_instances",
      );
    });
    return watcher;
  }
}
