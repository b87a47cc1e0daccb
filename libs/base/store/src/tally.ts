import { closeSync, fstatSync, openSync, readFileSync, renameSync, rmSync, writeSync } from 'node:fs';

/** A file longer than this is folded into one line for each name. */
const foldAbove = 64 * 1024;

/**
 * Named sums that any number of processes add to without a lock: each appends its lines in one write.
 * A torn or damaged line is skipped.
 */
export class Tally {
  constructor(private readonly path: string) {}

  add(amounts: ReadonlyMap<string, number>): void {
    if (this.append(amounts) <= foldAbove) return;
    const claimed = `${this.path}.${process.pid}.tmp`;
    renameSync(this.path, claimed);
    const sums = new Tally(claimed).read();
    rmSync(claimed);
    this.append(sums);
  }

  read(): Map<string, number> {
    const sums = new Map<string, number>();
    let text: string;
    try {
      text = readFileSync(this.path, 'utf8');
    } catch {
      return sums;
    }
    for (const [, amount, name] of text.matchAll(/^(-?\d+) (.+);$/gm)) {
      sums.set(name, (sums.get(name) ?? 0) + Number(amount));
    }
    return sums;
  }

  clear(): void {
    rmSync(this.path, { force: true });
  }

  /** Returns the file's new length. */
  private append(amounts: ReadonlyMap<string, number>): number {
    const lines = [...amounts].map(([name, amount]) => `\n${Math.round(amount)} ${name.replace(/\s+/g, ' ')};`);
    const file = openSync(this.path, 'a');
    try {
      writeSync(file, lines.join(''));
      return fstatSync(file).size;
    } finally {
      closeSync(file);
    }
  }
}
