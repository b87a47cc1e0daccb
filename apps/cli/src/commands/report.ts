import { counted } from '@defuse/wording';
import { writeOutput } from '@defuse/sys';
import { Report, reportHtml, traceOf } from '@defuse/explain';
import { ExitStatus, type Command } from '../command';
import { openHistory } from '../history';
import { Terminal } from '../terminal';

const DEFAULT_OUTPUT = 'defuse-report.html';

export const reportCommand: Command = {
  usage: '[options]',
  options: {
    output: { short: 'o', value: 'FILE.html', help: `Write the page here (default: ${DEFAULT_OUTPUT})` },
    trace: { value: 'FILE', help: 'Write the last build as a trace for Perfetto; without -o, only that' },
    function: { value: 'NAME', multiple: true, help: "Keep this function's details on a page too large for all" },
  },
  example: 'defuse report -o report.html',
  async run(args) {
    const terminal = new Terminal(false);
    const { history, last } = openHistory();
    const trace = args.value('trace');
    if (trace !== undefined) {
      writeOutput(trace, await traceOf(history, last));
      terminal.say(true, `${trace}: a trace of the last build`);
      if (!args.has('output')) return ExitStatus.ok;
    }
    const output = args.value('output') ?? DEFAULT_OUTPUT;
    const report = await Report.of(history, process.env);
    writeOutput(output, await reportHtml(report, args.values('function')));
    terminal.say(
      true,
      `${output}: a report on ${counted(history.builds.length, 'build')} of ${counted(history.files().length, 'file')}`,
    );
    return ExitStatus.ok;
  },
};
