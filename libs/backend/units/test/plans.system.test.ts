/** Properties of the planner: a key decides its unit, and the units together grow no faster than the file. */
import { Random, runOk } from '@defuse/testing';
import { extractPiece, indexModule, Layout, Planner, scanModule, summarisePiece } from '../src';

function layoutOf(source, flags) {
  const args = [...flags, '-w', '-Xclang', '-disable-llvm-passes', '-S', '-emit-llvm', '-', '-o', '-'];
  return new Layout(indexModule(scanModule(runOk('clang-19', args, { input: source }))), !flags.includes('-O0'));
}

/** Plans every unit, callees first. `simplify` gives a unit's piece, and `met` is shown each plan. */
async function planAll(layout, simplify, met) {
  const planner = new Planner(layout);
  const done = new Map();
  const visit = async (global) => {
    if (!done.has(global)) done.set(global, planner.unsimplified(global) ?? (await planSimplify(global)));
    return done.get(global);
  };
  const planSimplify = async (global) => {
    const callees = [];
    for (const callee of layout.calleesOf(global)) callees.push(await visit(callee));
    const plan = planner.simplifyUnit(global, callees);
    await met('simplify', plan);
    const piece = await simplify(plan, global);
    return { global, summary: summarisePiece(piece), informedOf: () => plan.informedOf, piece: async () => piece };
  };
  const inData = [];
  for (const global of layout.functions) {
    const simplified = await visit(global);
    if (layout.joinsData(global, simplified.summary)) inData.push(simplified);
    else await met('generate', planner.functionUnit(simplified));
  }
  const data = layout.module.globals.filter((each) => each.definition && !each.traits && !layout.ownerOf(each));
  await met('generate', planner.dataUnit(data, inData));
}

const attribute = (word) => `__attribute__((${word}))`;
const SCOPES = [
  '',
  'static',
  attribute('weak'),
  attribute('visibility("hidden")'),
  attribute('visibility("protected")'),
];
const MANNERS = ['', ...['noinline', 'always_inline', 'cold', 'section("s")', 'aligned(64)', 'used'].map(attribute)];
const KNOBS = {
  flags: [
    '-O2',
    '-O2 -fPIC',
    '-O2 -fPIC -fsemantic-interposition',
    '-O0',
    '-O2 -fcf-protection',
    '-O2 --target=armv7-none-eabi',
  ],
  variable: [...SCOPES, 'static const', 'extern const', '__thread', 'static __thread', 'inline'],
  value: ['1', '2'],
  table: ['static const', 'static', 'extern const'],
  leaf: [...SCOPES, 'inline'],
  leafManner: MANNERS,
  leafBody: ['x + v', 'x * v', 'outside(x)', 'x ? middle(x - 1, 1) : 0', '"text"[x]', '({ __asm__("nop"); x; })'],
  middle: [...SCOPES, 'inline'],
  middleManner: MANNERS,
  member: ['', 'char pad;'],
  argument: ['1', '2', 'x'],
  labels: ['static void *const', 'static void *'],
  extra: [
    '',
    'void writes() { *(int *)&v = 3; }',
    'void *takes() { return (void *)middle; }',
    'int calls() { return middle(4, 2); }',
    `int alias(int) ${attribute('alias("top")')};`,
    `int alias(int) ${attribute('weak, alias("top")')};`,
    '__asm__(".globl label\\nlabel:");',
    'int earlier() { static int count; return ++count + "other"[count]; }',
  ],
};

const pickKnobs = (pick) => Object.fromEntries(Object.entries(KNOBS).map(([name, choices]) => [name, pick(choices)]));
/** Under these, the facts about the whole file hold, and reach units. */
const WITH_FACTS = {
  flags: '-O2 -fcf-protection',
  variable: 'static',
  middle: 'static',
  middleManner: attribute('noinline'),
};

const sourceOf = (k) => `extern "C" {
int outside(int); ${k.middle} int middle(int, int);
struct S { ${k.member} int field; };
${k.variable} int v = ${k.value};
${k.extra}
${k.leafManner} ${k.leaf} int leaf(int x) { return ${k.leafBody}; }
${k.table} struct { int (*call)(int); const char *name; } table[] = {{leaf, "leaf"}, {outside, "outside"}};
${k.middleManner} ${k.middle} int middle(int x, int mode) { static int count; return mode == 1 ? leaf(x) : count++; }
int top(int x) { return middle(x, ${k.argument}) + middle(x + 1, ${k.argument}) + table[x].call(v); }
int jumps(S *s) { ${k.labels} to[] = {&&a, &&b}; goto *to[s->field]; a: return leaf(1); b: return 2; }
}
template <class T> T wraps(T x) { return top(x); }
int user(S *s) { return wraps(s->field); }`;

/** One composer serves many simplify units, so their attribute groups and metadata are numbered as it met them. */
function renumbered(text) {
  const numbers = new Map();
  return text.replace(/[#!]\d+|"[^"]*"/g, (token) => {
    if (token[0] !== '"' && !numbers.has(token)) numbers.set(token, token[0] + numbers.size);
    return numbers.get(token) ?? token;
  });
}

test('equal keys mean equal units, over edits and changes of flags', async () => {
  const PIPELINE = 'always-inline,function(sroa),cgscc(inline,function-attrs),elim-avail-extern,globaldce';
  const random = new Random(Number(process.env['DEFUSE_TEST_SEED'] ?? 1));
  const [units, pieces] = [new Map(), new Map()];
  let repeats = 0;
  const simplify = async (plan) => {
    if (!pieces.has(plan.inputs)) {
      const printed = runOk('sh', ['-c', `llvm-as-19 | opt-19 -S -discard-value-names '-passes=${PIPELINE}'`], {
        input: await plan.text(),
      });
      pieces.set(plan.inputs, extractPiece(printed, plan.roots, plan.known));
    }
    return pieces.get(plan.inputs);
  };
  const met = async (stage, { inputs, known, roots, imports, wrappers, text }) => {
    const given = {
      known,
      roots,
      imports,
      wrappers,
      text: stage === 'simplify' ? renumbered(await text()) : await text(),
    };
    if (!units.has(stage + inputs)) return units.set(stage + inputs, given);
    expect(given).toEqual(units.get(stage + inputs));
    repeats++;
  };
  const plan = (knobs) =>
    planAll(layoutOf(sourceOf(knobs), ['-xc++', '-std=c++17', ...knobs.flags.split(' ')]), simplify, met);
  // Two versions share most keys where they differ in one respect. So each start is followed by all its neighbours.
  let start = { ...pickKnobs((choices) => choices[0]), ...WITH_FACTS };
  for (let round = 0; round < Number(process.env['DEFUSE_TEST_ROUNDS'] ?? 1); round++) {
    for (const [name, choices] of Object.entries(KNOBS))
      for (const choice of choices) if (choice !== start[name]) await plan({ ...start, [name]: choice });
    await plan(start);
    start = pickKnobs((choices) => random.pick(choices));
  }
  for (let step = 0; step < 12; step++) {
    const name = random.pick(Object.keys(KNOBS));
    await plan((start = { ...start, [name]: random.pick(KNOBS[name]) }));
  }
  expect(Math.min(repeats, units.size)).toBeGreaterThan(200);
});

describe('the units of a file twice as large are at most about twice as large', () => {
  const each = (count, line) => Array.from({ length: count }, (_, n) => line(n));
  const handlers = (count, body) =>
    `typedef int (*F)(int); static const F t[${count}]; static int next(int x) { return t[x](x - 1); }
    ${each(count, (n) => `static int f${n}(int x) { return x > ${n} ? ${body(n)} : ${n}; }`).join('\n')}
    static const F t[] = {${each(count, (n) => `f${n}`)}}; int top(int x) { return next(x) + t[x](1); }`;
  const SHAPES = {
    'handlers that go on through their table': (count) => handlers(count, () => 't[x](x - 1)'),
    'handlers that each name one entry': (count) => handlers(count, (n) => `t[${(n + 1) % count}](x)`),
    'handlers that inline the dispatch': (count) => handlers(count, () => 'next(x)'),
    'users of a table of names': (count) =>
      `static const char *const names[] = {${each(count, (n) => `"name ${n}"`)}};
      ${each(count, (n) => `int f${n}(int x) { return names[x][${n % 3}]; }`).join('\n')}`,
  };
  const asWritten = (_, global) => ({ definitions: [global], additions: [], shared: {} });

  test.each(Object.entries(SHAPES))('%s', async (_, source) => {
    const sizeOf = async (count) => {
      let size = 0;
      const add = async (_stage, { text }) => (size += (await text()).length);
      await planAll(layoutOf(source(count), ['-xc', '-O2']), asWritten, add);
      return size;
    };
    expect((await sizeOf(200)) / (await sizeOf(100))).toBeLessThan(2.1);
  });

  test('a large table is still read by the few functions that name it', () => {
    const layout = layoutOf(
      handlers(200, () => 'x'),
      ['-xc', '-O2'],
    );
    expect(new Planner(layout).simplifyUnit(layout.globals.get('next'), []).inputs).toContain('reads\tt\t');
  });
});
