/** Each paragraph of the `.ll` files here is a module with @before and @after: a title, then `=> VERDICT[: TEXT]`. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseModule, verifyModule } from '@defuse/ir';
import { proveRefinement, z3 } from '@defuse/prover';

describe.each(readdirSync(__dirname).filter((name) => name.endsWith('.ll')))('%s', (file) => {
  const cases = readFileSync(join(__dirname, file), 'utf8')
    .split(/\n\n(?=;)/)
    .map((text) => [/^; (.*)/.exec(text)[1], text]);

  test.each(cases)('%s', async (_, text) => {
    const [, verdict, bound, detail = ''] = /^; => ([\w-]+)(?: up to (\d+))?(?:: (.*))?$/m.exec(text);
    const module = parseModule(text);
    verifyModule(module);
    const [before, after] = ['before', 'after'].map((name) => module.getFunction(name));
    const rounds = verdict === 'unknown' && !detail.includes('confirms') ? 1 : 2;
    const result = await proveRefinement(before, after, z3, { iterations: 8, inlines: true, rounds });
    const explained = { 'counter-example': 'counterExample', unknown: 'reason' }[verdict];
    expect(result).toEqual({
      verdict,
      iterations: bound && Number(bound),
      ...(explained && { [explained]: expect.stringContaining(detail) }),
    });
  });
});
