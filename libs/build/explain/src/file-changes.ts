import type { FileChange } from '@defuse/history';
import { listed } from '@defuse/wording';
import { append } from './compiled-file';

const NOUNS = { header: 'header', flag: 'flag', pass: 'pass', plugin: 'plugin', setting: 'setting' };

function clause(kind: FileChange['kind'], change: FileChange['change'], names: readonly string[]): string {
  if (kind === 'source') return `${names[0]} changed`;
  if (kind === 'compiler' || kind === 'defuse')
    return `${kind === 'defuse' ? 'Defuse' : 'the compiler'} changed ${names[0]}`;
  if (names[0] === '') return kind === 'flag' ? 'the order of the flags changed' : 'the order of the passes changed';
  const isOne = names.length === 1;
  const subject = `the ${NOUNS[kind]}${isOne ? '' : kind === 'pass' ? 'es' : 's'} ${listed(names)}`;
  if (change === 'changed') return `${subject} changed`;
  if (kind === 'header')
    return `${subject} ${isOne ? 'is' : 'are'} ${change === 'added' ? 'now' : 'no longer'} included`;
  return `${subject} ${isOne ? 'was' : 'were'} ${change}`;
}

/** One clause for each kind of change, such as `the headers a.h and b.h changed`. */
export function clausesOf(changes: readonly FileChange[]): string[] {
  const groups = new Map<string, FileChange[]>();
  for (const change of changes) append(groups, `${change.kind} ${change.change}`, change);
  return [...groups.values()].map((group) =>
    clause(
      group[0].kind,
      group[0].change,
      group.map(({ name }) => name),
    ),
  );
}
