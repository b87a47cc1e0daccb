/** What the pass generator writes: a small real pass to replace, and a test that checks its result and its meaning. */

export function passSource(name: string): string {
  return `import { BinaryInst, type Change, ConstantInt, constantInt, definePass } from 'defuse-build';

export default definePass({
  name: '${name}',
  description: 'Turns a multiplication by a power of two into a shift',
  run(fn, context) {
    let change: Change = 'nothing';
    for (const instruction of fn.instructions) {
      if (!(instruction instanceof BinaryInst) || instruction.opcode !== 'mul') continue;
      const factor = instruction.right;
      if (!(factor instanceof ConstantInt)) continue;
      const exponent = factor.value.toString(2).length - 1;
      if (factor.value !== 1n << BigInt(exponent)) continue;

      // x * 2^n == x << n
      const shift = new BinaryInst('shl', instruction.left, constantInt(factor.type, exponent));
      shift.debugLocation = instruction.debugLocation;
      instruction.replaceWith(shift.insertBefore(instruction));
      context.remark('applied', \`a multiplication by \${factor.value} became a shift\`);
      change = 'instructions';
    }
    return change;
  },
});
`;
}

export function passTestSource(name: string): string {
  return `import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';

const defuse = join(dirname(createRequire(import.meta.url).resolve('defuse-build')), 'defuse.js');
const plugin = fileURLToPath(new URL('${name}.ts', import.meta.url));

/** --check runs each function before and after the pass, and fails if the two disagree. */
function optimise(input) {
  const args = [defuse, 'opt', '--plugin', plugin, '--passes', '${name}', '--check', '-'];
  return execFileSync(process.execPath, args, { input, encoding: 'utf8' });
}

const multiplyBy = (factor) => \`
define i32 @scale(i32 %x) {
  %y = mul i32 %x, \${factor}
  ret i32 %y
}
\`;

test('a power of two becomes a shift', () => {
  assert.match(optimise(multiplyBy(8)), /%y = shl i32 %x, 3/);
});

test('another factor stays', () => {
  assert.match(optimise(multiplyBy(6)), /%y = mul i32 %x, 6/);
});
`;
}
