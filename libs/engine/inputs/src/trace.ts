/** Turns the records of native/tracer.c into reads. */
import { dirname } from 'node:path';
import { absolute, hasLostBytes, isScratch, realPathOf, signatureOf, statOf, type Environment } from '@defuse/sys';
import { isFreshAt, type Disk } from './disk';
import { mergeReads, type Observation, type Reads, type Volatility } from './reads';
import { observeVariable } from './validity';

export interface Traced {
  readonly reads: Reads;
  /** The real paths of the programs that ran. */
  readonly programs: readonly string[];
  /** The files that they wrote, under their last names. Some may have been removed since. */
  readonly writes: readonly string[];
}

export interface TraceOptions {
  readonly cwd: string;
  readonly env: Environment;
  /** The program may compare or record the times of the files that it reads, as with a precompiled header. */
  readonly mindsTimes?: boolean;
  /** A library that it loads is an input like any other, as a linker's plugin is. A compiler's may do anything. */
  readonly trustsPlugins?: boolean;
  /** The tracer's own path. */
  readonly tracer: string;
}

/** They describe the process or the machine, give nothing, or give randomness for temporary names. */
const NO_INPUT = /^\/(?:proc|sys)(?:\/|$)(?!.*\/(?:fd|cwd|root)\/)|^\/dev\/(?:null|u?random|tty)$/;
const DESCRIPTOR = /^\/(?:dev\/(?:fd\/|std)|proc\/)/;
/** They say where temporary files go and who shares out the processors, which shows in no output. */
const NO_SETTING = /^(?:TMPDIR|TMP|TEMP|TEMPDIR|MAKEFLAGS)$/;
/** The loader and the C library read these by themselves, where the tracer does not see it. */
const READ_UNSEEN = ['LD_LIBRARY_PATH', 'LD_PRELOAD'];
/** Their own times are compared with nothing, so one that comes back from a cache is the same. */
const PRECOMPILED = /\.(?:pch|gch|pcm)$/;
const KINDS: Readonly<Record<string, string>> = { f: 'file', d: 'folder', o: 'other' };

function parseState(detail: string): { kind: string; signature: string; isFresh: boolean } {
  const [ino, size, ...times] = detail.slice(2).split(' ').map(Number);
  const [mtimeMs, ctimeMs, now] = [0, 2, 4].map((at) => times[at] * 1e3 + times[at + 1] / 1e6);
  return {
    kind: KINDS[detail[0]],
    signature: signatureOf({ ino, size, mtimeMs, ctimeMs }),
    isFresh: isFreshAt(ctimeMs, now),
  };
}

class TraceReader {
  readonly observations: Observation[] = [];
  readonly volatile = new Set<Volatility>();
  readonly programs: string[] = [];
  readonly writes = new Set<string>();
  readonly absences = new Map<string, Set<string>>();
  private readonly resolved = new Set<string>();
  readonly stamps = new Map<string, string>();
  /** Whether it reached into the current folder by an absolute path. */
  namesFolder = false;

  constructor(
    private readonly disk: Disk,
    private readonly options: TraceOptions,
  ) {}

  take(letter: string, name: string, detail: string): void {
    const { cwd, env, tracer } = this.options;
    if (letter === 'c') return void this.volatile.add('clock');
    if (letter === 'v') {
      if (hasLostBytes(env[name] ?? '')) this.volatile.add('unknown');
      return void (NO_SETTING.test(name) || this.observations.push(observeVariable(name, env)));
    }
    if (letter === 'o' && !this.options.trustsPlugins) return void this.volatile.add('unknown');
    const path = absolute(cwd, name);
    if (letter === 'm') {
      this.writes.delete(path);
      return this.take('w', detail, 'new');
    }
    if (path === tracer || isScratch(path) || NO_INPUT.test(path) || this.writes.has(path)) return;
    // LLVM asks for the real name of each file that it has opened.
    if (letter === 'l' && DESCRIPTOR.test(path)) return;
    if (letter === 'u' || DESCRIPTOR.test(path) || hasLostBytes(path + detail))
      return void this.volatile.add('unknown');
    this.namesFolder ||= name.startsWith(`${cwd}/`);
    if (letter === 'w') {
      if (detail !== 'new') this.volatile.add('unknown');
      this.writes.add(path);
    } else if (letter === 'l') this.observations.push({ kind: 'link', name: path, value: detail });
    else if (letter === 'p') this.resolve(path, detail);
    else if (detail === '') this.miss(path);
    else this.find(letter, path, parseState(detail));
  }

  mindsTimesOf(path: string): boolean {
    return !!this.options.mindsTimes && !PRECOMPILED.test(path);
  }

  /** gcc asks this of every system header. While the file and its folder stay, the answer costs no further call. */
  private resolve(path: string, real: string): void {
    const [stats, folder] = [statOf(path), dirname(path)];
    if (real === '' && !stats) return this.miss(path);
    const signature = stats?.isFile() && realPathOf(path) === real ? signatureOf(stats) : undefined;
    this.observations.push({ kind: 'real', name: path, value: real, signature });
    if (signature === undefined || this.resolved.has(folder)) return;
    this.resolved.add(folder);
    this.observations.push({ kind: 'real', name: folder, value: realPathOf(folder) ?? '' });
  }

  private miss(path: string): void {
    const cut = path.lastIndexOf('/');
    const [folder, name] = [path.slice(0, cut) || '/', path.slice(cut + 1)];
    if (/^\.{0,2}$/.test(name)) this.observations.push({ kind: 'kind', name: path, value: '' });
    else this.absences.set(folder, (this.absences.get(folder) ?? new Set<string>()).add(name));
  }

  private find(letter: string, path: string, { kind, signature, isFresh }: ReturnType<typeof parseState>): void {
    if (letter === 'x') this.programs.push(path);
    const isRead = letter === 'd' || (letter === 'r' && kind === 'file');
    if (kind === 'file' && (!isRead || this.mindsTimesOf(path))) this.stamps.set(path, signature);
    if (kind !== 'file') this.observations.push({ kind: 'kind', name: path, value: kind });
    if (letter === 'r' && kind === 'other') this.volatile.add('unknown');
    if (!isRead) return;
    // What we read now is what the program read only if nothing was written since it opened the file.
    const now = letter === 'd' ? this.disk.list(path).observation : this.disk.file(path);
    if (now.signature !== signature || isFresh || now.value === '') this.volatile.add('changed');
    this.observations.push(now.signature === signature ? now : { kind: now.kind, name: path, value: 'changed' });
  }

  /** One look at a folder's signature then stands for all the names that it lacked. */
  absencesIn(folder: string, sought: ReadonlySet<string>): Observation[] {
    const { observation, names } = this.disk.list(folder);
    const lacking = [...sought].filter((name) => !names.has(name));
    // A listed name is a link that leads nowhere, or has come since. The folder's signature says nothing of either.
    const listed = [...sought].filter((name) => names.has(name));
    return [
      ...(lacking.length > 0 ? [{ ...observation, kind: 'absent', value: lacking.join('/') } as const] : []),
      ...listed.map((name) => ({ kind: 'kind', name: `${folder}/${name}`, value: '' }) as const),
    ];
  }
}

export function readTrace(trace: Buffer | undefined, disk: Disk, options: TraceOptions): Traced {
  const reader = new TraceReader(disk, options);
  const fields = trace?.toString().split('\0') ?? [];
  for (let at = 0; at + 2 < fields.length; at += 2) reader.take(fields[at][0], fields[at].slice(1), fields[at + 1]);
  const { observations, volatile, programs, writes, absences, stamps } = reader;
  if (programs.length === 0) volatile.add('untraced');
  if (reader.namesFolder) observations.push({ kind: 'real', name: options.cwd, value: realPathOf(options.cwd) ?? '' });
  for (const name of READ_UNSEEN) observations.push(observeVariable(name, options.env));
  // A file that was looked at and then read is known by its bytes.
  for (const { kind, name } of observations) if (kind === 'file' && !reader.mindsTimesOf(name)) stamps.delete(name);
  for (const [name, value] of stamps) observations.push({ kind: 'stamp', name, value });
  // A program looks whether its output exists, which does not make the output an input.
  for (const path of writes)
    absences.get(path.slice(0, path.lastIndexOf('/')))?.delete(path.slice(path.lastIndexOf('/') + 1));
  for (const [folder, names] of absences) observations.push(...reader.absencesIn(folder, names));
  const inputs = observations.filter(({ name }) => !writes.has(name));
  return { reads: mergeReads([{ observations: inputs, volatile: [...volatile] }]), programs, writes: [...writes] };
}
