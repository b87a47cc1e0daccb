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
const IDLE_HIGH_WATER = 0.95;
const LONG_COMPILE_MS = 1500;
const STEPS = ['collect garbage', 'forget'] as const;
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
  private stepsTaken = 0;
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

  /** Each call takes one step, the cheapest first: garbage, older files' state, idle workers, the least recently used lane. */
  limitMemory(): void {
    const lanes = [...this.all].sort((left, right) => left.usedAt - right.usedAt);
    // During a build no worker is idle for long, and one that was ended would be started again at once.
    const busy = lanes.filter(({ load }) => load > 0);
    const isBuilding = busy.length > 0;
    // What one long compile needs is mostly garbage at its end, and is not worth a step before then.
    if (busy.length === 1 && busy[0].load === 1 && Date.now() - busy[0].usedAt > LONG_COMPILE_MS) return;
    const own = process.memoryUsage.rss();
    const isOver = isBuilding ? own > this.maxMemory * HIGH_WATER : this.memory > this.maxMemory * IDLE_HIGH_WATER;
    this.leastSinceCollection = Math.min(this.leastSinceCollection, own);
    if (!isOver) return void (this.stepsTaken = 0);
    const isWorthIt = this.stepsTaken > 0 || own - this.leastSinceCollection > this.maxMemory * WORTH_COLLECTING;
    if (this.stepsTaken < STEPS.length) {
      // Where there is little garbage, only forgetting makes a collection worth its time.
      this.stepsTaken = isWorthIt ? this.stepsTaken + 1 : STEPS.length;
      this.leastSinceCollection = own;
      for (const lane of lanes) lane.send({ kind: STEPS[this.stepsTaken - 1] });
    } else if ((isBuilding || !this.workers.retireIdle()) && !lanes.some(({ isRetired }) => isRetired))
      lanes[0]?.retire();
  }
}
