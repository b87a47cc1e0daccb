import { createHash } from 'node:crypto';
import type { Random } from '@defuse/testing';

export function keyOf(name: string): string {
  return createHash('sha256').update(name).digest('hex');
}

export function entryOf(name: string, text: string): { key: string; value: Buffer } {
  return { key: keyOf(name), value: Buffer.from(text) };
}

/** Bytes that do not compress. */
export function noise(random: Random, length: number): Buffer {
  const bytes = Buffer.alloc(length);
  for (let index = 0; index < length; index++) bytes[index] = random.between(0, 255);
  return bytes;
}
