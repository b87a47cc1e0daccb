import { BuildContext, buildProject, resolveProject } from '@defuse/compile';
import { BUILD_OPTIONS, BUILD_USAGE, buildOptionsOf, contextOptionsOf } from '../build-options';
import { ExitStatus, type Command } from '../command';
import { Terminal } from '../terminal';

export const buildCommand: Command = {
  usage: BUILD_USAGE,
  options: { ...BUILD_OPTIONS, trace: { value: 'FILE', help: 'Write a trace of the build, which Perfetto opens' } },
  example: 'defuse build sqlite3.c -o sqlite3.o -- -O2',
  async run(args) {
    const terminal = new Terminal(args.has('json'));
    const project = await resolveProject(buildOptionsOf(args));
    const context = new BuildContext(contextOptionsOf(terminal));
    const trace = args.value('trace');
    let isBuilt = false;
    try {
      const outcomes = await buildProject(project, context, {
        onProgress: ({ input }, done, total) => terminal.progress(input, done, total),
        onOutcome: (outcome) => terminal.outcome(outcome),
      });
      isBuilt = true;
      return outcomes.every(({ result }) => result.ok) ? ExitStatus.ok : ExitStatus.failed;
    } finally {
      await context.close();
      if (trace !== undefined && isBuilt) await (await import('../history')).writeOwnTrace(trace);
    }
  },
};
