/** The page tells the present state of every file, in both browsers, from a file and from a watcher. */
import { CLANG, Sandbox, until } from '../../cli/test/harness';
import { BROWSERS } from '../../../tools/harness/both-browsers';

const GEOMETRY = `namespace geo {
template <class T> struct Vec {
  T x, y;
  T dot(const Vec &other) const { return x * other.x + y * other.y; }
};
}
void touch(int);
void insertion_sort(int n) { for (int i = 0; i < n; i++) for (int j = 0; j < i; j++) touch((i * j ^ n) + (i - j) * (n + j) - (i | n) * (j & n)); }
void sorted(int n) { while (n--) touch(n); }
void sort(int) {}
int größe(int x) { return x + 1234; }
float length(const geo::Vec<float> &v) { return v.dot(v); }
`;

const CHAIN = `int chain(int x) {\n${Array.from({ length: 30 }, (_, n) => `x = (x ^ x >> ${n + 1}) * ${2 * n + 3};\n`).join('')}return x + 1000;\n}\n`;

// Two browsers and two watchers take their time on a loaded machine.
jest.setTimeout(400_000);

const DESKTOP = { width: 1280, height: 900 };

const pages = {};
const browsers = [];
const faults = [];
beforeAll(async () => {
  for (const [name, launch] of Object.entries(BROWSERS)) {
    browsers.push(await launch());
    const page = (pages[name] = await browsers.at(-1).newPage());
    await page.setViewport(DESKTOP);
    page.setDefaultTimeout(60_000);
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (message) => message.type() === 'error' && faults.push(message.text()));
  }
});
afterEach(() => expect(faults.splice(0)).toEqual([]));
afterAll(() => Promise.all(browsers.map((browser) => browser.close())));

const textsOf = (page, selector) => page.$$eval(selector, (all) => all.map((each) => each.textContent));
const textOf = async (page, selector) => (await textsOf(page, selector)).join('');
const themeOf = (page) => page.evaluate(() => document.documentElement.dataset.theme);

/** Waits for an element that holds the text, and returns it. */
function find(page, selector, text = '') {
  const first = (among, wanted) =>
    [...document.querySelectorAll(among)].find((each) => each.textContent.includes(wanted));
  return page.waitForFunction(first, { polling: 'mutation' }, selector, text);
}

function gone(page, selector) {
  return page.waitForFunction((among) => !document.querySelector(among), { polling: 'mutation' }, selector);
}

const click = async (page, selector, text) => (await find(page, selector, text)).click();
const tab = (page, name) => click(page, '[role=tab]', name);

async function search(page, query) {
  await page.$eval('[role=combobox]', (field) => (field.focus(), field.select()));
  await page.keyboard.type(query);
  return textsOf(page, '[role=option] code');
}

async function open(page, query) {
  await search(page, query);
  await page.keyboard.press('Enter');
  await find(page, 'dialog[open]');
}

async function close(page) {
  await page.keyboard.press('Escape');
  await gone(page, 'dialog[open]');
}

describe('a written page', () => {
  let box;
  beforeAll(() => {
    const small = Object.fromEntries(Array.from({ length: 53 }, (_, n) => [`f${n}.c`, `int f${n};\n`]));
    box = new Sandbox({
      ...small,
      'clock.c': 'const char *built = __TIME__;\n',
      'y.c': 'int y = first;\nint z = second;\n',
      'z.c': '#error <b>third</b>\n',
      'geo.cpp': GEOMETRY,
      'defuse.config.json': JSON.stringify({ cc: CLANG, flags: ['-O0'], files: ['*.c'] }),
    });
    box.build('geo.cpp');
    box.edit('geo.cpp', '1234', '5678');
    box.build('geo.cpp');
    box.defuse(['build'], { DEFUSE_SPLIT: 'auto' });
    box.defuse(['report', '-o', 'failed.html']);
    box.edit('geo.cpp', '5678', '1234');
    box.build('geo.cpp');
    expect(box.defuse(['report', '-o', 'undone.html', '--function', 'dot', '--function', 'größe']).stderr).toBe('');
  });

  describe.each(Object.keys(BROWSERS))('in %s', (name) => {
    let page;
    const visit = (file) => (page = pages[name]).goto(`file://${box.path(file)}`);
    beforeEach(() => visit('undone.html'));

    test('two failures among 56 files come first, with all their diagnostics', async () => {
      await visit('failed.html');
      expect([await page.title(), (await textsOf(page, 'main h2'))[0]]).toEqual([
        '2 files fail · Defuse report',
        '2 files fail',
      ]);
      expect(await textsOf(page, '#failures details[open] [data-severity=error]')).toEqual([
        "y.c:1:9: error: use of undeclared identifier 'first'\n",
        "y.c:2:9: error: use of undeclared identifier 'second'\n",
        'z.c:1:2: error: <b>third</b>\n',
      ]);
      const lines = await textsOf(page, '.summaries li');
      expect([
        lines
          .slice(0, 2)
          .map((line) => line.slice(0, 11))
          .sort(),
        lines.at(-1),
      ]).toEqual([['y.c: failed', 'z.c: failed'], '… and 6 more files']);
      expect((await textsOf(page, '[role=option] small')).slice(0, 2)).toEqual(['failed', 'failed']);
    });

    test('after an undo it shows the IR that is back, and the failures of earlier builds', async () => {
      expect(await textsOf(page, '#failures summary code')).toEqual(['y.c', 'z.c']);
      expect(await textOf(page, '.summaries')).toContain('geo.cpp changed, back to a state that the cache had');
      expect(await textsOf(page, '#ripple .node.recalled title')).toEqual(['größe(int)']);
      await open(page, 'größe');
      await tab(page, 'IR by stage');
      expect((await textsOf(page, '.sides .ir')).map((text) => /\b(?:1234|5678)\b/.exec(text)[0])).toEqual([
        '1234',
        '1234',
      ]);
      await close(page);
    });

    test('names are found as the source spells them, the closest first', async () => {
      for (const query of ['geo::Vec::dot', 'dot', 'Vec<float>::dot'])
        expect(await search(page, query)).toEqual(['geo::Vec<float>::dot(geo::Vec<float> const&) const']);
      expect(await search(page, 'sort')).toEqual(['sort(int)', 'sorted(int)', 'insertion_sort(int)']);
    });

    test('a function that is compiled within its callers leads to them, and Back leads back', async () => {
      await open(page, 'dot');
      await tab(page, 'IR by stage');
      expect(await textOf(page, 'dialog')).not.toContain('no longer has');
      expect(await textOf(page, '.sides .ir')).toContain('fmul');
      await click(page, '.sides button', 'length(');
      await find(page, '#function-name', 'length(');
      await page.evaluate(() => history.back());
      await find(page, '#function-name', '::dot(');
      await page.evaluate(() => history.back());
      await gone(page, 'dialog[open]');
      expect(await page.$eval('[role=combobox]', (field) => field.value)).toBe('dot');
    });

    test('files that were compiled whole are no hits, and are summed up by their reasons', async () => {
      const rows = await textsOf(page, '#whole tr');
      expect(rows.slice(1).sort()).toEqual([
        expect.stringMatching(/^1.*file is smallNever cached: it reads the clock.*clock\.c$/),
        expect.stringMatching(/^53.*the file is smallf0\.c, .* and 42 more$/),
      ]);
      await open(page, 'clock.c');
      expect([await textOf(page, 'dialog .badge'), await textsOf(page, '[role=option] small')]).toEqual([
        'compiled earlier',
        ['never cached'],
      ]);
      await close(page);
    });

    test('a loss against plain clang is shown as one, and an estimate as such', async () => {
      expect(await textOf(page, '#saved .figure')).toMatch(/^lost about [\d.]+ m?san estimate over the last 4 builds/);
      // Clang itself ran on each file of the third build.
      const third = await page.$$eval('#saved .bar', ([, , bar]) => [
        bar.ariaLabel,
        bar.querySelectorAll('.lost').length,
      ]);
      expect(third).toEqual([expect.stringMatching(/; lost [\d.]+ m?s against plain clang;/), 1]);
    });

    test('the theme and the open function outlast a reload, and nothing overflows at 380 px', async () => {
      const before = await themeOf(page);
      await page.click('#theme');
      await open(page, 'insertion_sort');
      await page.setViewport({ width: 380, height: 740 });
      await page.reload();
      await find(page, 'dialog[open]');
      expect([await textOf(page, '#function-name'), await themeOf(page)]).toEqual([
        'insertion_sort(int)',
        before === 'dark' ? 'light' : 'dark',
      ]);
      const overflowing = () =>
        page.$$eval('html, dialog, .sheet, .sheet > header div, .tab-panel', (all) =>
          all
            .filter((each) => each.scrollWidth > each.clientWidth || each.getBoundingClientRect().right > 380)
            .map((each) => each.tagName + each.className),
        );
      for (const title of ['Why', 'Def-use graph', 'as given', 'IR by stage', 'Remarks']) {
        await tab(page, title);
        expect([title, await overflowing()]).toEqual([title, []]);
        if (title === 'as given') expect(await textsOf(page, 'dialog select')).toHaveLength(1);
      }
      await page.setViewport(DESKTOP);
    });
  });
});

test('a live page keeps each file’s state and the user’s place through failures, undos and a cleared cache', async () => {
  const box = new Sandbox({
    'one.c': 'int one(void) { return 1; }\n',
    'two.c': CHAIN,
    'defuse.config.json': JSON.stringify({ cc: CLANG, flags: ['-O2'], files: ['*.c'] }),
  });
  const inBoth = (act) => Promise.all(Object.values(pages).map(act));
  const sees = (selector, text) => inBoth((page) => find(page, selector, text));
  const loses = (selector) => inBoth((page) => gone(page, selector));
  const watch = async () => {
    const watcher = box.start(['watch', '--ui', '--json']);
    await until(() => watcher.stderr.includes('/\n') && watcher.results.length === 2, 'the first build');
    await inBoth((page) => page.goto(/http:\S+/.exec(watcher.stderr)[0]));
    return watcher;
  };
  const placeIn = (page) =>
    page.evaluate(() => ({
      selected: [...document.querySelectorAll('[aria-selected=true]')].map((each) => each.title || each.textContent),
      centre: document.querySelector('dialog select').value,
      view: document.querySelector('dialog .graph svg > g').getAttribute('transform'),
      focus: document.activeElement.className,
    }));

  const first = await watch();
  await sees('[role=option]', 'chain');
  const themes = await inBoth(async (page) => (await page.click('#theme'), themeOf(page)));
  box.edit('one.c', '1;', ';;x');
  await sees('#failures', 'one.c:1:');
  const places = await inBoth(async (page) => {
    await click(page, '[role=option]', 'chain');
    await tab(page, 'Def-use graph');
    await tab(page, 'as given');
    await page.select('dialog select', '9');
    await find(page, 'dialog .graph svg > g[transform]');
    await page.focus('dialog .graph');
    await page.keyboard.press('+');
    return placeIn(page);
  });
  box.edit('two.c', '1000', '2000');
  await sees('dialog option', ', 2000');
  await sees('dialog .graph svg > g[transform]');
  expect(await inBoth(placeIn)).toEqual(places);
  expect(places[0].selected).toEqual(['chain', 'Def-use graph', 'as given']);
  expect(await inBoth((page) => textsOf(page, '#failures summary code'))).toEqual([['one.c'], ['one.c']]);
  await sees('[role=option]:has(.dot.failed)', 'one');

  box.edit('two.c', '2000', '1000');
  await sees('dialog option', ', 1000');
  box.edit('one.c', ';;x', '1;');
  await loses('#failures');
  await sees('.summaries', 'it is back as it was before it failed');

  await inBoth((page) => page.goto('about:blank'));
  first.child.kill('SIGINT');
  await first.ended;
  await watch();
  await sees('.summaries', 'it is back as it was before it failed');
  expect(await inBoth((page) => textsOf(page, '#failures, .dot.failed'))).toEqual([[], []]);
  expect(await inBoth(themeOf)).toEqual(themes);

  await inBoth((page) => open(page, 'chain'));
  box.defuse(['cache', 'clear']);
  await loses('dialog[open], main:not([hidden]), [role=option]');
  await inBoth((page) => page.goto('about:blank'));
});
