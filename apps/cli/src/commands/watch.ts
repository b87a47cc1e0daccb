import { fromEvent, lastValueFrom, merge, takeUntil, tap } from 'rxjs';
import { watchProject, type WatchEvent } from '@defuse/watch';
import { BUILD_OPTIONS, BUILD_USAGE, buildOptionsOf } from '../build-options';
import { ExitStatus, UsageError, type Arguments, type Command } from '../command';
import { ExecCommand } from '../exec';
import { ownRequest } from '../own-process';
import { PROVE_OPTIONS } from '../proof-options';
import { Terminal } from '../terminal';

async function serveIfAsked(args: Arguments, terminal: Terminal): Promise<{ close(): void } | undefined> {
  const port = args.value('port') ?? '0';
  if (args.has('port') && !args.has('ui')) throw new UsageError('--port goes with --ui');
  if (!/^\d+$/.test(port) || Number(port) > 65_535)
    throw new UsageError(`--port takes a number up to 65535, not '${port}'`);
  if (!args.has('ui')) return undefined;
  const server = await (await import('../history')).serveOwnReport(Number(port));
  terminal.say(true, `The report is live at ${server.url}`);
  return server;
}

export const watchCommand: Command = {
  usage: BUILD_USAGE,
  options: {
    ...BUILD_OPTIONS,
    ...PROVE_OPTIONS,
    exec: { value: 'CMD', help: 'Run this in a shell after each good build' },
    run: { help: "Start the configuration's executable, and restart it after each good link" },
    arg: { value: 'TEXT', multiple: true, help: 'An argument for the program under --run' },
    ui: { help: 'Serve the report live, on the loopback address only' },
    port: { value: 'N', help: 'The port for --ui (default: any free one)' },
    trace: { value: 'FILE', help: 'Keep a trace of the latest build here, which Perfetto opens' },
  },
  example: "defuse watch main.c -o main.o --exec 'clang main.o && ./a.out' -- -O2",
  async run(args) {
    const terminal = new Terminal(args.has('json'));
    const command = args.value('exec');
    if (args.has('arg') && !args.has('run')) throw new UsageError('--arg goes with --run');
    const [exec, program] = [new ExecCommand(args.has('json'), terminal), new ExecCommand(args.has('json'), terminal)];
    const show = (event: WatchEvent): void => {
      if (event.type === 'progress') terminal.progress(event.target.input, event.done, event.total);
      else if (event.type === 'outcome') terminal.outcome(event.outcome);
      else if (event.type === 'link') terminal.link(event.result);
      else if (event.type === 'program') program.restart(event.path, args.values('arg'));
      else if (event.type === 'configure') terminal.configure(event.result);
      else if (event.ok && command !== undefined) exec.restart(command);
    };
    const trace = args.value('trace');
    if (trace !== undefined) (await import('../history')).keepTrace(trace, (message) => terminal.warn(message));
    const server = await serveIfAsked(args, terminal);
    const stops = merge(...['SIGINT', 'SIGTERM', 'SIGHUP'].map((signal) => fromEvent(process, signal)));
    try {
      await lastValueFrom(
        watchProject({ ...buildOptionsOf(args), runs: args.has('run') }, ownRequest(), (message) =>
          terminal.warn(message),
        ).pipe(takeUntil(stops), tap(show)),
        { defaultValue: undefined },
      );
    } finally {
      terminal.clear();
      server?.close();
      await Promise.all([exec.stop(), program.stop()]);
    }
    return ExitStatus.ok;
  },
};
