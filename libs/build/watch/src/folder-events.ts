/** File-system events as a stream of paths. An event is only a hint: whether anything changed is decided by looking. */
import { join } from 'node:path';
import { FSWatcher } from 'chokidar';
import { Subject, type Observable } from 'rxjs';

export class FolderEvents {
  private readonly subject = new Subject<string>();
  readonly paths: Observable<string> = this.subject.asObservable();
  /** The system refused a watch, so changes show only by polling. */
  isBlind = false;
  private folders: ReadonlySet<string> = new Set();
  /** Folders are watched in place of files, because an editor that saves by rename replaces the file. */
  private readonly watcher = new FSWatcher({
    depth: 0,
    ignoreInitial: true,
    ignored: (path) => !this.folders.has(path),
  });

  constructor(warn: (message: string) => void) {
    // chokidar drops a `change` that follows another within 50 ms, as a formatter's does. `raw` has them all.
    this.watcher.on('raw', (_kind, name, details) =>
      this.subject.next(join((details as { watchedPath: string }).watchedPath, name ?? '')),
    );
    this.watcher.on('error', (error) => {
      const { code } = error as NodeJS.ErrnoException;
      if (code !== 'ENOSPC' && code !== 'EMFILE') return;
      this.isBlind = true;
      warn(
        "the system's limit on watched files is reached, so Defuse polls; raise fs.inotify.max_user_watches and max_user_instances",
      );
    });
  }

  follow(folders: ReadonlySet<string>): void {
    const before = this.folders;
    this.folders = folders;
    this.watcher.unwatch([...before].filter((folder) => !folders.has(folder)));
    this.watcher.add([...folders].filter((folder) => !before.has(folder)));
  }

  close(): Promise<void> {
    return this.watcher.close();
  }
}
