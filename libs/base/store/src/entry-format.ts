/** The bytes of one entry, on disk and on a server. docs/cache.md describes them. */
import { createHash, hash } from 'node:crypto';
import {
  brotliCompressSync,
  brotliDecompressSync,
  constants,
  deflateRaw,
  deflateRawSync,
  inflateRawSync,
} from 'node:zlib';

/** Part of every folder name and remote key, so that no version meets the entries of a later one. */
export const formatVersion = 2;

/** Version 1 had the same entries, but no packs. */
export const formerVersion = 1;

const magicOf = (version: number): number => 0x44465a00 + version;
const stored = 0;
const deflated = 1;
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

function seal(key: string, value: Uint8Array, compressed?: Buffer, method = deflated): Buffer {
  const payload = compressed && compressed.length < value.length ? compressed : value;
  const entry = Buffer.allocUnsafe(headerSize + payload.length);
  entry.writeUInt32BE(magicOf(formatVersion), 0);
  entry[4] = payload === value ? stored : method;
  entry.writeUInt32BE(value.length, 5);
  entry.write(checksum(key, entry, payload), checksumOffset, 'hex');
  entry.set(payload, headerSize);
  return entry;
}

/** Only a large value gives a promise: thousands of small ones should not each wait for a turn of the event loop. */
export function encodeEntry(key: string, value: Uint8Array, isHot = false): Buffer | Promise<Buffer> {
  if (isHot || value.length <= smallValue) return seal(key, value);
  const level = constants.Z_BEST_SPEED;
  if (value.length >= largeValue) {
    return new Promise((resolve) =>
      deflateRaw(value, { level, chunkSize: value.length }, (error, compressed) =>
        resolve(seal(key, value, error ? undefined : compressed)),
      ),
    );
  }
  // Clearing zlib's default tables takes as long as compressing a small value.
  const windowBits = Math.min(15, Math.ceil(Math.log2(value.length)));
  return seal(
    key,
    value,
    deflateRawSync(value, { level, windowBits, memLevel: windowBits - 7, chunkSize: value.length }),
  );
}

/**
 * Brotli's window spans a whole block, where DEFLATE's would see only the entry before. Being thorough saves a fifth
 * more, at over twice the time.
 */
export function encodeBlock(key: string, value: Buffer, isThorough: boolean): Buffer {
  const params = {
    [constants.BROTLI_PARAM_QUALITY]: isThorough ? 5 : 2,
    [constants.BROTLI_PARAM_LGWIN]: 20,
    [constants.BROTLI_PARAM_SIZE_HINT]: value.length,
  };
  return seal(key, value, brotliCompressSync(value, { params, chunkSize: 128 * 1024 }), brotli);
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
