/** What a configuration's `link` makes, and from what. */
import { basename, dirname, join, relative, resolve } from 'node:path';
import type { Link } from './config';
import type { FileTarget } from './file-targets';
import { folderOf, type ConfigNode } from './used-configs';

/** Paths are relative to `cwd`. */
export interface LinkTarget {
  readonly cwd: string;
  readonly type: Link['type'];
  readonly output: string;
  /** Undefined for the default. */
  readonly compiler?: string;
  readonly isCxx: boolean;
  /** Those of the compiler, which also choose the target, the sanitizers and the C++ library. */
  readonly compileFlags: readonly string[];
  readonly objects: readonly string[];
  /** The outputs of all that it uses, in the linker's order. */
  readonly libraries: readonly Pick<LinkTarget, 'type' | 'output'>[];
  readonly flags: readonly string[];
}

export interface LinkSetting {
  readonly outDir: string;
  readonly compiler?: string;
  readonly compileFlags: readonly string[];
  readonly targets: readonly FileTarget[];
}

function isCxx({ input, compiler = '', args }: FileTarget): boolean {
  const languages = args.flatMap((arg, at) => (arg.startsWith('-x') ? arg.slice(2) || args[at + 1] : []));
  const language = languages.at(-1) ?? 'none';
  if (language !== 'none') return language.includes('c++');
  return /\.(?:cc|cp|cpp|cxx|c\+\+|C|CC|CPP|CXX|ii|mm|cppm)$/.test(input) || basename(compiler).includes('++');
}

function defaultName(type: Link['type'], name: string): string {
  return type === 'executable' ? name : `lib${name.replace(/^lib(?=.)/, '')}.${type === 'static' ? 'a' : 'so'}`;
}

/** `known` holds the links of all that the node uses. */
export function linkTargetOf(
  node: ConfigNode,
  { type, output, flags = [] }: Link,
  { outDir, compiler, compileFlags, targets }: LinkSetting,
  known: ReadonlyMap<ConfigNode, LinkTarget>,
): LinkTarget {
  const cwd = dirname(node.path);
  const used = node.used.flatMap((each) => known.get(each) ?? []);
  // An archive cannot record what it needs, such as -lm, so its users are told.
  const needed = used.flatMap((each) => (each.type === 'static' ? each.flags : []));
  return {
    cwd,
    type,
    output: output ?? join(outDir, defaultName(type, basename(folderOf(node)))),
    compiler,
    isCxx: targets.some(isCxx) || used.some((each) => each.isCxx),
    compileFlags,
    objects: targets.map((each) => (each.cwd === cwd ? each.output : resolve(each.cwd, each.output))),
    libraries: used.map((each) => ({
      type: each.type,
      output: relative(folderOf(node), resolve(each.cwd, each.output)),
    })),
    flags: type === 'static' ? flags : [...flags, ...needed],
  };
}
