/** Chooses a lane for each miss, and keeps the server's memory under its cap. */
import { availableParallelism } from 'node:os';
import { keyOf } from '@defuse/graph';
import { contentOf } from '@defuse/sys';
import { LRUCache } from 'lru-cache';
import { Lane } from './lane';
import type { LaunchMessage } from './protocol';
import type { SharedWorkers } from './shared-workers';

/** Memory is given back from this share of the cap on, which leaves room for what grows between two looks. */
const HIGH_WATER = 0.8;
/** A collection costs more than an edit, so another waits until the server has grown by this share of the cap. */
const WORTH_COLLECTING = 0.1;
/** The share of the cap for what one lane keeps of earlier builds. */
const KEPT_BY_A_LANE = 0.2;
/** A lane's code and its empty heap. */
const BYTES_OF_A_LANE = 100e6;

export class Lanes {
  readonly all = new Set<Lane>();
  /** Where each command ran last, and its file's state is in memory. */
  private readonly homes = new LRUCache<string, Lane>({ max: 20_000 });
  private hasCollected = false;
  private leastSinceCollection = 0;

  constructor(
    private readonly installation: string,
    private readonly workers: SharedWorkers,
    private readonly maxMemory: number,
  ) {}

  /** Of the server and its workers. */
  get memory(): number {
    const residentOf = (pid: number): number =>
      1024 * Number(/^VmRSS:\s*(\d+)/m.exec(contentOf(`/proc/${pid}/status`)?.toString() ?? '')?.[1] ?? 0);
    return this.workers.pids.reduce((sum, pid) => sum + residentOf(pid), process.memoryUsage.rss());
  }

  choose({ cwd, compiler, args }: LaunchMessage): Lane {
    const key = keyOf(cwd, compiler, ...args);
    const open = [...this.all].filter(({ isRetired }) => !isRetired).sort((left, right) => left.load - right.load);
    const [home, [lightest]] = [this.homes.get(key), open];
    if (home && !home.isRetired && home.load <= lightest.load + 1) return home;
    const most = Math.min(availableParallelism(), Math.floor(this.maxMemory / BYTES_OF_A_LANE));
    const lane = lightest && (lightest.load === 0 || open.length >= most) ? lightest : this.open();
    this.homes.set(key, lane);
    return lane;
  }

  open(): Lane {
    const lane: Lane = new Lane(
      this.installation,
      { memoryBytes: Math.ceil(this.maxMemory * KEPT_BY_A_LANE) },
      this.workers,
      () => this.all.delete(lane),
    );
    this.all.add(lane);
    return lane;
  }

  /** Each call takes one step, the cheapest first: garbage, then idle workers, then the least recently used lane. */
  limitMemory(): void {
    const lanes = [...this.all].sort((left, right) => left.usedAt - right.usedAt);
    // During a build no worker is idle for long, and one that was ended would be started again at once.
    const isBuilding = lanes.some(({ load }) => load > 0);
    const own = process.memoryUsage.rss();
    const memory = isBuilding ? own : this.memory;
    this.leastSinceCollection = Math.min(this.leastSinceCollection, own);
    if (memory <= this.maxMemory * HIGH_WATER) this.hasCollected = false;
    else if (!this.hasCollected && own - this.leastSinceCollection > this.maxMemory * WORTH_COLLECTING) {
      [this.hasCollected, this.leastSinceCollection] = [true, own];
      for (const lane of lanes) lane.send({ kind: 'collect garbage' });
    } else if ((isBuilding || !this.workers.retireIdle()) && !lanes.some(({ isRetired }) => isRetired))
      lanes[0]?.retire();
  }
}
