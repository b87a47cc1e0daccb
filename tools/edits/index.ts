/**
 * Seeded random edits to real C and C++ files. Edits pile up and keep the file valid.
 * Inserted calls stand behind a volatile zero, so they are compiled and never run.
 */
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Random, run, scratchFolder } from '@defuse/testing';
import { findCompiledFunctions, type CompiledFunction, type Line, type SourceFile } from './sites';

/** The everyday edits: a changed constant, a new call, a new string, a new function with its call, a new line. */
export const BODY_EDITS = ['constant', 'call', 'string', 'function', 'line'] as const;
/** These also stay within functions: `undo` takes an earlier insertion out again. */
export const OTHER_BODY_EDITS = ['undo', 'warning', 'comment', 'unused-function'] as const;
export const DECLARATION_EDITS = ['type', 'macro', 'header'] as const;
export type EditKind = (typeof BODY_EDITS | typeof OTHER_BODY_EDITS | typeof DECLARATION_EDITS)[number];

export interface Edit {
  readonly kind: EditKind;
  readonly path: string;
  /** The file's new contents. Save them before asking for the next edit. */
  readonly contents: Buffer;
  readonly description: string;
}

export interface EditorOptions {
  readonly compiler: string;
  readonly flags: readonly string[];
  readonly source: string;
  /** Headers that may be edited too. */
  readonly headers?: readonly string[];
  readonly seed: number;
  /** Where the compiler runs. */
  readonly cwd?: string;
}

type Change = [file: SourceFile, description: string];

const CONSTANT = /(?<=(?:[=+<>,(|^-]|return) ?)(?:[1-9]\d{0,5}|0)(?=[UL]* ?[;,)])/;
const ATTEMPTS = 200;

export class SourceEditor {
  private readonly random: Random;
  readonly files: SourceFile[];
  private readonly functions: CompiledFunction[];
  readonly editable: CompiledFunction[];
  private readonly insertions: [SourceFile, Line[]][] = [];
  private count = 1;

  constructor(private readonly options: EditorOptions) {
    this.random = new Random(options.seed);
    this.files = [options.source, ...(options.headers ?? [])].map((path) => ({
      path: resolve(path),
      lines: readFileSync(path, 'latin1')
        .split('\n')
        .map((text) => ({ text })),
    }));
    this.functions = findCompiledFunctions(options.compiler, options.flags, this.files, options.cwd);
    this.editable = this.functions.filter(({ statements }) => statements.length > 0);
    if (this.editable.length === 0) throw new Error(`${options.source} has no statement to edit`);
  }

  /** An edit of one of the kinds, in a function chosen uniformly. A kind that finds no place gives way to another. */
  next(kinds: readonly EditKind[] = BODY_EDITS): Edit {
    let kind = this.random.pick(kinds);
    for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
      const edit = this.attempt(kind);
      if (edit) return edit;
      if (attempt % 20 === 0) kind = this.random.pick(kinds);
    }
    throw new Error(`${this.options.source} has no place for an edit of kind ${kinds.join(' or ')}`);
  }

  /** Undefined if the function that it picks has no place for such an edit. */
  attempt(kind: EditKind): Edit | undefined {
    const change = this.change(kind, this.random.pick(this.editable));
    if (!change) return undefined;
    this.count++;
    return { kind, path: change[0].path, contents: contentsOf(change[0]), description: `${kind}: ${change[1]}` };
  }

  private change(kind: EditKind, target: CompiledFunction): Change | undefined {
    const { file, name, start } = target;
    const line = this.random.pick(target.statements);
    const [id, value] = [`edit_${this.count}`, this.random.between(2, 9999)];
    const guarded = (statement: string): string => `  { volatile int ${id} = 0; if (${id}) ${statement}; }`;
    const helper = [`static int ${id}_helper(int x) {`, `  x ^= x >> 3;`, `  return x * ${value} + 1;`, '}'];
    const insert = (...groups: [Line, string[]][]): Change => {
      this.insertions.push([file, groups.flatMap(([before, texts]) => insertBefore(file, before, texts))]);
      return [file, `in ${name}`];
    };
    switch (kind) {
      case 'constant':
        // A constant in a string, a subscript or a macro's argument may not be free to change.
        if (
          !CONSTANT.test(line.text) ||
          /["'[]|\/[*/]|\b[A-Z_]+\(|__builtin|\w<\w/.test(line.text) ||
          /[=,(n] ?0[;,)]/.test(line.text)
        )
          return undefined;
        line.text = line.text.replace(CONSTANT, (digits) => String(Number(digits) + 1));
        return [file, `in ${name}`];
      case 'call':
        return insert([line, [guarded(this.callFrom(target) ?? `__builtin_printf("%d", ${value})`)]]);
      case 'string':
        return insert([line, [guarded(`__builtin_printf("edit ${value}: %d\\n", ${id})`)]]);
      case 'function':
        return start && insert([start, helper], [line, [guarded(`${id} = ${id}_helper(${id})`)]]);
      case 'line':
        return insert([line, [`  { volatile int ${id} = ${value}; (void)${id}; }`]]);
      case 'warning':
        return insert([line, [`  { int ${id}_unused; volatile char ${id} = ${value + 256}; (void)${id}; }`]]);
      case 'comment':
        return insert([line, [`  /* ${id} }`, '     { */']]);
      case 'unused-function':
        return start && insert([start, helper]);
      case 'undo':
        return this.undo();
      case 'type':
        return this.addMember(this.random.pick(this.files), id);
      case 'macro':
        return this.changeMacro(this.random.pick(this.files)) ?? this.defineAndUse(target, line, id, value);
      case 'header': {
        if (this.files.length === 1) return undefined;
        const header = this.random.pick(this.files.slice(1));
        header.lines.unshift({ text: `struct ${id};` });
        return [header, `a declaration in ${header.path}`];
      }
    }
  }

  /** Only C lets a zero stand for any pointer or scalar, and has no members or overloads. */
  private callFrom(caller: CompiledFunction): string | undefined {
    if (!this.options.source.endsWith('.c')) return undefined;
    const earlier = this.functions.slice(0, this.functions.indexOf(caller));
    const callable = earlier.filter(({ file, parameterCount }) => file === caller.file && parameterCount !== undefined);
    if (callable.length === 0) return undefined;
    const { name, parameterCount } = this.random.pick(callable);
    return `(void)${name}(${new Array<string>(parameterCount ?? 0).fill('0').join(', ')})`;
  }

  private undo(): Change | undefined {
    if (this.insertions.length === 0) return undefined;
    const [[file, lines]] = this.insertions.splice(this.random.between(0, this.insertions.length - 1), 1);
    if (!lines.every((line) => file.lines.includes(line))) return undefined;
    for (const line of lines) file.lines.splice(file.lines.indexOf(line), 1);
    return [file, `${lines.length} lines removed`];
  }

  private addMember(file: SourceFile, id: string): Change | undefined {
    const isOpening = (index: number): boolean => /^(?:typedef )?struct\b[\w ]*\{?\s*$/.test(file.lines[index].text);
    const openings = [...file.lines.keys()].filter(isOpening);
    if (openings.length === 0) return undefined;
    const opening = this.random.pick(openings);
    const closing = file.lines.find((line, index) => index > opening && line.text.startsWith('}'));
    if (!closing) return undefined;
    const [member] = insertBefore(file, closing, [`  int ${id};`]);
    if (this.compiles(file)) return [file, `a member in ${file.lines[opening].text}`];
    file.lines.splice(file.lines.indexOf(member), 1);
    return undefined;
  }

  private changeMacro(file: SourceFile): Change | undefined {
    const definition = /^(\s*#\s*define\s+\w+\s+)([1-9]\d{0,5})(?=\s*(?:$|\/[*/]))/;
    const candidates = file.lines.filter(({ text }) => definition.test(text));
    if (candidates.length === 0) return undefined;
    const line = this.random.pick(candidates);
    const before = line.text;
    line.text = before.replace(definition, (_, head: string, digits: string) => head + String(Number(digits) + 1));
    if (this.compiles(file)) return [file, line.text];
    line.text = before;
    return undefined;
  }

  private defineAndUse({ file, name }: CompiledFunction, line: Line, id: string, value: number): Change {
    insertBefore(file, line, [`  { volatile int ${id} = ${id.toUpperCase()}; (void)${id}; }`]);
    file.lines.unshift({ text: `#define ${id.toUpperCase()} ${value}` });
    return [file, `a new macro, used in ${name}`];
  }

  private scratch?: string;

  private compiles(file: SourceFile): boolean {
    const { compiler, flags, source, cwd } = this.options;
    const copy = join((this.scratch ??= scratchFolder()), 'edited');
    writeFileSync(copy, contentsOf(file));
    return (
      run(compiler, [...flags, '-fsyntax-only', '-Xclang', '-remap-file', '-Xclang', `${file.path};${copy}`, source], {
        cwd,
      }).status === 0
    );
  }
}

function insertBefore(file: SourceFile, before: Line, texts: readonly string[]): Line[] {
  const lines = texts.map((text) => ({ text }));
  file.lines.splice(file.lines.indexOf(before), 0, ...lines);
  return lines;
}

export function contentsOf(file: SourceFile): Buffer {
  return Buffer.from(file.lines.map(({ text }) => text).join('\n'), 'latin1');
}
