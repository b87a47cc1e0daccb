/**
 * Compilers that are started ahead of need. Forking a large process and loading LLVM's libraries take a tenth of an
 * edit's time, so the watcher does both between saves. Each compiler then waits on a response file that is a pipe.
 */
import type { ChildProcess } from 'node:child_process';
import { closeSync, constants, openSync, readFileSync, writeFileSync, writeSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { TRACE_VARIABLE, tracingVariables } from '@defuse/inputs';
import {
  childProcesses,
  finishOf,
  runProgram,
  statOf,
  withScratch,
  type Environment,
  type RunProgram,
} from '@defuse/sys';
import { responseFileOf } from './response-file';
import type { Toolchain } from './toolchain';

interface Kind {
  readonly program: string;
  readonly cwd: string;
  readonly identity: string;
  readonly tracer?: string;
}

interface Waiting {
  readonly child: ChildProcess;
  /** Once this is closed, however we end, the compiler goes on. Without arguments it reads its input and ends. */
  readonly pipe: number;
  /** A file without a name, to which its tracer appends. */
  readonly trace: number;
}

/** An edit runs the front end and the preprocessor. */
const COUNT = 2;
const OPENING = { everyMs: 5, tries: 200 };
/** What a pipe is sure to take without blocking, where the user has not run out of pipe buffers. */
const MOST_BYTES = 60_000;

function openForWriting(path: string): number | undefined {
  try {
    return openSync(path, constants.O_WRONLY | constants.O_NONBLOCK);
  } catch {
    // No reader has it open yet.
    return undefined;
  }
}

function dismiss({ child, pipe, trace }: Waiting): void {
  child.kill('SIGKILL');
  closeSync(pipe);
  closeSync(trace);
}

export class Standby {
  private kind?: Kind;
  private waiting: Waiting[] = [];
  private isFilling = false;
  private isBroken = process.platform !== 'linux';

  constructor(private readonly env: Environment) {}

  /** Says what the next compiles will run, and ends those that wait for anything else. */
  expect(toolchain: Toolchain, cwd: string, tracer?: string): void {
    // A folder that was replaced has the same path, and a process that waits in it would read the old files.
    const folder = statOf(cwd);
    const identity = `${toolchain.identity} ${folder?.dev} ${folder?.ino} ${tracer}`;
    if (this.kind?.identity === identity && this.serves(toolchain.program, cwd)) return;
    this.clear();
    this.kind = { program: toolchain.program, cwd, identity, tracer };
  }

  /** Runs a program as `runProgram` does, in a compiler that was waiting if there is one. */
  readonly run: RunProgram = async (program, args, options = {}) => {
    options.signal?.throwIfAborted();
    const taken = this.take(program, args, options.cwd);
    if (!taken) return runProgram(program, args, options);
    try {
      const finished = await finishOf(taken.child, options);
      const wanted = options.variables?.[TRACE_VARIABLE];
      if (wanted !== undefined) writeFileSync(wanted, readFileSync(taken.trace));
      return finished;
    } finally {
      closeSync(taken.trace);
    }
  };

  /** A compiler that is now running `-cc1` with these arguments, if one was waiting. */
  take(program: string, [mode, ...args]: readonly string[], cwd?: string): Omit<Waiting, 'pipe'> | undefined {
    const text = mode === '-cc1' && this.serves(program, cwd) && responseFileOf(args);
    if (!text) return undefined;
    const next = text.length <= MOST_BYTES ? this.waiting.pop() : undefined;
    if (!next) return undefined;
    try {
      if (writeSync(next.pipe, text) === text.length) {
        closeSync(next.pipe);
        return next;
      }
    } catch {
      // It has died meanwhile.
    }
    dismiss(next);
    return undefined;
  }

  /** Never rejects. Where this cannot be done, compilers are started as they are needed. */
  async fill(signal: AbortSignal): Promise<void> {
    const { kind } = this;
    if (!kind || this.isFilling || this.isBroken || this.waiting.length >= COUNT) return;
    this.isFilling = true;
    try {
      await withScratch(this.env, async (folder) => {
        const paths = Array.from({ length: COUNT - this.waiting.length }, (_, index) => `${folder}/${index}`);
        if ((await runProgram('mkfifo', paths, { env: this.env, signal })).status !== 0) throw new Error('no pipes');
        for (const started of await Promise.all(paths.map((path) => this.start(kind, path, signal)))) {
          if (!started) this.isBroken = true;
          else if (this.kind === kind && !signal.aborted) this.waiting.push(started);
          else dismiss(started);
        }
      });
    } catch {
      this.isBroken = true;
    } finally {
      this.isFilling = false;
    }
  }

  clear(): void {
    this.waiting.splice(0).forEach(dismiss);
    this.kind = undefined;
  }

  private serves(program: string, cwd?: string): boolean {
    return this.kind?.program === program && this.kind.cwd === cwd;
  }

  private async start({ program, cwd, tracer }: Kind, path: string, signal: AbortSignal): Promise<Waiting | undefined> {
    const trace = openSync(`${path}.trace`, 'w+');
    const env = {
      ...this.env,
      ...tracingVariables(tracer, '/dev/fd/3', this.env),
      DEFUSE_STANDS_BY_FOR: `${process.pid}`,
    };
    const child = childProcesses().spawn(program, ['-cc1', `@${path}`], {
      cwd,
      env,
      stdio: ['pipe', 'pipe', 'pipe', trace],
    });
    child.on('error', () => undefined);
    for (let tries = 0; tries < OPENING.tries && !signal.aborted; tries++) {
      await delay(OPENING.everyMs);
      const pipe = openForWriting(path);
      if (pipe !== undefined) return { child, pipe, trace };
    }
    child.kill('SIGKILL');
    closeSync(trace);
    return undefined;
  }
}
