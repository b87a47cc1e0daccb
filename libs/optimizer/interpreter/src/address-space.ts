import type { MemoryObject } from './lanes';
import { undecided } from './stops';

/** All addresses fit 32 bits. Each kind of object has its own region, so one kind never moves another. */
const regions = {
  globals: [0x0001_0000, 0x1000_0000],
  buffers: [0x1000_0000, 0x7000_0000],
  stack: [0x7000_0000, 0xf000_0000],
} as const;

/** Keeps the end of one object from being the start of the next. */
const gap = 16;

type ObjectPlan = Pick<MemoryObject, 'name' | 'kind' | 'low' | 'high' | 'writable'>;

export class AddressSpace {
  readonly objects: MemoryObject[] = [];
  private next: number;
  private readonly end: number;

  constructor(private readonly region: keyof typeof regions) {
    [this.next, this.end] = regions[region];
  }

  /** The base is an odd multiple of `align`, so that an access which claims more alignment is caught. */
  allocate(object: ObjectPlan, align: number): MemoryObject {
    const base = (Math.ceil((this.next - object.low) / align) | 1) * align;
    if (base + object.high > this.end) undecided(`no room is left for ${this.region}`);
    return this.placeAt(BigInt(base), object);
  }

  /** The caller answers for the bytes being free. */
  placeAt(base: bigint, { name, kind, low, high, writable }: ObjectPlan): MemoryObject {
    this.next = Math.max(this.next, Number(base) + high + gap);
    const placed = { name, kind, low, high, writable, base, neededLow: 0, neededHigh: 0 };
    this.objects.push(placed);
    return placed;
  }

  /** Frees all but the first `count` objects, and returns them. Their addresses are not used again. */
  release(count: number): MemoryObject[] {
    const released = this.objects.splice(count);
    for (const object of released) object.high = -1;
    return released;
  }

  find(address: bigint): MemoryObject | undefined {
    return this.objects.findLast(({ base, low, high }) => address - base >= low && address - base <= high);
  }
}

/** Whether the bytes lie in the object, which is then known to need them. */
export function claim(object: MemoryObject, offset: number, size: number): boolean {
  if (offset < object.low || offset + size > object.high) return false;
  if (offset < object.neededLow) object.neededLow = offset;
  if (offset + size > object.neededHigh) object.neededHigh = offset + size;
  return true;
}
