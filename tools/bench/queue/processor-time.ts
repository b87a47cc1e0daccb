import { childrenOf, readProcess } from '@defuse/testing';

const TICKS_PER_SECOND = 100;
const SAMPLE_MS = 100;

function descendantsOf(pid: number): number[] {
  return childrenOf(pid).flatMap((child) => [child, ...descendantsOf(child)]);
}

/** Samples the CPU time of all processes below this one, since servers and workers outlive what is measured. */
export class ProcessorTime {
  private readonly seconds = new Map<number, number>();
  private readonly before = new Map(this.sample());
  private readonly timer = setInterval(() => this.sample(), SAMPLE_MS);

  /** The seconds that each process has used since this was made. */
  stop(): Map<number, number> {
    clearInterval(this.timer);
    return new Map([...this.sample()].map(([pid, seconds]) => [pid, seconds - (this.before.get(pid) ?? 0)]));
  }

  private sample(): Map<number, number> {
    for (const pid of descendantsOf(process.pid)) {
      const fields = readProcess(pid, 'stat')
        .replace(/^.*\) /, '')
        .split(' ');
      if (fields.length > 12) this.seconds.set(pid, (Number(fields[11]) + Number(fields[12])) / TICKS_PER_SECOND);
    }
    return this.seconds;
  }
}
