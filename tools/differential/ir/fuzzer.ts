/** Damages IR at random. Whatever comes of it, Defuse must either read it or say where it is wrong. */
import { IrError } from '@defuse/ir';
import type { Random } from '@defuse/testing';
import { assemble, differenceFrom, throughLibrary, throughPipeline } from './round-trip';

export interface Seed {
  readonly text: string;
  /** The LLVM release that reads it. */
  readonly release: number;
}

const tokenPattern = /[%@!#$]?"[^"\n]*"|[%@!#$]?[-\w$.]+|\s+|[^]/g;
const awkward = [
  ...'{}()[]<>*,=:;"!#%@$^|\\\0\r\n é',
  '/*',
  '...',
  '%0',
  '%1',
  '@0',
  '!0',
  '#0',
  '0',
  '-1',
  '4294967296',
  '9'.repeat(40),
  '1e999',
  '0x',
  '0xK1',
  'i0',
  'i1',
  'i8388608',
  'void',
  'label',
  'token',
  'metadata',
  'x86_amx',
  'ptr',
  'null',
  'undef',
  'zeroinitializer',
  'define',
  'declare',
  'type',
  'opaque',
  'distinct',
  'vscale x',
  'addrspace(1)',
  'c""',
  '%""',
  '@""',
  '%$$0$',
  '@$$g0$',
  '%"~0"',
  'withheld',
];

/** Tokens of one class can often stand for each other, which takes the damage past the first checks. */
function classOf(token: string): string {
  return /^i\d+$/.test(token) ? 'type' : /^-?\d/.test(token) ? 'number' : /^[a-z]/.test(token) ? 'word' : token[0];
}

function damageTokens(text: string, random: Random): string {
  const tokens = text.match(tokenPattern) ?? [''];
  const somewhere = (): number => {
    const at = random.between(0, tokens.length - 1);
    return tokens[at].trim() === '' ? Math.max(0, at - 1) : at;
  };
  const at = somewhere();
  const sameClass = (): string => random.pick(tokens.filter((token) => classOf(token) === classOf(tokens[at])));
  const edits = [
    () => '',
    () => random.pick(awkward),
    () => `${random.pick(awkward)} ${tokens[at]}`,
    () => tokens[at] + random.pick(awkward),
    () => tokens[somewhere()],
    () => `${tokens[at]} `.repeat(random.pick([2, 600, 5000])),
    () => `${tokens[at]}\n`,
    () => `${tokens[at]} ; "{ %x\n`,
    sameClass,
    sameClass,
    sameClass,
    sameClass,
  ];
  tokens[at] = random.pick(edits)();
  return tokens.join('');
}

function damageLines(text: string, random: Random): string {
  const lines = text.split('\n');
  const taken = lines.splice(random.between(0, lines.length - 1), 1);
  for (let copies = random.between(0, 2); copies > 0; copies--)
    lines.splice(random.between(0, lines.length), 0, ...taken);
  return lines.join('\n');
}

export function damage(text: string, random: Random): string {
  const choice = random.next();
  const at = random.between(0, text.length);
  const damaged =
    choice < 0.75
      ? damageTokens(text, random)
      : choice < 0.9
        ? damageLines(text, random)
        : choice < 0.93
          ? text.slice(0, at)
          : text.slice(0, at) + String.fromCharCode(random.between(0, 255)) + text.slice(at + random.between(0, 1));
  return random.chance(0.25) ? damage(damaged, random) : damaged;
}

export interface Verdict {
  readonly isAccepted: boolean;
  readonly fault?: string;
}

async function outcome(read: () => string | Promise<string>): Promise<string | Error> {
  try {
    return await read();
  } catch (error) {
    return error as Error;
  }
}

/** With a `release`, what both Defuse and that LLVM accept must also come back the same. */
export async function judge(text: string, release?: number): Promise<Verdict> {
  const results = [await outcome(() => throughLibrary(text)), await outcome(() => throughPipeline(text))];
  const errors = results.filter((result) => typeof result !== 'string');
  const isAccepted = errors.length === 0;
  const crash = errors.find((error) => !(error instanceof IrError));
  if (crash) return { isAccepted, fault: `an error with no place: ${crash.stack}` };
  if (errors.length === 1)
    return {
      isAccepted,
      fault: `only the ${errors[0] === results[0] ? 'library' : 'pipeline'} refuses it: ${errors[0].message}`,
    };
  for (const printed of isAccepted ? (results as string[]) : []) {
    const again = await outcome(() => throughLibrary(printed));
    if (typeof again !== 'string') return { isAccepted, fault: `what was printed cannot be read: ${again.message}` };
  }
  // LLVM takes a null byte for white space. To Defuse it is a sign of a damaged file.
  const original = release === undefined || text.includes('\0') ? undefined : assemble(text, release);
  if (release === undefined || !Buffer.isBuffer(original)) return { isAccepted };
  if (!isAccepted) return { isAccepted, fault: `LLVM accepts what Defuse refuses: ${errors[0].message}` };
  return {
    isAccepted,
    fault: (results as string[]).map((printed) => differenceFrom(original, printed, release)).find(Boolean),
  };
}
