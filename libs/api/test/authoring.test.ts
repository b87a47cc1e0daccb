import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Disk, Inputs } from '@defuse/inputs';
import { loadPipeline } from '@defuse/plugins';
import { defuseCommand, removeScratchFolders, runOk, scratchFolder } from '@defuse/testing';
import * as authoring from '../src/authoring';

afterAll(removeScratchFolders);

it('a plugin can import every name that the package gives to the author of a pass', async () => {
  const cwd = scratchFolder();
  const plugin = `const given = require('defuse-build');
const missing = ${JSON.stringify(Object.keys(authoring))}.filter((name) => given[name] === undefined);
if (missing.length > 0) throw new Error(missing.join());
module.exports = given.definePass({ name: 'mine', run: () => 'nothing' });`;
  writeFileSync(join(cwd, 'p.js'), plugin);
  const inputs = new Inputs(new Disk(), process.env);
  expect((await loadPipeline({ passes: 'mine', plugins: ['p.js'], cwd }, inputs)).stages).toHaveLength(1);
});

it('the bundled library parses, matches, runs a pass and prints, from an ES module', () => {
  const script = `import { definePass, IrError, m, match, parseModule, runPassOnText } from '${join(dirname(defuseCommand), 'index.js')}';
const pass = definePass({ name: 'drop', run(fn) {
  for (const each of fn.instructions) if (match(each, m.add(m.any(), m.zero()))) each.replaceWith(each.left);
  return 'instructions';
} });
console.log(runPassOnText(pass, 'define i8 @f(i8 %x) { %y = add i8 %x, 0 ret i8 %y }').text);
try { parseModule('\\n oops', 'a.ll'); } catch (error) { console.log(error instanceof IrError, error.fileName, error.line, error.column); }`;
  expect(runOk(process.execPath, ['--input-type=module'], { input: script })).toBe(
    'define i8 @f(i8 %x) {\n  ret i8 %x\n}\n\ntrue a.ll 2 2\n',
  );
});
