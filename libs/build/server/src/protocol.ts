/**
 * A message is its length in four bytes, and then words that each end in NUL. The first word is its kind.
 *
 * | From a client | Words |
 * |---|---|
 * | `launch` | umask, whether standard error is a terminal, the folder's `device:inode`, the count of arguments, the folder, the compiler, the arguments, the variables |
 * | `ended` | the id of a `run`, and its status or the negated number of its signal |
 * | `cancel` | |
 * | `status`, `settle`, `stop` | none: these come from Defuse's other commands, and are answered by `stdout` |
 *
 * | From the server | Words |
 * |---|---|
 * | `run` | an id, the files for the three streams or nothing to inherit one, a count of variables, those, and a command or nothing for the client's own |
 * | `kill` | the id of a `run` |
 * | `stdout`, `stderr` | none: bytes follow the kind |
 * | `exit` | the status |
 * | `alone` | none: the client is to compile in its own process |
 * | `alive` | none |
 */
import { endianness } from 'node:os';
import type { Environment } from '@defuse/sys';

const HEAD = 4;
const IS_LITTLE = endianness() === 'LE';
/** More than Linux lets a command and its variables take. */
const LONGEST_MESSAGE = 64 << 20;

export function encode(words: readonly (string | number)[], bytes: Uint8Array = Buffer.alloc(0)): Buffer {
  const message = Buffer.concat([Buffer.alloc(HEAD), Buffer.from(`${words.join('\0')}\0`), bytes]);
  message[IS_LITTLE ? 'writeUInt32LE' : 'writeUInt32BE'](message.length - HEAD);
  return message;
}

/** Cuts what arrives into messages, each as its words. */
export class Decoder {
  private rest: Buffer = Buffer.alloc(0);

  /** Throws for what is no message. */
  add(chunk: Buffer): string[][] {
    const messages: string[][] = [];
    this.rest = this.rest.length > 0 ? Buffer.concat([this.rest, chunk]) : chunk;
    while (this.rest.length >= HEAD) {
      const end = HEAD + this.rest[IS_LITTLE ? 'readUInt32LE' : 'readUInt32BE']();
      if (end > LONGEST_MESSAGE) throw new Error('the message is too long');
      if (this.rest.length < end) break;
      messages.push(this.rest.toString('utf8', HEAD, end).replace(/\0$/, '').split('\0'));
      this.rest = this.rest.subarray(end);
    }
    return messages;
  }
}

export interface LaunchMessage {
  readonly pid: number;
  readonly umask: number;
  readonly isTerminal: boolean;
  readonly folderIdentity: string;
  readonly cwd: string;
  readonly compiler: string;
  readonly args: readonly string[];
  readonly env: Environment;
  /** By `elapsed`. */
  readonly began: number;
}

export function parseLaunch(
  [, umask, isTerminal, folderIdentity, count, cwd, compiler, ...rest]: readonly string[],
  pid: number,
  began: number,
): LaunchMessage {
  const env: Record<string, string> = {};
  // Of two variables with one name, a program sees the first.
  for (const variable of rest.slice(Number(count)).reverse()) {
    const cut = variable.indexOf('=');
    if (cut > 0) env[variable.slice(0, cut)] = variable.slice(cut + 1);
  }
  return {
    pid,
    began,
    umask: Number(umask),
    isTerminal: isTerminal === '1',
    folderIdentity,
    cwd,
    compiler,
    args: rest.slice(0, Number(count)),
    env,
  };
}
