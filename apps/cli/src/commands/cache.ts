import { type LocalStore, openLocalStore, parseSize } from '@defuse/store';
import { describeSystemError, UserError } from '@defuse/sys';
import { suggestion, formatBytes } from '@defuse/wording';
import { Journal } from '@defuse/history';
import { columns } from '../arguments';
import { type Arguments, type Command, ExitStatus, UsageError } from '../command';

const number = (value: number): string => value.toLocaleString('en-US');
const entries = (count: number): string => `${number(count)} ${count === 1 ? 'entry' : 'entries'}`;

function parseAgeMs(text: string): number {
  const match = /^(\d+(?:\.\d+)?)([smhd])$/.exec(text);
  if (!match) throw new UsageError(`--older-than: '${text}' is not an age; write one like 12h or 30d`);
  return Number(match[1]) * 1000 * { s: 1, m: 60, h: 3600, d: 86_400 }[match[2] as 's' | 'm' | 'h' | 'd'];
}

type Row = readonly [label: string, value: number];

function describeCounters(counters: ReadonlyMap<string, number>): string {
  const of = (name: string): number => counters.get(name) ?? 0;
  const under = (prefix: string): Row[] =>
    [...counters].flatMap(([name, value]): Row[] =>
      name.startsWith(prefix) ? [[name.slice(prefix.length), value]] : [],
    );
  const reasons = (mode: string) =>
    under(`${mode}:`)
      .sort((a, b) => b[1] - a[1])
      .map(([reason, value]): Row => [`  ${reason}`, value]);
  const figures = (prefix: string) =>
    under(`${prefix}:`)
      .sort()
      .map(([name, value]): Row => [name.replaceAll('-', ' '), value]);
  const section = (title: string, rows: readonly Row[]): string => {
    const shown = rows.map(
      ([label, value]) => [label, label.startsWith('bytes') ? formatBytes(value) : number(value)] as const,
    );
    return rows.length === 0 ? '' : `\n${title}\n${columns(shown)}`;
  };
  const files = under('mode:').reduce((sum, [, value]) => sum + value, 0);
  return [
    section(`Files: ${number(files)}, of which ${number(of('hit'))} came whole from the cache`, [
      ['built function by function', of('mode:functions')],
      ['compiled whole', of('mode:whole-file')],
      ...reasons('whole-file'),
      ['passed to the compiler', of('mode:passthrough')],
      ...reasons('passthrough'),
    ]),
    section('Functions', [
      ['reused', of('functions:reused')],
      ['rebuilt', of('functions:rebuilt')],
    ]),
    section('Upkeep', figures('cache')),
    section('Shared cache', figures('remote')),
    section('Remote workers', figures('queue')),
  ].join('');
}

function showStatistics(store: LocalStore, args: Arguments): string {
  const { directory, maxSize } = store;
  const { counters, ...usage } = store.statistics();
  if (args.has('reset')) store.resetCounters();
  if (args.has('json'))
    return `${JSON.stringify({ directory, ...usage, maxSize, counters: Object.fromEntries(counters) })}\n`;
  const cap = Number.isFinite(maxSize) ? ` of ${formatBytes(maxSize)}` : '';
  return `${directory}: ${entries(usage.entries)}, ${formatBytes(usage.bytes)}${cap}\n${describeCounters(counters)}`;
}

function remove(store: LocalStore, args: Arguments, maxBytes: number, unusedSince?: number): string {
  const { removed, kept } = store.prune({ maxBytes, shrinkTo: maxBytes, unusedSince });
  if (args.has('json')) return `${JSON.stringify({ removed, kept })}\n`;
  return `Removed ${entries(removed.entries)} (${formatBytes(removed.bytes)}), kept ${number(kept.entries)} (${formatBytes(kept.bytes)})\n`;
}

interface Action {
  readonly options: readonly string[];
  /** Returns what to print. */
  run(store: LocalStore, args: Arguments): string;
}

const ACTIONS: Readonly<Record<string, Action>> = {
  stats: { options: ['reset'], run: showStatistics },
  prune: {
    options: ['max-size', 'older-than'],
    run(store, args) {
      const [size, age] = [args.value('max-size'), args.value('older-than')];
      const maxBytes = size === undefined ? store.maxSize : parseSize(size, '--max-size');
      return remove(store, args, maxBytes, age === undefined ? undefined : Date.now() - parseAgeMs(age));
    },
  },
  clear: {
    options: [],
    run(store, args) {
      store.resetCounters();
      new Journal(store.directory).clear();
      return remove(store, args, 0);
    },
  },
};

export const cacheCommand: Command = {
  usage: 'stats|prune|clear [options]',
  options: {
    json: { help: 'Print the figures as JSON' },
    reset: { help: 'stats: zero the counters afterwards' },
    'max-size': { value: 'SIZE', help: 'prune: shrink to this, such as 500M (default: DEFUSE_MAX_SIZE, or 5G)' },
    'older-than': { value: 'AGE', help: 'prune: also remove what was unused for this long, such as 12h or 30d' },
  },
  example: 'defuse cache prune --older-than 30d',
  async run(args) {
    const [name = '', extra] = [...args.operands, ...args.rest];
    if (!Object.hasOwn(ACTIONS, name)) {
      throw new UsageError(
        `expected stats, prune or clear${name && `, not '${name}'${suggestion(name, Object.keys(ACTIONS))}`}`,
      );
    }
    if (extra !== undefined) throw new UsageError(`unexpected argument '${extra}'`);
    const action = ACTIONS[name];
    const foreign = Object.values(ACTIONS)
      .flatMap((other) => (other === action ? [] : other.options))
      .find((option) => args.has(option));
    if (foreign) throw new UsageError(`--${foreign} does not apply to 'cache ${name}'`);
    const store = openLocalStore(process.env);
    try {
      process.stdout.write(action.run(store, args));
    } catch (error) {
      if (!(error as NodeJS.ErrnoException).syscall) throw error;
      throw new UserError(`cannot use the cache in '${store.directory}': ${describeSystemError(error)}`);
    }
    return ExitStatus.ok;
  },
};
