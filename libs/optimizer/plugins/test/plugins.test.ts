import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Disk, Inputs } from '@defuse/inputs';
import { loadPipeline, optimiseModule } from '@defuse/plugins';
import { removeScratchFolders, scratchFolder } from '@defuse/testing';

afterAll(removeScratchFolders);

const input = `@shared = global i32 0
define i32 @f(i32 %x) {
  %y = add i32 %x, 1
  %dead = load i32, ptr @shared, !note !0
  ret i32 %y
}
!0 = !{}
`;

const header = "import * as d from 'defuse-build';\n";
const passWith = (body: string) =>
  `${header}export default d.definePass({ name: 'mine', run(fn: d.IrFunction, context) {\n${body}\n} });`;
const commandOf = (command: string[], more = '') =>
  `${header}export default d.defineExternalPass({ name: 'mine', command: ${JSON.stringify(command)}, ${more} });`;

function load(files: Record<string, string>, cwd = scratchFolder()) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), text);
  }
  return loadPipeline({ passes: 'mine', plugins: [Object.keys(files)[0]], cwd }, new Inputs(new Disk(), process.env));
}

const identityOf = async (files: Record<string, string>) => (await load(files)).stages[0].identity;
const run = async (plugin: string) =>
  (await optimiseModule(input, 'a.ll', await load({ 'p.ts': plugin }), { version: '' })).text;

describe("a plugin's key", () => {
  const files = {
    'p.ts': `import { n } from './lib/n';\nimport table from './table.json';\nimport { k } from 'package';\n${passWith("return n + table.n + k > 1 ? 'nothing' : 'instructions';")}`,
    'lib/n.ts': 'export const n: number = 1;',
    'table.json': '{"n": 1}',
    'node_modules/package/index.js': 'exports.k = 1;',
  };

  it('is the same in another folder, and after a change to a comment', async () => {
    expect(await identityOf({ ...files, 'lib/n.ts': `// one\n${files['lib/n.ts']}` })).toBe(await identityOf(files));
  });

  it.each(Object.keys(files))('covers %s, which is also watched', async (name) => {
    const cwd = scratchFolder();
    const { stages, files: watched } = await load({ ...files, [name]: files[name].replace('1', '2') }, cwd);
    expect(stages[0].identity).not.toBe(await identityOf(files));
    expect(watched).toContain(join(cwd, name));
  });
});

it('a plugin may be CommonJS, and export a list', async () => {
  const code =
    "const { definePass } = require('defuse-build');\nmodule.exports = ['mine', 'other'].map((name) => definePass({ name, run: () => 'nothing' }));";
  expect((await load({ 'p.cjs': code })).stages).toHaveLength(1);
});

it("a plugin's change counts even where it reports none", async () => {
  expect(await run(passWith("fn.instructions[1].erase(); return 'nothing';"))).not.toContain('%dead');
});

it.each([
  ['const = 1;', /cannot load the plugin p\.ts:\np\.ts:1:7: .*\nconst = 1;\n {6}\^/],
  ["import './gone';", /p\.ts:1:8: Could not resolve "\.\/gone"/],
  ["\nthrow new Error('early');", /the plugin p\.ts threw while it was loaded: early \(p\.ts:2:7\)/],
  ['export const n = 1;', /exports no pass/],
  ["require(['a', 'b'].join(''));", /cannot be part of the cache key/],
  [passWith('').replace('mine', 'vector-folds'), /the name of a built-in pass/],
  [commandOf(['no-such-program-here']), /cannot find the program no-such-program-here/],
  [commandOf(['cat'], "inputs: ['gone.txt']"), /cannot read its input/],
])('a plugin that cannot be loaded is named: %j', async (code, message) => {
  await expect(load({ 'p.ts': code })).rejects.toMatchObject({
    userFacing: true,
    message: expect.stringMatching(message),
  });
});

it.each([
  ['throws', passWith("throw new Error('bad ' + d.describeValue(fn.args[0]));"), /threw on @f: bad %x \(p\.ts:3:7\)$/],
  ['throws what is no error', passWith('throw null;'), /threw on @f: null/],
  [
    'recurses for ever',
    passWith('const again = () => 1 + again(); return again();'),
    /threw on @f: Maximum call stack/,
  ],
  [
    'breaks the IR',
    passWith("fn.instructions[0].erase(); return 'instructions';"),
    /broke @f: operand 1 is an instruction that was erased/,
  ],
  ['breaks it in secret', passWith("fn.entry.terminator.erase(); return 'nothing';"), /broke @f: .* terminator/],
  [
    'uses a number as an operand',
    passWith("fn.instructions[0].setOperand(1, 5); return 'instructions';"),
    /on @f|broke @f/,
  ],
  [
    'changes a global',
    passWith("context.module.getGlobal('shared').align = 64; return 'nothing';"),
    /broke @f: it changed something outside/,
  ],
  [
    'changes a shared node',
    passWith("fn.instructions[1].getMetadata('note').operands.push(null); return 'nothing';"),
    /attach a new one/,
  ],
  [
    'adds what cannot be merged',
    passWith(
      "context.module.getOrAddGlobal('n', d.i8, { initializer: d.zero(d.i8), linkage: 'external' }); return 'nothing';",
    ),
    /it defined @n/,
  ],
  [
    'runs a command that fails',
    commandOf(['sh', '-c', 'echo why >&2; exit 3']),
    /failed on @f: sh ended with status 3\nwhy/,
  ],
  ['runs one that prints nothing', commandOf(['true']), /failed on @f: true printed no IR/],
  [
    'runs one that breaks the IR',
    commandOf(['sed', 's/ret i32/ret i8/']),
    /failed on @f: <output of sed>:\d+:\d+: error: /,
  ],
  ['runs one that hangs', commandOf(['sleep', '60'], 'timeoutSeconds: 0.1'), /did not end within 0.1 s/],
])('a plugin that %s is named, with the function, and nothing is stored', async (_, code, message) => {
  const store = { get: async (keys) => keys.map(() => undefined), put: jest.fn() };
  const error = await optimiseModule(input, 'a.ll', await load({ 'p.ts': code }), { version: '', store }).catch(
    (thrown) => thrown,
  );
  expect(error.userFacing).toBe(true);
  expect(error.message).toMatch(/^pass 'mine' of the plugin p\.ts /);
  expect(error.message).toMatch(message);
  expect(store.put).not.toHaveBeenCalled();
});

describe('an external command', () => {
  it('is a stage', async () => {
    expect(await run(commandOf(['opt-19', '-S', '-passes=dce']))).toContain('  %y = add i32 %x, 1\n  ret i32 %y');
  });

  it('has the files that its arguments name, and its listed inputs, in its key', async () => {
    const files = { 'p.ts': commandOf(['sed', '--file=edit.sed'], "inputs: ['more']"), 'edit.sed': 's/1/2/', more: '' };
    const identities = [files, files, { ...files, 'edit.sed': 's/1/3/' }, { ...files, more: '1' }].map(identityOf);
    expect(new Set(await Promise.all(identities)).size).toBe(3);
  });
});
