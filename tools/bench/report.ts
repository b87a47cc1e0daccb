/** The report with 50,000 functions beside the same with 500, from real builds and in Chromium. */
import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Browser, Page } from 'playwright-core';
import { defuseCommand, Random, removeScratchFolders, scratchFolder } from '@defuse/testing';
import { launchChromium } from '../harness/browser';
import { figure, printTable, seconds, times } from './support/table';
import { median, timed, type Timed } from './support/timing';

const [SMALL, LARGE] = [500, 50_000];

/** Most functions are short and a few are long, as in real code. */
function moduleOf(functions: number, firstConstant: number): string {
  const random = new Random(1);
  return Array.from({ length: functions }, (_, index) => {
    const length = 2 + Math.floor(3 / (random.next() + 0.01) ** 0.7);
    const steps = Array.from(
      { length },
      (_, at) => `  %v${at + 1} = ${random.pick(['add', 'mul', 'xor'])} i32 %v${at}, ${random.between(2, 999)}\n`,
    );
    const call = `  %v0 = call i32 @work_${random.between(0, functions - 1)}(i32 ${index === 0 ? firstConstant : index})\n`;
    return `define i32 @work_${index}(i32 %x) {\n${call}${steps.join('')}  %sum = add i32 %v${length}, %x\n  ret i32 %sum\n}\n`;
  }).join('\n');
}

type Cost = Pick<Timed, 'wall' | 'cpu'>;

/** Times an action up to the frame that shows it, by the median of five. The CPU time is that of the page's thread. */
async function timerFor(
  page: Page,
): Promise<(action: (round: number) => Promise<unknown>, loads?: boolean) => Promise<Cost>> {
  const session = await page.context().newCDPSession(page);
  await session.send('Performance.enable', { timeDomain: 'threadTicks' });
  const busy = async (): Promise<number> =>
    (await session.send('Performance.getMetrics')).metrics.find(({ name }) => name === 'TaskDuration')?.value ?? NaN;
  return async (action, loads) => {
    const costs: Cost[] = [];
    for (let round = 0; round < 5; round++) {
      // A page that loads starts counting afresh.
      const [before, began] = [loads ? 0 : await busy(), performance.now()];
      await action(round);
      await page.evaluate('new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))');
      costs.push({ wall: (performance.now() - began) / 1000, cpu: (await busy()) - before });
    }
    return { wall: median(costs.map(({ wall }) => wall)), cpu: median(costs.map(({ cpu }) => cpu)) };
  };
}

async function measure(browser: Browser, functions: number): Promise<{ costs: Record<string, Cost>; bytes: number }> {
  const cwd = scratchFolder();
  const defuse = (...args: string[]): Cost =>
    timed(process.execPath, [defuseCommand, ...args], {
      cwd,
      env: { ...process.env, DEFUSE_CACHE_DIR: join(cwd, 'cache') },
    });
  const build = (constant: number): void => {
    writeFileSync(join(cwd, 'a.ll'), moduleOf(functions, constant));
    defuse('build', 'a.ll', '-o', 'b.ll', '--passes', 'scalar-folds');
  };
  // After a first build, every function is on the timeline too: the most that a page has to draw.
  build(1);
  const written = defuse('report', '-o', 'report.html');
  build(2);
  const explained = defuse('explain', 'work_0');
  const page = await browser.newPage({ viewport: { width: 1400, height: 1500 } });
  page.setDefaultTimeout(120_000);
  const typical = await timerFor(page);
  const opened = await typical(() => page.goto(`file://${join(cwd, 'report.html')}`), true);
  const listed = await page.textContent('.filters span');
  if (listed !== `${figure(functions)} items`) throw new Error(`the page lists ${listed}`);
  await page.focus('[role=combobox]');
  const searched = await typical((round) => page.keyboard.press('k_123'[round]));
  const shown = await typical(async () => {
    await page.keyboard.press('Escape');
    await page.fill('[role=combobox]', 'work_123');
    await page.keyboard.press('Enter');
    await page.waitForSelector('dialog[open] .why');
  });
  await page.keyboard.press('Escape');
  await page.fill('[role=combobox]', '');
  const zoom = async (card: string): Promise<Cost> => {
    await page.focus(`#${card} .surface`);
    return typical((round) => page.keyboard.press(round % 2 === 0 ? '+' : '-'));
  };
  const costs = {
    '`defuse explain FUNCTION`': explained,
    '`defuse report`': written,
    'opening the page': opened,
    'a key in the search field': searched,
    'finding and opening a function': shown,
    'zooming the map': await zoom('functions'),
    'zooming the timeline': await zoom('timeline'),
  };
  return { costs, bytes: statSync(join(cwd, 'report.html')).size };
}

async function main(): Promise<void> {
  const browser = await launchChromium();
  try {
    const [small, large] = [await measure(browser, SMALL), await measure(browser, LARGE)];
    const cell = ({ wall, cpu }: Cost): string => `${seconds(wall)} (${seconds(cpu)})`;
    const rows = Object.entries(large.costs).map(([name, cost]) => [
      name,
      cell(small.costs[name]),
      cell(cost),
      times(cost.wall / small.costs[name].wall),
    ]);
    const sizes = [
      'the file',
      ...[small, large].map(({ bytes }) => `${figure(bytes / 1e6)} MB`),
      times(large.bytes / small.bytes),
    ];
    printTable(
      ['The report: wall (CPU)', `${figure(SMALL)} functions`, `${figure(LARGE)} functions`, 'ratio'],
      [...rows, sizes],
    );
  } finally {
    await browser.close();
    removeScratchFolders();
  }
}

void main();
