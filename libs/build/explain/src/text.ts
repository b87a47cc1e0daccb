/** Explanations for the terminal. */
import { counted, formatDuration, formatSaving, listed } from '@defuse/wording';
import { append } from './compiled-file';
import type { BuildExplanation, FileExplanation, Rebuilt } from './explain-build';
import type { FunctionExplanation } from './explain-function';
import type { Failure } from './history';

export interface TextOptions {
  readonly colour: boolean;
  /** Leaves nothing out. */
  readonly all: boolean;
}

const MOST = { lines: 50, alike: 10, hits: 5, names: 12, functions: 10, differenceLines: 120 };
const STYLES = { bold: 1, dim: 2, red: 31, green: 32 };

class Writer {
  private readonly lines: string[] = [];

  constructor(readonly options: TextOptions) {}

  /** Names come from the user's code, so a control character in one is shown and not obeyed. */
  line(indent: number, head: string, style?: keyof typeof STYLES, rest = ''): void {
    const safe = (text: string): string =>
      text.replace(/\p{Cc}/gu, (code) =>
        code === '\t' ? code : `\\x${code.charCodeAt(0).toString(16).padStart(2, '0')}`,
      );
    const styled = style && this.options.colour ? `\x1b[${STYLES[style]}m${safe(head)}\x1b[0m` : safe(head);
    this.lines.push(`${'  '.repeat(indent)}${styled}${safe(rest)}`);
  }

  some<Item>(indent: number, items: readonly Item[], limit: number, noun: string, write: (item: Item) => void): void {
    const shown = this.options.all ? items : items.slice(0, limit);
    shown.forEach(write);
    if (shown.length < items.length)
      this.line(indent, `… and ${counted(items.length - shown.length, `more ${noun}`)} (--all shows them)`, 'dim');
  }

  toString(): string {
    return `${this.lines.join('\n')}\n`;
  }
}

const labelOf = (named: Pick<Rebuilt, 'function' | 'demangled'>): string => named.demangled ?? named.function;

function ago(time: string): string {
  const seconds = Math.max(0, Math.round((Date.now() - Date.parse(time)) / 1000));
  const [size, unit] =
    seconds < 120
      ? [1, 'second']
      : seconds < 7200
        ? [60, 'minute']
        : seconds < 172_800
          ? [3600, 'hour']
          : [86_400, 'day'];
  return `${counted(Math.round(seconds / size), unit)} ago`;
}

function writeFailure(writer: Writer, { input, error, failedAt, diagnostics = '' }: Failure, summary?: string): void {
  writer.line(0, '');
  writer.line(0, input, 'red', `: ${summary ?? `still fails, as it did ${ago(failedAt)}: ${error}`}`);
  for (const line of diagnostics.split('\n')) if (line !== '') writer.line(1, line);
}

function writeFile(writer: Writer, { input, summary, because, uncached, rebuilt, cutoffs }: FileExplanation): void {
  writer.line(0, '');
  writer.line(0, input, 'bold', `: ${summary}`);
  if (because) writer.line(1, 'Why: ', 'dim', because);
  if (uncached) writer.line(1, 'Not cached: ', 'dim', uncached);
  const alike = new Map<string, Rebuilt[]>();
  for (const each of rebuilt) append(alike, each.reason, each);
  const rows = [...alike].flatMap(([reason, group]): [string, string][] => {
    if (writer.options.all || group.length <= MOST.alike) return group.map((each) => [labelOf(each), reason]);
    return [
      [listed(group.map(labelOf)), reason.replace(/^(?=[a-z]+s\b)(?!its )/, 'each ').replace(/^its /, "each one's ")],
    ];
  });
  writer.some(1, rows, MOST.lines, 'line', ([names, reason]) => writer.line(1, names, 'bold', `: ${reason}`));
  if (cutoffs.length > 0) writer.line(1, 'Early cutoff stopped the ripple at', 'dim');
  const labels = new Map(rebuilt.map((each) => [each.function, labelOf(each)]));
  writer.some(2, cutoffs, MOST.alike, 'function', (cutoff) =>
    writer.line(2, labels.get(cutoff.function) ?? cutoff.function, 'green', `: ${cutoff.reason}`),
  );
}

function comparisonOf({ againstClang, files }: BuildExplanation): string | undefined {
  if (!againstClang) return undefined;
  const { clangMs, savedMs, isEstimate } = againstClang;
  const own = `Added up over ${counted(againstClang.files, 'file')}, Defuse took ${formatDuration(clangMs - savedMs)}. `;
  const plain = `Plain clang ${isEstimate ? 'would take an estimated' : 'took'} ${formatDuration(clangMs)}`;
  return `${files.length > 1 ? own : ''}${plain}, so Defuse ${formatSaving(againstClang)}.`;
}

export function buildText(build: BuildExplanation, options: TextOptions): string {
  const { endedAt, ms, files, failures, wholeFiles } = build;
  const writer = new Writer(options);
  writer.line(0, `The last build, ${ago(endedAt)}, took ${formatDuration(ms)} for ${counted(files.length, 'file')}.`);
  const comparison = comparisonOf(build);
  if (comparison) writer.line(0, comparison);
  const nameOf = ({ input, output }: Failure | FileExplanation): string => `${input}\n${output}`;
  const summaries = new Map(files.map((file) => [nameOf(file), file.summary]));
  writer.some(0, failures, MOST.lines, 'failure', (each) => writeFailure(writer, each, summaries.get(nameOf(each))));
  const good = files.filter(({ ok }) => ok);
  const isUnchanged = ({ cached, changes }: FileExplanation): boolean => cached && !changes?.length;
  const hits = good.filter(isUnchanged);
  const foldsHits = !options.all && hits.length > MOST.hits;
  const shown = foldsHits ? good.filter((file) => !isUnchanged(file)) : good;
  writer.some(0, shown, MOST.lines, 'file', (file) => writeFile(writer, file));
  if (foldsHits) {
    writer.line(0, '');
    writer.line(0, `${listed(hits.map(({ input }) => input))} were taken whole from the cache.`, 'dim');
  }
  if (files.length > 1 && wholeFiles.length > 0) {
    writer.line(0, '');
    writer.line(0, 'Not built function by function', 'bold');
    writer.some(1, wholeFiles, MOST.alike, 'reason', ({ reason, uncached, inputs }) =>
      writer.line(
        1,
        `${counted(inputs.length, 'file')}${uncached ? ', never cached' : ''}`,
        undefined,
        `: ${reason} (${listed(inputs)})`,
      ),
    );
  }
  return writer.toString();
}

function writeFunction(writer: Writer, explanation: FunctionExplanation): void {
  const { input, status, compiledAt, rebuild, cutoff, differences, edit, stages, failure, compiledWithin } =
    explanation;
  const spellings = new Map(Object.entries(explanation.spellings ?? {}));
  const spell = (name: string): string => spellings.get(name) ?? name;
  const names = (list: readonly string[]): string =>
    listed(list.map(spell), writer.options.all ? Infinity : MOST.names);
  const verdicts = {
    rebuilt: 'rebuilt by the last build',
    cached: 'not rebuilt by the last build',
    unused: 'not compiled, since nothing uses it',
  };
  writer.line(0, labelOf(explanation), 'bold', ` in ${input}: ${verdicts[status]}`);
  if (failure) writer.line(1, `${input} fails now, so this is of its last good build: `, 'red', failure);
  if (compiledWithin) writer.line(1, 'Compiled within its callers: ', 'dim', names(compiledWithin));
  if (rebuild) {
    writer.line(1, status === 'rebuilt' ? 'Why: ' : `Rebuilt ${ago(compiledAt)}: `, 'dim', rebuild.reason);
    writer.some(1, rebuild.also, MOST.hits, 'cause', (also) => writer.line(1, 'Also: ', 'dim', also));
    writer.line(1, 'Ran: ', 'dim', `${listed(rebuild.stages, Infinity)}, in ${formatDuration(rebuild.ms)}`);
  }
  if (cutoff) writer.line(1, 'Early cutoff: ', 'dim', cutoff.reason);
  const remarks = stages.flatMap(({ stage, remarks: each }) =>
    each.map(({ kind, message }) => `${stage}: ${kind}: ${message}`),
  );
  writer.some(1, remarks, MOST.alike, 'remark', (remark) => writer.line(1, 'Remark: ', 'dim', remark));
  for (const { of, stage, lines } of differences) {
    writer.line(0, '');
    writer.line(
      1,
      `The difference in ${of === explanation.function ? 'its IR' : `the IR of ${spell(of)}`}${stage === 'input' ? '' : ` after ${stage}`}:`,
      'bold',
    );
    writer.some(1, lines, MOST.differenceLines, 'line', (line) =>
      writer.line(1, line, line[0] === '+' ? 'green' : line[0] === '-' ? 'red' : 'dim'),
    );
  }
  if (status === 'unused') return;
  writer.line(0, '');
  const others = edit.rebuilds.slice(1);
  writer.line(
    1,
    'An edit to it would rebuild',
    'bold',
    ` ${others.length === 0 ? 'it alone' : `up to ${counted(edit.rebuilds.length, 'function')}`}, about ${formatDuration(edit.ms)} of work.`,
  );
  if (others.length > 0) writer.line(2, 'Given its body to inline: ', 'dim', names(others));
  if (edit.ifAttributesChange.length > 0)
    writer.line(2, 'Only if its signature or inferred attributes change: ', 'dim', names(edit.ifAttributesChange));
}

export function functionText(explanations: readonly FunctionExplanation[], options: TextOptions): string {
  const writer = new Writer(options);
  writer.some(0, explanations, MOST.functions, 'function', (explanation) => {
    if (explanation !== explanations[0]) writer.line(0, '');
    writeFunction(writer, explanation);
  });
  return writer.toString();
}
