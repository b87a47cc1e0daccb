/** Maps items to results in order, with at most `limit` at work. After a failure it starts no more, and waits for the rest. */
export async function inParallel<Item, Result>(
  items: readonly Item[],
  limit: number,
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  const failures: unknown[] = [];
  const queue = items.entries();
  const drain = async (): Promise<void> => {
    for (const [index, item] of queue) if (failures.length === 0) results[index] = await work(item);
  };
  const lanes = Array.from({ length: Math.min(limit, items.length) }, drain);
  await Promise.all(lanes.map((lane) => lane.catch((error) => failures.push(error))));
  if (failures.length > 0) throw failures[0];
  return results;
}

export function eitherSignal(first: AbortSignal, second?: AbortSignal): AbortSignal {
  return second ? AbortSignal.any([first, second]) : first;
}

/** Like `Promise.all`, but waits for all also where one fails, so that no work outlives its request. */
export async function together<const Work extends readonly unknown[]>(
  ...work: Work
): Promise<{ -readonly [At in keyof Work]: Awaited<Work[At]> }> {
  await Promise.allSettled(work);
  return Promise.all(work);
}
