/**
 * Runs the `.ll` files beside a fold library's test. Each paragraph of a file is a module with one function, and its
 * comments say what must happen:
 *
 *   ; fires FOLD             the fold is applied
 *   ; misses FOLD[: REASON]  it is not, and a remark gives the reason
 *   ; leaves OPCODE...       all that remains, but for a last `ret`. Without this line the function must stay as it is.
 *   ; shows TEXT             the output holds the text
 */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkRefinement } from '@defuse/interpreter';
import { parseModule, type Pass, runPassOnText } from '@defuse/ir';
import { runOk } from '@defuse/testing';

function directives(text: string, verb: string): string[] {
  return [...text.matchAll(new RegExp(`^; ${verb}\\b ?(.*)$`, 'gm'))].map(([, rest]) => rest);
}

function checkCase(pass: Pass, text: string): void {
  const { module, remarks, changed, text: output } = runPassOnText(pass, text);
  const messages = (kind: string): string[] =>
    remarks.filter((remark) => remark.kind === kind).map(({ message }) => message);
  const fired = messages('applied').map((message) => message.split(':')[0]);
  const [fires, misses] = [directives(text, 'fires'), directives(text, 'misses')];
  expect([...fires, ...misses]).not.toEqual([]);
  expect(fired).toEqual(expect.arrayContaining(fires));
  for (const [fold, reason] of misses.map((line) => line.split(': '))) {
    expect(fired).not.toContain(fold);
    if (reason)
      expect(
        messages('missed')
          .filter((message) => message.startsWith(`${fold}:`))
          .join('\n'),
      ).toContain(reason);
  }
  expect(messages('missed').join('\n')).not.toContain('stopped early');
  for (const part of directives(text, 'shows')) expect(output).toContain(part);

  const [leaves] = directives(text, 'leaves');
  if (leaves === undefined) {
    expect({ changed, fired }).toEqual({ changed: [], fired: [] });
    return;
  }
  const [after] = module.definedFunctions;
  expect(
    after.instructions
      .map(({ opcode }) => opcode)
      .join(' ')
      .replace(/ ?ret$/, ''),
  ).toBe(leaves);
  runOk(text.includes('*') ? 'llvm-as-14' : 'llvm-as-19', ['--disable-output'], { input: output });
  expect(checkRefinement(parseModule(text).definedFunctions[0], after, { inputs: 48 })).toMatchObject({
    verdict: 'passed',
  });
  expect(runPassOnText(pass, output).changed).toEqual([]);
}

/** The names of the folds that the files of a folder export, alone or in lists. */
async function foldsDefinedIn(folder: string): Promise<string[]> {
  const modules = await Promise.all(readdirSync(folder).map((file): Promise<object> => import(join(folder, file))));
  return modules
    .flatMap((module) => Object.values(module).flat())
    .flatMap((value) => (value.consider ? value.name : []));
}

export function describeFoldCases(pass: Pass, folder: string): void {
  const files = readdirSync(folder).filter((name) => name.endsWith('.ll'));
  const texts = files.map((name) => readFileSync(join(folder, name), 'utf8'));
  describe.each(files)('%s', (file) => {
    const cases = texts[files.indexOf(file)]
      .split(/\n\n+(?=;)/)
      .map((text) => [/^define .*?@(\w+)/m.exec(text)?.[1], text]);
    test.each(cases)('%s', (_name, text) => checkCase(pass, text as string));
  });

  test.each(['fires', 'misses'])('every fold has a case in which it %s', async (verb) => {
    const folds = await foldsDefinedIn(join(folder, '../src'));
    expect(folds).not.toEqual([]);
    const covered = new Set(directives(texts.join('\n'), verb).map((line) => line.split(':')[0]));
    expect(folds.filter((name) => !covered.has(name))).toEqual([]);
  });
}
