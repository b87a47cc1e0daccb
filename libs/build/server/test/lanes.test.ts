import type { Lane } from '../src/lane';
import { Lanes } from '../src/lanes';
import type { SharedWorkers } from '../src/shared-workers';

/** This process stands in for each of many workers, so the server alone is far below the cap, and all are far above. */
function stepsNearTheCap(load: number, maxMemory = 10 * process.memoryUsage.rss()): string[] {
  const steps: string[] = [];
  const workers = { pids: Array(100).fill(process.pid), retireIdle: () => steps.push('end workers') > 0 };
  const lanes = new Lanes('', workers as unknown as SharedWorkers, maxMemory);
  const lane = { load, send: ({ kind }) => steps.push(kind), retire: () => steps.push('retire lane') };
  lanes.all.add(lane as unknown as Lane);
  for (let tick = 0; tick < 3; tick++) lanes.limitMemory();
  return steps;
}

test('workers count against the cap between builds', () => {
  expect(stepsNearTheCap(0)).toEqual(['collect garbage', 'forget', 'end workers']);
});

test('a build keeps its workers', () => {
  expect(stepsNearTheCap(1)).toEqual([]);
  expect(stepsNearTheCap(1, 1)).toEqual(['collect garbage', 'forget', 'retire lane']);
});
