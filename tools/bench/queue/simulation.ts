/** Replays the measured jobs of one build on any number of workers. */
import type { FunctionNote } from '@defuse/history';

export interface Costs {
  /** The front end before the first job, and the merge after the last. */
  readonly serialMs: number;
  /** What the building process spends on each job. It has one thread. */
  readonly dispatchMs: number;
  /** What the trip to a worker and back adds before a result can be used. */
  readonly tripMs: number;
}

interface Job {
  readonly ms: number;
  readonly isSimplify: boolean;
  readonly dependents: Job[];
  waitsFor: number;
  readyAt: number;
}

/** A function's stages follow each other, and its first waits for the first of each callee that it is given. */
function jobsOf(functions: ReadonlyMap<string, FunctionNote>): Job[] {
  const chains = new Map(
    [...functions].map(([name, { stages }]) => [
      name,
      stages.map(({ stage, ms }): Job => ({
        ms,
        isSimplify: stage === 'simplify',
        dependents: [],
        waitsFor: 0,
        readyAt: 0,
      })),
    ]),
  );
  for (const [name, { inlines = [], calls = [] }] of functions) {
    const chain = chains.get(name) as Job[];
    const callees = [...inlines, ...calls].flatMap((callee) => chains.get(callee)?.[0] ?? []);
    chain.forEach((job, position) => {
      const earlier = position === 0 ? callees : [chain[position - 1]];
      job.waitsFor = earlier.length;
      for (const each of earlier) each.dependents.push(job);
    });
  }
  return [...chains.values()].flat();
}

/** The build's length in milliseconds. As in a real build, simplifying goes first, and otherwise the oldest job. */
export function simulate(functions: ReadonlyMap<string, FunctionNote>, workers: number, costs: Costs): number {
  const jobs = jobsOf(functions);
  const ready = jobs.filter(({ waitsFor }) => waitsFor === 0);
  const freeAt = new Array<number>(workers).fill(0);
  let [now, end, done] = [0, 0, 0];
  for (; ready.length > 0; done++) {
    const worker = freeAt.indexOf(Math.min(...freeAt));
    ready.sort((left, right) => left.readyAt - right.readyAt);
    // The next job is prepared while the worker finishes its last.
    now = Math.max(now, freeAt[worker] - costs.dispatchMs, ready[0].readyAt);
    const [job] = ready.splice(
      Math.max(
        0,
        ready.findIndex((each) => each.isSimplify && each.readyAt <= now),
      ),
      1,
    );
    now += costs.dispatchMs;
    freeAt[worker] = now + job.ms;
    const returnsAt = freeAt[worker] + costs.tripMs;
    end = Math.max(end, returnsAt);
    for (const dependent of job.dependents) {
      dependent.readyAt = Math.max(dependent.readyAt, returnsAt);
      if (--dependent.waitsFor === 0) ready.push(dependent);
    }
  }
  if (done !== jobs.length) throw new Error('the jobs depend on each other in a cycle');
  return costs.serialMs + end;
}
