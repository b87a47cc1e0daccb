/** Reads a command line of gcc's kind without asking a driver, for compiles that are cached as whole commands. */
import { basename, extname, isAbsolute, join, relative, dirname } from 'node:path';
import { realPathOf } from '@defuse/sys';

/** An option with its value, which may stand apart. */
export interface Argument {
  /** Empty for an operand. */
  readonly name: string;
  readonly value?: string;
  readonly words: readonly string[];
}

export interface CommandLine {
  readonly all: readonly Argument[];
  readonly source: string;
  readonly output: string;
  /** By `-x` or the source's name, as `-x` spells it. Empty if that is none that the preprocessor reads. */
  readonly language: string;
}

const JOINED_OR_APART =
  /^(-(?:o|x|[IDUBL]|M[FTQJ]|include(?!-pch)|imacros|isystem(?!-)|iquote|idirafter|isysroot|iprefix|iwithprefix(?:before)?|imultilib))(.*)$/s;
const APART =
  /^(?:-X(?:assembler|preprocessor|linker|clang)|-mllvm|--param|-aux-info|-dump(?:base(?:-ext)?|dir)|-target|-arch|--sysroot|--?serialize-diagnostics|-include-pch|-wrapper|-specs|-ivfsoverlay|--config|-[luTz])$/;
const LANGUAGES: readonly (readonly [RegExp, string])[] = [
  [/\.c$/, 'c'],
  [/\.(?:cc|cp|cpp|cxx|c\+\+|C|CPP)$/, 'c++'],
  [/\.(?:S|sx)$/, 'assembler-with-cpp'],
];
const HEADER = /\.(?:h|hh|hp|hpp|hxx|h\+\+|H)$/;
const NAMES_A_PATH = /^-(?:I|include|include-pch|imacros|isystem|iquote|idirafter|isysroot|-sysroot)$/;
const ENDS_IN_A_PATH = /^(--sysroot=|-fprofile-(?:instr-|sample-)?use=|-fsanitize-\w*list=|-specs=)(.*)$/s;

export function argumentsIn(args: readonly string[]): Argument[] {
  const all: Argument[] = [];
  for (let at = 0; at < args.length; at++) {
    const word = args[at];
    const [, name = word, joined = ''] = /^-objc/.test(word) ? [] : (JOINED_OR_APART.exec(word) ?? []);
    if (joined !== '') all.push({ name, value: joined, words: [word] });
    else if (JOINED_OR_APART.test(word) || APART.test(word))
      all.push({ name, value: args[at + 1], words: args.slice(at, ++at + 1) });
    else all.push(/^[-@]./.test(word) ? { name, words: [word] } : { name: '', value: word, words: [word] });
  }
  return all;
}

export function stemOf(path: string): string {
  return path.slice(0, path.length - extname(path).length);
}

/** Undefined unless it makes one file from one source, with no link. Response files must have been expanded. */
export function readCommandLine(args: readonly string[]): CommandLine | undefined {
  const all = argumentsIn(args);
  const has = (name: string): boolean => all.some((each) => each.name === name);
  const operands = all.filter(({ name }) => name === '');
  const source = operands[0]?.value;
  if (operands.length !== 1 || source === undefined || source === '-') return undefined;
  const stated = all
    .slice(0, all.indexOf(operands[0]))
    .findLast(({ name, value }) => name === '-x' && value !== 'none')?.value;
  const isHeader = stated === undefined ? HEADER.test(source) : stated.endsWith('-header');
  const ending = has('--precompile') ? '.pcm' : has('-S') ? '.s' : has('-c') ? '.o' : undefined;
  if (ending === undefined && !isHeader) return undefined;
  const output =
    all.findLast(({ name }) => name === '-o')?.value ??
    (isHeader ? `${source}.gch` : stemOf(basename(source)) + ending);
  const language = stated ?? LANGUAGES.find(([pattern]) => pattern.test(source))?.[1];
  return { all, source, output, language: LANGUAGES.find(([, name]) => name === language)?.[1] ?? '' };
}

/** The paths of sources and headers below `base`, spelled from `cwd`, so that two checkouts give one command. */
export function withRelativePaths(args: readonly string[], base: string, cwd: string): string[] {
  const respell = (path: string): string => {
    if (!isAbsolute(path) || !`${path}/`.startsWith(`${base.replace(/\/+$/, '')}/`)) return path;
    const [real, spelled] = [realPathOf(path), relative(cwd, path).replace(/^-/, './-') || '.'];
    // Across a link, `..` leads elsewhere.
    const isSame =
      real === undefined
        ? realPathOf(dirname(path)) === realPathOf(join(cwd, dirname(spelled)))
        : real === realPathOf(`${cwd}/${spelled}`);
    return isSame ? spelled : path;
  };
  return argumentsIn(args).flatMap(({ name, value, words }) => {
    const [, option, path] = ENDS_IN_A_PATH.exec(name) ?? [];
    if (path !== undefined) return option + respell(path);
    if (value === undefined || (name !== '' && !NAMES_A_PATH.test(name))) return words;
    return words.length === 1 ? name + respell(value) : [name, respell(value)];
  });
}
