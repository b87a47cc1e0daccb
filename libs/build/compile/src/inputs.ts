/** Everything on disk that a compile depended on, in a form that can be checked without the compiler. */
import { hash } from 'node:crypto';
import { readFileSync, type Stats } from 'node:fs';
import { dirname, isAbsolute } from 'node:path';
import { FORCED_INCLUDE, NAMES_A_LIST, type Invocation } from '@defuse/driver';
import { signatureOf, statOf } from '@defuse/sys';
import { foldersHold, noteFolders, type Folders } from './folders';
import type { KnownFiles } from './known-files';
import { scanSource, type SourceScan } from './source-scan';

export interface InputFile extends SourceScan {
  /** Absolute, with `..` and links left as the compiler met them. */
  readonly path: string;
  /** While it holds, the file need not be read again. `UNSETTLED` if it changed during the compile. */
  readonly signature: string;
  readonly hash: string;
}

export interface Inputs {
  /** The main file first. */
  readonly files: readonly InputFile[];
  readonly folders: Folders;
  /** False where a file changed during the compile, or one that the compiler named cannot be found. */
  readonly settled: boolean;
}

const UNSETTLED = 'unsettled';

export function absolute(cwd: string, path: string): string {
  return isAbsolute(path) ? path : `${cwd}/${path.replace(/^(?:\.\/)+/, '')}`;
}

function contentOf(path: string): Buffer | undefined {
  try {
    return readFileSync(path);
  } catch {
    return undefined;
  }
}

function readInput(path: string): Omit<InputFile, 'signature'> {
  const content = contentOf(path) ?? Buffer.alloc(0);
  return { path, hash: hash('sha256', content), ...scanSource(content.toString('latin1')) };
}

/** File times come from a clock that lags by a tick, or by seconds on file systems that keep no fractions. */
function changedSince(stats: Stats | undefined, time: number): boolean {
  return stats !== undefined && stats.ctimeMs >= time - (stats.ctimeMs % 1000 === 0 ? 2000 : 2);
}

/** Whether a compile now would read the same bytes. An edit that keeps size and mtime still changes the ctime. */
export function inputsHold({ files, folders }: Inputs): boolean {
  const holds = (file: InputFile): boolean => {
    if (signatureOf(statOf(file.path)) === file.signature) return true;
    const content = contentOf(file.path);
    return content !== undefined && hash('sha256', content) === file.hash;
  };
  return files.every(holds) && foldersHold(folders);
}

/** Whether anything was saved since, with new content or not. */
export function inputsTouched({ files, folders }: Inputs): boolean {
  return files.some(({ path, signature }) => signatureOf(statOf(path)) !== signature) || !foldersHold(folders);
}

/** Notes the state of a compile's inputs. Make one before the compiler starts. */
export class InputTracker {
  readonly main: InputFile;
  /** The main file as it was when `main` was noted. */
  readonly mainContent?: Buffer;
  /** What the compiler last read, also if it failed, so that the watcher knows what to wait for. */
  last?: Inputs;
  /** What other compiles have read. */
  shared?: KnownFiles;
  private text?: string;
  private scan?: SourceScan;
  private readonly known = new Map<string, InputFile>();
  private readonly before = new Map<string, string>();
  private readonly began: number;

  constructor(
    private readonly cwd: string,
    mainPath: string,
    previous?: Inputs,
  ) {
    const path = absolute(cwd, mainPath);
    for (const file of previous?.files ?? []) this.known.set(file.path, file);
    for (const known of [path, ...this.known.keys()]) this.before.set(known, signatureOf(statOf(known)));
    this.mainContent = contentOf(path);
    this.began = Date.now();
    const content = this.mainContent ?? Buffer.alloc(0);
    this.main = { path, signature: this.before.get(path) as string, hash: hash('sha256', content), weight: 0 };
  }

  /** With one byte to a character. */
  get mainText(): string {
    return (this.text ??= this.mainContent?.toString('latin1') ?? '');
  }

  /** On demand, since a hit needs only the hash. */
  scanMain(): SourceScan {
    return (this.scan ??= scanSource(this.mainText));
  }

  /** For a compile whose other inputs are these files, as they are now. */
  ofFiles(paths: readonly string[]): Inputs {
    const files = this.note(paths.map((path) => absolute(this.cwd, path)));
    return {
      files,
      folders: { sought: [], states: [] },
      settled: files.every(({ signature }) => signature !== UNSETTLED),
    };
  }

  /** The same inputs, with the signatures that they had when this build began. */
  ofUnchanged(inputs: Inputs): Inputs {
    const current = (path: string): string =>
      this.before.get(path) ?? (changedSince(statOf(path), this.began) ? UNSETTLED : signatureOf(statOf(path)));
    return { ...inputs, files: inputs.files.map((file) => ({ ...file, signature: current(file.path) })) };
  }

  /** `graph` is what `-dependency-dot` wrote, and `missing` the headers that the compiler did not find. */
  ofCompile(invocation: Invocation, graph: string, missing: readonly string[] = []): Inputs {
    const { cwd } = this;
    const sysroot = invocation.value('-isysroot') ?? '/';
    const searchPath = invocation.searchPath.map((folder) => absolute(cwd, folder).replace(/\/+$/, ''));
    const exists = (path: string): boolean => statOf(path)?.isFile() === true;
    let complete = true;
    const paths: string[] = [];
    for (const [, escaped] of graph.matchAll(/label="(.*)"\];$/gm)) {
      // The graph leaves out a leading sysroot, so a label has two readings.
      const label = escaped.replace(/\\(.)/g, '$1');
      const readings = [label, sysroot + label].map((path) => absolute(cwd, path)).filter(exists);
      complete &&= readings.length > 0;
      paths.push(...readings);
    }
    const forced = invocation.options.flatMap(({ name, value, meaning }) => {
      if (FORCED_INCLUDE.has(name)) return value ?? [];
      return (
        NAMES_A_LIST.exec(name)?.[1] ?? (meaning.kind === 'unknown' ? (/=(.+)/.exec(name)?.[1] ?? value ?? []) : [])
      );
    });
    const lookUp = (name: string): string[] => [cwd, ...searchPath].map((root) => absolute(root, name)).filter(exists);
    let files = this.note([...paths, ...forced.flatMap(lookUp)]);
    const assembled = files.flatMap(({ readsUnknown, probes }) => (readsUnknown ? (probes ?? []) : []));
    if (assembled.length > 0) files = this.note([...files.map(({ path }) => path), ...assembled.flatMap(lookUp)]);

    const roots = [
      ...new Set([...searchPath, ...files.map(({ path }) => dirname(path)), ...(forced.length > 0 ? [cwd] : [])]),
    ];
    const spellings = new Set([...forced, ...missing, ...files.flatMap(({ probes }) => probes ?? [])]);
    if ([...spellings].some(isAbsolute)) roots.push('/');
    for (const { path } of files.slice(1)) {
      for (const root of roots) if (path.startsWith(`${root}/`)) spellings.add(path.slice(root.length + 1));
    }
    const isNew = (path: string): boolean => this.changed(path, statOf(path));
    const { settled, ...folders } = noteFolders(roots, spellings, isNew);
    return (this.last = {
      files,
      folders,
      settled: settled && complete && files.every(({ signature }) => signature !== UNSETTLED),
    });
  }

  private changed(path: string, stats: Stats | undefined): boolean {
    const before = this.before.get(path);
    return before === undefined ? changedSince(stats, this.began) : before !== signatureOf(stats);
  }

  private note(paths: readonly string[]): InputFile[] {
    return [...new Set([this.main.path, ...paths])].map((path): InputFile => {
      const [isMain, known, stats] = [path === this.main.path, this.known.get(path), statOf(path)];
      const signature = signatureOf(stats);
      const found = isMain
        ? { ...this.main, ...this.scanMain() }
        : known?.signature === signature
          ? known
          : this.shared?.find(path, signature);
      const file = found ?? readInput(path);
      // Looked at after the read, so that a change during the read shows too.
      const after = found ? stats : statOf(path);
      const isSteady = !this.changed(path, after) && signatureOf(after) === signature;
      const noted = { ...file, signature: isSteady ? signature : UNSETTLED };
      this.known.set(path, noted);
      if (!found && isSteady && stats && !changedSince(stats, this.began)) this.shared?.add(noted);
      return noted;
    });
  }
}
