/**
 * A worker reads jobs from one socket and answers them there, in order. A message is two lengths, its fields as JSON,
 * and its bulk: a job's IR, or a reply's result.
 */
import { isAscii } from 'node:buffer';
import type { Job, JobFailure } from '../job';

export type Reply =
  { readonly bytes: Buffer; readonly ms: number } | { readonly failure: JobFailure['kind']; readonly message: string };

export const SOCKET = 3;
const HEAD = 8;

function encode(fields: object, bulk: Uint8Array | string): Buffer {
  const json = JSON.stringify(fields);
  const [first, second] = [Buffer.byteLength(json), Buffer.byteLength(bulk)];
  const message = Buffer.allocUnsafe(HEAD + first + second);
  message.writeUInt32LE(first, 0);
  message.writeUInt32LE(second, 4);
  // Text with as many bytes as characters is ASCII, and is then only copied.
  message.write(json, HEAD, first === json.length ? 'latin1' : 'utf8');
  if (typeof bulk !== 'string') message.set(bulk, HEAD + first);
  else message.write(bulk, HEAD + first, second === bulk.length ? 'latin1' : 'utf8');
  return message;
}

function decode(message: Buffer): [fields: object, bulk: Buffer] {
  const end = HEAD + message.readUInt32LE(0);
  return [JSON.parse(message.toString('utf8', HEAD, end)) as object, message.subarray(end)];
}

export function encodeJob(job: Job): Buffer {
  return encode({ ...job, unit: undefined, bitcode: undefined }, job.stage === 'print' ? job.bitcode : job.unit);
}

export function decodeJob(message: Buffer): Job {
  const [fields, bulk] = decode(message);
  const job = fields as Job;
  return Object.assign(
    job,
    job.stage === 'print' ? { bitcode: bulk } : { unit: bulk.toString(isAscii(bulk) ? 'latin1' : 'utf8') },
  );
}

export function encodeReply(reply: Reply): Buffer {
  return 'bytes' in reply ? encode({ ms: reply.ms }, reply.bytes) : encode(reply, '');
}

export function decodeReply(message: Buffer): Reply {
  const [fields, bytes] = decode(message);
  return ('failure' in fields ? fields : { ...fields, bytes }) as Reply;
}

/** Cuts what arrives into messages. They are views of the chunks, which must not be used again. */
export class MessageReader {
  private chunks: Buffer[] = [];
  private length = 0;
  private needed = HEAD;

  add(chunk: Buffer): Buffer[] {
    this.chunks.push(chunk);
    if ((this.length += chunk.length) < this.needed) return [];
    let rest = this.chunks.length === 1 ? chunk : Buffer.concat(this.chunks);
    const messages: Buffer[] = [];
    for (;;) {
      this.needed = rest.length < HEAD ? HEAD : HEAD + rest.readUInt32LE(0) + rest.readUInt32LE(4);
      if (rest.length < this.needed) break;
      messages.push(rest.subarray(0, this.needed));
      rest = rest.subarray(this.needed);
    }
    [this.chunks, this.length] = [rest.length > 0 ? [rest] : [], rest.length];
    return messages;
  }
}
