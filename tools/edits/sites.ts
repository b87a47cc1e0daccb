/** Finds the places in a source file where an edit changes code that is really compiled. */
import { resolve } from 'node:path';
import { lex } from '@defuse/c-source';
import { runOk } from '@defuse/testing';

/** An object, so that a place stays valid while lines are inserted above it. */
export interface Line {
  text: string;
}

export interface SourceFile {
  readonly path: string;
  readonly lines: Line[];
}

export interface CompiledFunction {
  readonly name: string;
  readonly file: SourceFile;
  /** The first line of its definition, where another definition can go before it. */
  readonly start?: Line;
  /** Known where a zero will do for each of them. */
  readonly parameterCount?: number;
  /** Lines that hold one whole statement, where another statement can go before it. */
  readonly statements: Line[];
}

const STATEMENT =
  /^\s+(?:return\b|(?!while\b|for\b|if\b|else\b|do\b)[*(]*[\w.>[\]*)-]+\s*(?:[-+|&^]?=[^=]|\(|\+\+|--)).*;$/;
const SCALAR_PARAMETER =
  /\*|^\s*(?:const )?(?:int|char|short|long|unsigned|float|double|size_t|u?int\d+_t|[ui](?:8|16|32|64))\b/;

function code(line: Line | undefined): string {
  let text = line?.text ?? '';
  for (const { kind, text: token, start } of [...lex(text)].reverse()) {
    if (kind === 'literal' || kind === 'comment')
      text = text.slice(0, start) + (kind === 'literal' ? '""' : '') + text.slice(start + token.length);
  }
  return text.trimEnd();
}

function isBalanced(text: string): boolean {
  return text.split('(').length === text.split(')').length;
}

function isStatement(lines: readonly Line[], index: number): boolean {
  let above = index - 1;
  while (above > 0 && code(lines[above]) === '') above--;
  const [own, before] = [code(lines[index]), code(lines[above])];
  return (
    STATEMENT.test(own) &&
    isBalanced(own) &&
    !/[{}]/.test(own) &&
    /[;{}]$/.test(before) &&
    isBalanced(before) &&
    !/^\s*#/.test(before)
  );
}

function startOf(lines: readonly Line[], nameIndex: number): Line | undefined {
  for (let index = nameIndex; index > 0 && /^\w/.test(lines[index].text); index--) {
    if (/^\s*$|(?:\*\/|[;}])\s*$|^\/\//.test(lines[index - 1].text)) return lines[index];
  }
  return undefined;
}

function parameterCountOf(lines: readonly Line[], nameIndex: number, name: string): number | undefined {
  const head = lines
    .slice(nameIndex, nameIndex + 12)
    .map(code)
    .join(' ');
  const list = new RegExp(`\\b${name}\\s*\\(([^(){};#]*)\\)\\s*\\{`).exec(head)?.[1];
  if (list === undefined) return undefined;
  if (/^\s*(?:void)?\s*$/.test(list)) return 0;
  return list.split(',').every((parameter) => SCALAR_PARAMETER.test(parameter)) ? list.split(',').length : undefined;
}

/** The line table of an unoptimised compile says which lines became code. The functions come in source order. */
export function findCompiledFunctions(
  compiler: string,
  flags: readonly string[],
  files: readonly SourceFile[],
  cwd?: string,
): CompiledFunction[] {
  const options = ['-w', '-g0', '-gline-tables-only', '-Xclang', '-disable-llvm-passes', '-S', '-emit-llvm', '-o', '-'];
  const ir = runOk(compiler, [...flags, ...options, files[0].path], { cwd });
  const nodes = new Map([...ir.matchAll(/^!(\d+) = (?:distinct )?(!DI.*)$/gm)].map((match) => [match[1], match[2]]));
  const field = (node: string, name: string): string => new RegExp(`[( ]${name}: [!"]?([^,")]*)`).exec(node)?.[1] ?? '';
  const linesByScope = new Map<string, Set<number>>();
  for (const node of nodes.values()) {
    if (!node.startsWith('!DILocation')) continue;
    const scope = field(node, 'scope');
    linesByScope.set(scope, (linesByScope.get(scope) ?? new Set<number>()).add(Number(field(node, 'line')) - 1));
  }
  const found = new Map<string, [number, CompiledFunction]>();
  for (const [scope, indices] of linesByScope) {
    const node = nodes.get(scope) ?? '';
    const fileNode = nodes.get(field(node, 'file')) ?? '';
    const file = files.find(({ path }) => path === resolve(field(fileNode, 'directory'), field(fileNode, 'filename')));
    const [name, index] = [field(node, 'name'), Number(field(node, 'line')) - 1];
    if (
      !file ||
      !node.startsWith('!DISubprogram') ||
      index < 0 ||
      /\bconst(?:expr|eval)\b/.test(file.lines[index].text)
    )
      continue;
    const { lines } = file;
    const statements = [...indices]
      .sort((left, right) => left - right)
      .filter((at) => at > index && isStatement(lines, at));
    const parameterCount = /^\w+$/.test(name) ? parameterCountOf(lines, index, name) : undefined;
    const compiled = {
      name,
      file,
      start: startOf(lines, index),
      parameterCount,
      statements: statements.map((at) => lines[at]),
    };
    found.set(`${file.path}:${index}`, [index, compiled]);
  }
  return [...found.values()].sort((left, right) => left[0] - right[0]).map(([, compiled]) => compiled);
}
