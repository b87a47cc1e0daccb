import { buildText, explainBuild, explainFunction, functionText } from '@defuse/explain';
import { ExitStatus, UsageError, type Command } from '../command';
import { openHistory } from '../history';
import { showsColour } from '../terminal';

export const explainCommand: Command = {
  usage: '[FUNCTION] [options]',
  options: {
    json: { help: 'Print one JSON value' },
    all: { help: 'List every function and file, however many' },
  },
  example: 'defuse explain parse_expr',
  async run(args) {
    const [name, extra] = [...args.operands, ...args.rest];
    if (extra !== undefined)
      throw new UsageError(`explain takes one function, so '${extra}' is one too many; quote a name that has spaces`);
    const { history, last } = openHistory();
    const options = { colour: showsColour(process.stdout), all: args.has('all') };
    const print = (value: object, text: () => string): void =>
      void process.stdout.write(args.has('json') ? `${JSON.stringify(value)}\n` : text());
    if (name === undefined) {
      const build = await explainBuild(history, last, process.env);
      print(build, () => buildText(build, options));
    } else {
      const functions = await explainFunction(history, name, process.env);
      print({ folder: history.folder, functions }, () => functionText(functions, options));
    }
    return ExitStatus.ok;
  },
};
