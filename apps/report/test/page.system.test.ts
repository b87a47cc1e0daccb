import { get } from 'node:http';
import { readFileSync } from 'node:fs';
import { CLANG, Sandbox, until } from '../../cli/test/harness';
import { PARSER, PLUGIN } from '../../../libs/build/explain/test/programs';
import { launchChromium } from '../../../tools/harness/browser';

const MARKUP = '</script><img src=x onerror=alert(1)><!--';
const FILES = {
  ...PARSER,
  'count.ts': PLUGIN.replace('saw ', '<b>saw</b> '),
  '<i>.c': `const char *odd(void) __asm__("${MARKUP}");\nconst char *odd(void) { return "${MARKUP}"; }\n`,
  'defuse.config.json': JSON.stringify({
    cc: CLANG,
    flags: ['-O2'],
    files: ['*.c'],
    passes: 'counter',
    plugins: ['count.ts'],
  }),
};

let browser;
beforeAll(async () => (browser = await launchChromium()));
afterAll(() => browser.close());

/** `faults` gathers errors, pop-ups and, for a file, any request for something else. */
async function visit(url, options = {}) {
  const page = await browser.newPage({
    viewport: { width: 1280, height: 1500 },
    offline: url.startsWith('file:'),
    ...options,
  });
  const faults = [];
  page.setDefaultTimeout(60_000);
  page.on('pageerror', (error) => faults.push(error.message)).on('dialog', () => faults.push('a pop-up'));
  page.on('console', (message) => message.type() === 'error' && faults.push(message.text()));
  page.on('request', (request) => request.url().startsWith(url) || faults.push(request.url()));
  await page.goto(url);
  return { page, faults };
}

/** How many pixels of a canvas have one of the style sheet's colours. */
function pixels(page, selector, colour) {
  return page.$eval(
    selector,
    async (canvas, name) => {
      await new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)));
      const wanted = getComputedStyle(canvas)
        .getPropertyValue(`--${name}`)
        .match(/\w\w/g)
        .map((pair) => parseInt(pair, 16));
      const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
      let count = 0;
      for (let at = 0; at < data.length; at += 4)
        if (wanted.every((level, channel) => data[at + channel] === level) && data[at + 3] === 255) count++;
      return count;
    },
    colour,
  );
}

describe('the written page', () => {
  let url, page, faults, savings;
  const textsOf = (selector) => page.locator(selector).allTextContents();
  const openByKeys = async (query) => {
    await page.keyboard.press('/');
    await page.keyboard.type(query);
    await page.keyboard.press('ArrowDown');
    await page.keyboard.press('Enter');
    await page.waitForSelector('dialog[open]');
  };
  beforeAll(async () => {
    const box = new Sandbox(FILES);
    const build = () => {
      box.defuse(['build']);
      return JSON.parse(box.defuse(['explain', '--json']).stdout).againstClang.savedMs;
    };
    savings = [build()];
    box.edit('a.c', '++ + 1', '++ * 3 + 1');
    box.edit('a.c', '3, 5', '3, 7');
    savings.push(build());
    expect(box.defuse(['report', '-o', 'report.html'])).toMatchObject({
      status: 0,
      stdout: 'report.html: a report on 2 builds of 2 files\n',
    });
    url = `file://${box.path('report.html')}`;
    ({ page, faults } = await visit(url));
  });
  afterEach(async () => {
    await page.keyboard.press('Escape');
    await page.fill('[role=combobox]', '');
    await page.locator('[role=combobox]').blur();
    expect(faults).toEqual([]);
  });

  test('shows time saved and the hit rate of each build', async () => {
    expect(await textsOf('#rate .figure')).toEqual(['25%over the last 2 builds; 50% in the latest']);
    expect(
      await page.locator('#saved .bar').evaluateAll((bars) => bars.map((bar) => bar.querySelectorAll('.saved').length)),
    ).toEqual(savings.map((ms) => Number(ms > 0)));
  });

  test('shows the ripple from the edit to where it stopped', async () => {
    expect((await textsOf('#ripple .node.rebuilt title')).sort()).toEqual([
      '(data)',
      'next_token',
      'parse_expr',
      'parse_stmt',
      'weigh',
    ]);
    expect(await textsOf('#ripple .node.spared title')).toEqual(['total']);
    await page.locator('#ripple .node', { hasText: 'parse_stmt' }).press('Enter');
    expect(await page.textContent('.reason')).toBe('inlines parse_expr, which inlines next_token, whose body changed');
    expect(await textsOf('.added')).toContain('+  %8 = mul nsw i32 %7, 3');
  });

  test('colours the map by hit or rebuilt, and a click on a tile opens its function', async () => {
    for (const colour of ['hit', 'rebuilt'])
      expect(await pixels(page, '#functions canvas', colour)).toBeGreaterThan(20);
    await page.hover('#functions canvas', { position: { x: 20, y: 60 } });
    const hovered = await page.textContent('.tooltip strong');
    await page.click('#functions canvas', { position: { x: 20, y: 60 } });
    expect(await page.textContent('#function-name')).toBe(hovered);
  });

  test("draws the workers' stages, and zooms by keys", async () => {
    for (const colour of ['simplify', 'rebuilt'])
      expect(await pixels(page, '#timeline canvas', colour)).toBeGreaterThan(0);
    const before = await pixels(page, '#timeline canvas', 'cause');
    for (const key of '+++') await page.press('#timeline .surface', key);
    expect(await pixels(page, '#timeline canvas', 'cause')).not.toBe(before);
    await page.press('#timeline .surface', '0');
    expect(await pixels(page, '#timeline canvas', 'cause')).toBe(before);
  });

  test('search and every view of a function work by keyboard alone', async () => {
    await openByKeys('next_t');
    expect(await textsOf('[role=option] code')).toEqual(['next_token']);
    await page.keyboard.press('ArrowRight');
    expect(await textsOf('dialog .node title')).toEqual(
      expect.arrayContaining(['%0', expect.stringMatching(/= mul nsw i32 %\d+, 3$/), expect.stringMatching(/^ret /)]),
    );
    expect(await page.locator('dialog .edge').count()).toBe(9);
    await page.keyboard.press('ArrowRight');
    expect((await textsOf('.sides .ir')).map((text) => text.includes('alloca'))).toEqual([true, false]);
    await page.keyboard.press('Escape');
    await page.locator('[role=combobox]').blur();
    await openByKeys('parse_expr');
    await page.keyboard.press('ArrowRight');
    expect(await textsOf('dialog td')).toEqual(['counter', 'missed', '<b>saw</b> 1 blocks']);
  });

  test('names, paths and strings from the code stay text', async () => {
    await openByKeys('onerror');
    expect(await page.textContent('#function-name')).toBe(MARKUP);
    expect(await textsOf('[role=option] small')).toEqual(['<i>.c']);
    await page.getByRole('tab', { name: 'IR by stage' }).click();
    expect(await page.textContent('.sides .ir')).toContain(`c"${MARKUP}`);
    expect(await page.locator('img, b, small i').count()).toBe(0);
  });

  test("follows the system's theme, and switches on a key", async () => {
    const dark = (await visit(url, { colorScheme: 'dark' })).page;
    const brightness = (shown) =>
      shown.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)));
    expect([(await brightness(page)) > 200, (await brightness(dark)) < 50]).toEqual([true, true]);
    await dark.keyboard.press('t');
    expect(await brightness(dark)).toBe(await brightness(page));
    expect(await pixels(dark, '#functions canvas', 'hit')).toBeGreaterThan(20);
  });
});

test('watch --ui serves the page on the loopback address, and it follows each save', async () => {
  const box = new Sandbox(PARSER);
  const watcher = box.start(['watch', 'a.c', '--cc', CLANG, '--ui', '--json', '--', '-O2']);
  await until(() => watcher.stderr.includes('/\n'), 'the address');
  const [url, port] = /http:\/\/127\.0\.0\.1:(\d+)\//.exec(watcher.stderr);
  const listening = ['tcp', 'tcp6'].flatMap((table) => [
    ...readFileSync(`/proc/net/${table}`, 'utf8').matchAll(/: (\w+):(\w+) \S+ 0A /g),
  ]);
  expect(listening.filter((match) => parseInt(match[2], 16) === Number(port)).map((match) => match[1])).toEqual([
    '0100007F',
  ]);
  const statusOf = (path, options) =>
    new Promise((answered) => get(url + path, options, (response) => answered(response.resume().statusCode)));
  expect([
    await statusOf('overview', { headers: { host: 'example.com' } }),
    await statusOf('a.c', {}),
    await statusOf('', { method: 'POST' }),
  ]).toEqual([403, 404, 405]);
  expect(box.defuse(['watch', 'a.c', '--ui', '--port', port])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('it is in use'),
  });

  const { page, faults } = await visit(url);
  await page.getByRole('option', { name: 'parse_expr' }).click();
  expect(await page.textContent('.reason')).toBe('is built for the first time');
  box.edit('a.c', '++ + 1', '++ + 2');
  await page.getByText('inlines next_token, whose body changed').waitFor();
  expect([await page.locator('#rate .bar').count(), faults]).toEqual([2, []]);
  watcher.child.kill('SIGINT');
  expect(await watcher.ended).toBe(0);
  await page.getByText('the watcher has stopped').waitFor({ state: 'attached' });
});
