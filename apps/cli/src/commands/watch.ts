import { fromEvent, lastValueFrom, merge, takeUntil, tap } from 'rxjs';
import { watchProject, type WatchEvent } from '@defuse/watch';
import { BUILD_OPTIONS, BUILD_USAGE, buildOptionsOf, contextOptionsOf } from '../build-options';
import { ExitStatus, type Command } from '../command';
import { ExecCommand } from '../exec';
import { Terminal } from '../terminal';

export const watchCommand: Command = {
  usage: BUILD_USAGE,
  options: { ...BUILD_OPTIONS, exec: { value: 'CMD', help: 'Run this in a shell after each good build' } },
  example: "defuse watch main.c -o main.o --exec 'clang main.o && ./a.out' -- -O2",
  async run(args) {
    const terminal = new Terminal(args.has('json'));
    const command = args.value('exec');
    const exec = command === undefined ? undefined : new ExecCommand(command, args.has('json'), terminal);
    const show = (event: WatchEvent): void => {
      if (event.type === 'progress') terminal.progress(event.target.input, event.done, event.total);
      else if (event.type === 'outcome') terminal.outcome(event.outcome);
      else if (event.ok) exec?.restart();
    };
    const stops = merge(...['SIGINT', 'SIGTERM', 'SIGHUP'].map((signal) => fromEvent(process, signal)));
    try {
      await lastValueFrom(watchProject(buildOptionsOf(args), contextOptionsOf(terminal)).pipe(takeUntil(stops), tap(show)), { defaultValue: undefined });
    } finally {
      terminal.clear();
      await exec?.stop();
    }
    return ExitStatus.ok;
  },
};
