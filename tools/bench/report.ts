/** The report with 50,000 functions beside the same with 500, from real builds and in Chromium. */
import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Browser, Page } from 'playwright-core';
import { defuseCommand, Random, removeScratchFolders, scratchFolder } from '@defuse/testing';
import { launchChromium } from '../harness/browser';
import { figure, printTable, seconds, times } from './support/table';
import { median, timed } from './support/timing';

const [SMALL, LARGE] = [500, 50_000];

/** Most functions are short and a few are long, as in real code. */
function moduleOf(functions: number, firstConstant: number): string {
  const random = new Random(1);
  return Array.from({ length: functions }, (_, index) => {
    const length = 2 + Math.floor(3 / (random.next() + 0.01) ** 0.7);
    const steps = Array.from({ length }, (_, at) => `  %v${at + 1} = ${random.pick(['add', 'mul', 'xor'])} i32 %v${at}, ${random.between(2, 999)}\n`);
    const call = `  %v0 = call i32 @work_${random.between(0, functions - 1)}(i32 ${index === 0 ? firstConstant : index})\n`;
    return `define i32 @work_${index}(i32 %x) {\n${call}${steps.join('')}  %sum = add i32 %v${length}, %x\n  ret i32 %sum\n}\n`;
  }).join('\n');
}

/** From the action's start until the frame after it is drawn. */
async function untilDrawn(page: Page, action: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await action();
  await page.evaluate('new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))');
  return (performance.now() - began) / 1000;
}

async function measure(browser: Browser, functions: number): Promise<Record<string, number>> {
  const cwd = scratchFolder();
  const defuse = (...args: string[]): number => timed(process.execPath, [defuseCommand, ...args], { cwd, env: { ...process.env, DEFUSE_CACHE_DIR: join(cwd, 'cache') } }).wall;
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
  const typical = async (action: (round: number) => Promise<unknown>): Promise<number> => {
    const walls: number[] = [];
    for (let round = 0; round < 5; round++) walls.push(await untilDrawn(page, () => action(round)));
    return median(walls);
  };
  const opened = await typical(() => page.goto(`file://${join(cwd, 'report.html')}`));
  const listed = await page.textContent('.filters span');
  if (listed !== `${figure(functions)} items`) throw new Error(`the page lists ${listed}`);
  await page.focus('[role=combobox]');
  const searched = await typical((round) => page.keyboard.press('k_123'[round]));
  const shown = await typical(async () => {
    await page.keyboard.press('Escape');
    await page.fill('[role=combobox]', 'work_123');
    await page.keyboard.press('Enter');
    await page.waitForFunction("document.querySelector('dialog[open] .why') !== null");
  });
  await page.keyboard.press('Escape');
  await page.fill('[role=combobox]', '');
  const zoom = async (card: string): Promise<number> => {
    await page.focus(`#${card} .surface`);
    return typical((round) => page.keyboard.press(round % 2 === 0 ? '+' : '-'));
  };
  return {
    '`defuse explain FUNCTION`': explained,
    '`defuse report`': written,
    'opening the page': opened,
    'a key in the search field': searched,
    'finding and opening a function': shown,
    'zooming the map': await zoom('functions'),
    'zooming the timeline': await zoom('timeline'),
    size: statSync(join(cwd, 'report.html')).size,
  };
}

async function main(): Promise<void> {
  const browser = await launchChromium();
  try {
    const [small, large] = [await measure(browser, SMALL), await measure(browser, LARGE)];
    const rows = Object.keys(small).map((name) => {
      const cell = (value: number): string => (name === 'size' ? `${figure(value / 1e6)} MB` : seconds(value));
      return [name, cell(small[name]), cell(large[name]), times(large[name] / small[name])];
    });
    printTable(['The report', `${figure(SMALL)} functions`, `${figure(LARGE)} functions`, 'ratio'], rows);
  } finally {
    await browser.close();
    removeScratchFolders();
  }
}

void main();
