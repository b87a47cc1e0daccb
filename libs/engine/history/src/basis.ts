/** What a compile as a whole was given, and how that differs from the compile before. */
import { keyOf } from '@defuse/graph';

export interface FileChange {
  readonly kind: 'source' | 'header' | 'flag' | 'compiler' | 'pass' | 'plugin' | 'setting' | 'defuse';
  readonly name: string;
  readonly change: 'added' | 'removed' | 'changed';
}

interface Identified {
  readonly name: string;
  readonly identity: string;
}

export interface Given {
  /** Defuse's own version and code. */
  readonly defuse: Identified;
  readonly compiler?: Identified & { readonly program: string };
  /** The main file first. */
  readonly files: readonly { readonly path: string; readonly hash: string }[];
  /** As the user wrote them. */
  readonly args: readonly string[];
  /** As the driver expanded them. */
  readonly expanded: readonly string[];
  readonly passes: readonly (Identified & {
    readonly plugin?: string;
    readonly step?: { readonly parameters: object };
  })[];
  readonly split?: string;
}

/** Each name with a short hash of what stands behind it. */
type Table = readonly (readonly [name: string, version: string])[];

export interface Basis extends Pick<Given, 'defuse' | 'compiler'> {
  readonly tables: Readonly<Record<'source' | 'header' | 'flag' | 'expanded' | 'pass' | 'plugin' | 'setting', Table>>;
}

const short = (text: string): string => keyOf(text).slice(0, 8);

/** Only flags whose values are known to be harmless are kept as they are. A macro's value may be a password. */
const SHOWS_ITS_VALUE =
  /^(?:-[IUOgx]|-i(?:quote|system|dirafter|nclude|macros|sysroot)|--?(?:std|target|sysroot|triple)|-m(?!llvm)|-W(?![pal],)|-f(?!plugin|random-seed))[^\s"']*(?: [^\s"']+)?$/;
const NAMES_AN_OUTPUT = /^-(?:o|M[FTQ]|dependency-file|main-file-name)(?: |$)/;

function flagTable(args: readonly string[]): Table {
  const flags: string[] = [];
  for (const arg of args) {
    const takesIt =
      /^-(?:[DIUx]|o|M[FTQ]|X\w+|mllvm|i[a-z-]+|target[a-z-]*|triple|dependency-file|main-file-name)$/.test(
        flags.at(-1) ?? '',
      );
    if (takesIt) flags.push(`${flags.pop()?.replace(/^-[^DIU].*/, '$& ')}${arg}`);
    else flags.push(arg);
  }
  const versions = new Map<string, string>();
  for (const flag of flags.filter((each) => each.startsWith('-') && !NAMES_AN_OUTPUT.test(each))) {
    const name =
      SHOWS_ITS_VALUE.test(flag) && !flag.includes('://')
        ? flag
        : (/^-[\w+.,-]*(?: -[\w-]+)?/.exec(flag) as RegExpExecArray)[0];
    versions.set(name, short(`${versions.get(name) ?? ''}${flag}`));
  }
  // What has no name of its own, and the order, show only as a whole.
  return [...versions, ['', short(flags.filter((flag) => !NAMES_AN_OUTPUT.test(flag)).join('\0'))]];
}

export function basisOf({ defuse, compiler, files, args, expanded, passes, split }: Given): Basis {
  const [source, ...header] = files.map(({ path, hash }) => [path, hash.slice(0, 12)] as const);
  const tables = {
    source: [source],
    header,
    flag: flagTable(args),
    expanded: flagTable(expanded),
    pass: passes.map(({ name, step }) => [name, short(JSON.stringify(step?.parameters ?? {}))] as const),
    plugin: passes.flatMap(({ name, identity, plugin }) =>
      plugin ? [[`${name}\t${plugin}`, short(identity)] as const] : [],
    ),
    setting: split === undefined ? [] : [['DEFUSE_SPLIT', split] as const],
  };
  return { defuse, compiler, tables };
}

export function compareBases(before: Basis, after: Basis): FileChange[] {
  const compare = (table: keyof Basis['tables'], kind = table as FileChange['kind']): FileChange[] => {
    const [old, current] = [new Map(before.tables[table]), new Map(after.tables[table])];
    return [...new Set([...old.keys(), ...current.keys()])]
      .filter((name) => old.get(name) !== current.get(name))
      .map((name) => ({ kind, name, change: !old.has(name) ? 'added' : current.has(name) ? 'changed' : 'removed' }));
  };
  const tool = (kind: 'compiler' | 'defuse'): FileChange[] => {
    const [old, current] = [before[kind], after[kind]];
    if (!old || !current || old.identity === current.identity) return [];
    return [
      {
        kind,
        name: old.name === current.name ? `to another build of ${current.name}` : `from ${old.name} to ${current.name}`,
        change: 'changed',
      },
    ];
  };
  const compiler = tool('compiler');
  // The expansion shows what a response file or `-march=native` hides, but differs all over between compilers.
  const flags = [compare('flag'), compiler.length > 0 ? [] : compare('expanded', 'flag')];
  const named = flags.map((changes) => changes.filter(({ name }) => name !== '')).find((changes) => changes.length > 0);
  const passes = compare('pass');
  const isReordered = passes.length === 0 && before.tables.pass.join() !== after.tables.pass.join();
  const plugins = compare('plugin')
    .filter(({ name, change }) => change === 'changed' && !passes.some((pass) => name.startsWith(`${pass.name}\t`)))
    .map(({ name }) => name.slice(name.indexOf('\t') + 1));
  return [
    ...tool('defuse'),
    ...compiler,
    ...(named ?? flags[1]),
    ...passes,
    ...(isReordered ? [{ kind: 'pass', name: '', change: 'changed' } as const] : []),
    ...[...new Set(plugins)].map((name) => ({ kind: 'plugin', name, change: 'changed' }) as const),
    ...compare('setting'),
    ...compare('source'),
    ...compare('header'),
  ];
}
