/** The bytes of one entry, on disk and on a server. docs/cache.md describes them. */
import { createHash, hash } from 'node:crypto';
import { brotliCompress, brotliCompressSync, brotliDecompressSync, constants, inflateRawSync } from 'node:zlib';
import type { BrotliOptions } from 'node:zlib';

/** Part of every folder name and remote key, so that no version meets the entries of a later one. */
export const formatVersion = 2;

/** Version 1 had the same entries, but no packs. */
export const formerVersion = 1;

const magicOf = (version: number): number => 0x44465a00 + version;
const stored = 0;
/** Method 1 is DEFLATE, which only version 1 wrote. */
const brotli = 2;
const checksumOffset = 9;
const headerSize = checksumOffset + 32;

/** Up to this size a file takes one block, compressed or not. */
const smallValue = 4096 - headerSize;

/** From this size on, compressing is worth a trip to another thread. */
const largeValue = 256 * 1024;

const hashInput = Buffer.allocUnsafeSlow(32 * 1024);

/** In hexadecimal. Copying a small payload for a one-call hash is cheaper than making a hash object. */
function checksum(key: string, header: Buffer, payload: Uint8Array): string {
  const start = hashInput.write(key, 'latin1') + checksumOffset;
  header.copy(hashInput, start - checksumOffset, 0, checksumOffset);
  if (start + payload.length > hashInput.length) {
    return createHash('sha256').update(hashInput.subarray(0, start)).update(payload).digest('hex');
  }
  hashInput.set(payload, start);
  return hash('sha256', hashInput.subarray(0, start + payload.length));
}

function seal(key: string, value: Uint8Array, compressed?: Buffer): Buffer {
  const payload = compressed && compressed.length < value.length ? compressed : value;
  const entry = Buffer.allocUnsafe(headerSize + payload.length);
  entry.writeUInt32BE(magicOf(formatVersion), 0);
  entry[4] = payload === value ? stored : brotli;
  entry.writeUInt32BE(value.length, 5);
  entry.write(checksum(key, entry, payload), checksumOffset, 'hex');
  entry.set(payload, headerSize);
  return entry;
}

function compression({ length }: Uint8Array, quality: number): BrotliOptions {
  const params = { [constants.BROTLI_PARAM_QUALITY]: quality, [constants.BROTLI_PARAM_SIZE_HINT]: length };
  return { params, chunkSize: Math.max(constants.Z_MIN_CHUNK, length >> 2) };
}

/** Only a large value gives a promise: thousands of small ones should not each wait for a turn of the event loop. */
export function encodeEntry(key: string, value: Uint8Array, isHot = false): Buffer | Promise<Buffer> {
  if (isHot || value.length <= smallValue) return seal(key, value);
  const options = compression(value, 4);
  if (value.length < largeValue) return seal(key, value, brotliCompressSync(value, options));
  return new Promise((resolve) =>
    brotliCompress(value, options, (error, compressed) => resolve(seal(key, value, error ? undefined : compressed))),
  );
}

/** Being thorough saves a fifth more, at over twice the time. */
export function encodeBlock(key: string, value: Buffer, isThorough: boolean): Buffer {
  return seal(key, value, brotliCompressSync(value, compression(value, isThorough ? 5 : 2)));
}

/** Keys do not compress. */
export function encodeTable(key: string, value: Buffer): Buffer {
  return seal(key, value);
}

/** The value, or undefined if these are not the bytes that were written for this key. */
export function decodeEntry(key: string, entry: Buffer, version = formatVersion): Buffer | undefined {
  if (entry.length < headerSize || entry.readUInt32BE(0) !== magicOf(version)) return undefined;
  const payload = entry.subarray(headerSize);
  if (checksum(key, entry, payload) !== entry.toString('hex', checksumOffset, headerSize)) return undefined;
  const length = entry.readUInt32BE(5);
  try {
    const chunkSize = Math.max(constants.Z_MIN_CHUNK, length + 1);
    const expand = entry[4] === brotli ? brotliDecompressSync : inflateRawSync;
    const value = entry[4] === stored ? payload : expand(payload, { chunkSize, maxOutputLength: chunkSize });
    return value.length === length ? value : undefined;
  } catch {
    return undefined;
  }
}
