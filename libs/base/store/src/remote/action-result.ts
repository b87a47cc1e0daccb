/**
 * The part of Bazel's `ActionResult` message that names one output file, in protobuf's wire format:
 * `output_files = 2 { path = 1, digest = 2 { hash = 1, size_bytes = 2 } }`.
 */
import { isKey } from '../local-store';
import { DamagedDownload } from './server';

const wireType = { varint: 0, fixed64: 1, bytes: 2, fixed32: 5 };

function varint(value: number): number[] {
  return value < 128 ? [value] : [128 + (value % 128), ...varint(Math.floor(value / 128))];
}

function bytesField(number: number, ...content: number[]): number[] {
  return [number * 8 + wireType.bytes, ...varint(content.length), ...content];
}

export function actionResultFor(digest: string, size: number): Buffer {
  const digestField = bytesField(2, ...bytesField(1, ...Buffer.from(digest)), 2 * 8 + wireType.varint, ...varint(size));
  return Buffer.from(bytesField(2, ...bytesField(1, ...Buffer.from('defuse')), ...digestField));
}

/** The first field of that number. A server may add fields of its own around it. */
function findField(message: Buffer, number: number): Buffer {
  let offset = 0;
  const readVarint = (): number => {
    let value = 0;
    for (let scale = 1; offset < message.length; scale *= 128) {
      const byte = message[offset++];
      value += (byte % 128) * scale;
      if (byte < 128) break;
    }
    return value;
  };
  while (offset < message.length) {
    const tag = readVarint();
    const type = tag % 8;
    const value = type === wireType.varint || type === wireType.bytes ? readVarint() : 0;
    if (tag === number * 8 + wireType.bytes) return message.subarray(offset, offset + value);
    offset += { [wireType.bytes]: value, [wireType.fixed64]: 8, [wireType.fixed32]: 4 }[type] ?? 0;
  }
  throw new DamagedDownload();
}

export function blobOfActionResult(message: Buffer): string {
  const digest = findField(findField(findField(message, 2), 2), 1).toString('latin1');
  if (!isKey(digest)) throw new DamagedDownload();
  return digest;
}
