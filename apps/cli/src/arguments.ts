import { parseArgs } from 'node:util';
import { suggestion } from '@defuse/wording';
import { UsageError, type Arguments, type Command, type OptionSpec } from './command';

const HELP: Record<string, OptionSpec> = { help: { short: 'h', help: 'Show this help' } };

export function parseArguments(command: Command, words: readonly string[]): Arguments {
  const specs = { ...command.options, ...HELP };
  const options = Object.fromEntries(
    Object.entries(specs).map(([name, { value, short }]) => [
      name,
      { type: value ? 'string' : 'boolean', ...(short && { short }) } as const,
    ]),
  );
  const { tokens } = parseArgs({ args: [...words], options, strict: false, allowPositionals: true, tokens: true });
  const end = tokens.find(({ kind }) => kind === 'option-terminator')?.index ?? words.length;
  const operands: string[] = [];
  const given = new Map<string, string[]>();
  for (const token of tokens) {
    if (token.index >= end) break;
    if (token.kind === 'positional') operands.push(token.value);
    if (token.kind !== 'option') continue;
    const typed = words[token.index].replace(/=.*/, '');
    // With one dash, as LLVM spells it, `-passes` would be read as `-p asses`.
    if (!Object.hasOwn(specs, token.name) || (typed.length > 2 && Object.hasOwn(specs, typed.slice(1)))) {
      const isCompilerFlag =
        command.usage.includes('COMPILER FLAGS') && /^-(?:[OgWDIUfm]|std|c$)|^--target/.test(typed);
      const hint = isCompilerFlag
        ? "; compiler flags go after '--'"
        : suggestion(
            typed,
            Object.keys(specs).map((name) => `--${name}`),
          );
      throw new UsageError(`unknown option '${typed}'${hint}`);
    }
    const { value } = specs[token.name];
    const lacksValue = token.value === undefined || (!token.inlineValue && token.value.startsWith('--'));
    if (value && lacksValue) throw new UsageError(`${token.rawName} needs a value: ${token.rawName} ${value}`);
    if (!value && token.inlineValue) throw new UsageError(`${token.rawName} takes no value`);
    given.set(token.name, [...(given.get(token.name) ?? []), token.value ?? '']);
  }
  return {
    operands,
    rest: words.slice(end + 1),
    has: (option) => given.has(option),
    value: (option) => given.get(option)?.at(-1),
    values: (option) => given.get(option) ?? [],
  };
}

export function columns(rows: readonly (readonly [string, string])[]): string {
  const width = Math.max(...rows.map(([left]) => left.length));
  return rows.map(([left, right]) => `  ${left.padEnd(width)}  ${right}\n`).join('');
}

export function helpOf(name: string, summary: string, command: Command): string {
  const options = Object.entries({ ...command.options, ...HELP }).map(
    ([long, { short, value, multiple, help }]): [string, string] => [
      `${short ? `-${short}, ` : '    '}--${long}${value ? ` ${value}` : ''}`,
      multiple ? `${help} (may be repeated)` : help,
    ],
  );
  return `${summary}.\n\nUsage: defuse ${name} ${command.usage}\n\nOptions:\n${columns(options)}\nExample:\n  ${command.example}\n`;
}
