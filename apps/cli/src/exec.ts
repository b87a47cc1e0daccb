import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { relative } from 'node:path';
import type { Terminal } from './terminal';

const GRACE_MS = 1000;

/** The `--exec` command, or the program under `--run`. Only one runs at a time: a newer build ends the one before. */
export class ExecCommand {
  private child?: ChildProcess;
  private queue = Promise.resolve();

  /** With `json`, its output goes to standard error, so that result lines stay apart. */
  constructor(
    private readonly json: boolean,
    private readonly terminal: Terminal,
  ) {}

  /** Without `args`, `command` is given to a shell. */
  restart(command: string, args?: readonly string[]): void {
    const subject = args ? relative('.', command) : '--exec';
    this.queue = this.stop().then(() => {
      // In a process group of its own, so that whatever the shell starts ends with it.
      const child = (this.child = spawn(command, args ?? [], {
        shell: !args,
        detached: true,
        stdio: ['ignore', this.json ? 2 : 1, 2],
      }));
      child.on('error', (error) => this.terminal.say(false, `${subject} could not start: ${error.message}`));
      child.on('exit', (status, signal) => {
        if (this.child !== child) return;
        this.child = undefined;
        if (status !== 0) this.terminal.say(false, `${subject} ended with ${signal ?? `status ${status}`}`);
      });
    });
  }

  async stop(): Promise<void> {
    await this.queue;
    const { child } = this;
    this.child = undefined;
    if (child?.pid === undefined) return;
    const signal = (name: NodeJS.Signals): void => {
      try {
        process.kill(-(child.pid as number), name);
      } catch {
        // It has just ended by itself.
      }
    };
    const timer = setTimeout(() => signal('SIGKILL'), GRACE_MS);
    signal('SIGTERM');
    await once(child, 'exit');
    clearTimeout(timer);
  }
}
