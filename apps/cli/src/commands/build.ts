import { buildAndLink } from '@defuse/project';
import { BUILD_OPTIONS, BUILD_USAGE, buildOptionsOf, projectOf } from '../build-options';
import { ExitStatus, type Command } from '../command';
import { ownRequest, untilSignalled, withServices } from '../own-process';
import { PROVE_OPTIONS } from '../proof-options';
import { Terminal } from '../terminal';

export const buildCommand: Command = {
  usage: BUILD_USAGE,
  options: {
    ...BUILD_OPTIONS,
    ...PROVE_OPTIONS,
    trace: { value: 'FILE', help: 'Write a trace of the build, which Perfetto opens' },
  },
  example: 'defuse build sqlite3.c -o sqlite3.o -- -O2',
  run: (args) =>
    untilSignalled(async (signal) => {
      const [terminal, options, request] = [new Terminal(args.has('json')), buildOptionsOf(args), ownRequest(signal)];
      const { outcomes, links } = await withServices(
        request,
        { warn: (message) => terminal.warn(message) },
        async (services) =>
          buildAndLink(await projectOf(options, request, services), request, services, {
            onProgress: ({ input }, done, total) => terminal.progress(input, done, total),
            onOutcome: (outcome) => terminal.outcome(outcome),
            onLink: (result) => terminal.link(result),
          }),
      );
      const trace = args.value('trace');
      if (trace !== undefined) await (await import('../history')).writeOwnTrace(trace);
      return [...outcomes.map(({ result }) => result), ...links].every(({ ok }) => ok)
        ? ExitStatus.ok
        : ExitStatus.failed;
    }),
};
