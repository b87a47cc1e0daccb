/** A seeded stream of bits: a Weyl sequence through the finaliser of MurmurHash3. */
export class Entropy {
  constructor(private state: number) {}

  /** A stream that depends on a seed and a text alone. */
  static named(seed: number, name: string): Entropy {
    let hash = seed;
    for (let index = 0; index < name.length; index++) hash = scramble(hash + name.charCodeAt(index) + 1);
    return new Entropy(hash);
  }

  word(): number {
    this.state = (this.state + 0x9e3779b9) | 0;
    return scramble(this.state);
  }

  below(limit: number): number {
    return this.word() % limit;
  }

  oneIn(count: number): boolean {
    return this.below(count) === 0;
  }

  among<T>(choices: readonly T[]): T {
    return choices[this.below(choices.length)];
  }

  bits(width: number): bigint {
    let bits = BigInt(this.word());
    for (let filled = 32; filled < width; filled += 32) bits = (bits << 32n) | BigInt(this.word());
    return BigInt.asUintN(width, bits);
  }
}

function scramble(word: number): number {
  word = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
  word = Math.imul(word ^ (word >>> 13), 0xc2b2ae35);
  return (word ^ (word >>> 16)) >>> 0;
}
