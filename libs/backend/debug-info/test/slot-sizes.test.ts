import { runOk } from '@defuse/testing';
import { scanModule } from '@defuse/units';
import { SlotSizes } from '../src/detach/slot-sizes';

const CLASSES = {
  Empty: '',
  Padded: 'char a; long long b; short c;',
  Nested: 'char a; Padded b[3]; void (*c)(int, char);',
  Bits: 'char a; unsigned b : 17; unsigned c : 9;',
  Wide: 'char a; long double b; float c;',
  Aligned: 'alignas(32) char a;',
  Packed: 'char a; int b __attribute__((packed));',
  Dynamic: 'virtual void f(); char a;',
};

test.each([
  ['clang++-14', 'x86_64-linux-gnu'],
  ['clang++-19', 'aarch64-linux-gnu'],
  ['clang++-22', 'armv7-linux-gnueabihf'],
])('with %s for %s, the slot of a variable has the size of its class', (compiler, target) => {
  const names = Object.keys(CLASSES);
  const source = `${Object.entries(CLASSES)
    .map(([name, members]) => `struct ${name} { ${members} };\nextern const int sizeOf${name} = sizeof(${name});\n`)
    .join('')}
    struct Owner { ~Owner(); long a; };
    extern "C" void run(Owner passed) { ${names.map((name) => `${name} of${name};`).join(' ')} }`;
  const flags = [`--target=${target}`, '-g', '-fdiscard-value-names', '-S', '-emit-llvm', '-xc++', '-', '-o', '-'];
  const ir = runOk(compiler, flags, { input: source });
  const slots = new SlotSizes(scanModule(ir));
  const numberAt = (pattern: string) => Number(new RegExp(pattern).exec(ir)?.[1]);
  const bitsOf = (name: string) => slots.bitsOf('run', numberAt(`!(\\d+) = !DILocalVariable\\(name: "${name}"`));
  expect(names.map((name) => bitsOf(`of${name}`))).toEqual(
    names.map((name) => 8 * numberAt(`@sizeOf${name} .* i32 (\\d+)`)),
  );
  expect(bitsOf('passed')).toBe(0);
});
