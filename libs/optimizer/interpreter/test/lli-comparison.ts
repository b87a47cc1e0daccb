/** Runs single operations on seeded inputs in the interpreter and in `lli`, and compares every byte that is determined. */
import { runFunction } from '@defuse/interpreter';
import { arrayType, i8, type IrFunction, parseModule } from '@defuse/ir';
import { type Random, runOk } from '@defuse/testing';

interface Scalar {
  readonly name: string;
  readonly suffix: string;
  readonly bits: number;
  readonly exponentBits?: number;
}

const integers: Scalar[] = [8, 16, 32, 64, 128].map((bits) => ({ name: `i${bits}`, suffix: `i${bits}`, bits }));
const oddIntegers: Scalar[] = [1, 7, 33].map((bits) => ({ name: `i${bits}`, suffix: `i${bits}`, bits }));
const hardwareFloats: Scalar[] = [
  { name: 'float', suffix: 'f32', bits: 32, exponentBits: 8 },
  { name: 'double', suffix: 'f64', bits: 64, exponentBits: 11 },
];
const floats: Scalar[] = [
  ...hardwareFloats,
  { name: 'half', suffix: 'f16', bits: 16, exponentBits: 5 },
  { name: 'x86_fp80', suffix: 'f80', bits: 80, exponentBits: 15 },
  { name: 'fp128', suffix: 'f128', bits: 128, exponentBits: 15 },
];

/** Computes `%r` from `%a`, `%b` and `%c`, which are `lanes` values of `scalar`. */
interface Operation {
  readonly scalar: Scalar;
  readonly lanes: number;
  readonly resultType: string;
  readonly text: string;
}

const slotSize = 64;

function typeOf(scalar: Scalar, lanes: number): string {
  return lanes > 1 ? `<${lanes} x ${scalar.name}>` : scalar.name;
}

export function randomOperation(random: Random): Operation {
  const word = (words: string): string => random.pick(words.split(' '));
  const isFloat = random.chance(0.45);
  const lanes = random.chance(0.3) ? 4 : 1;
  const scalar = random.pick(
    isFloat ? (lanes > 1 ? hardwareFloats : floats) : lanes > 1 ? integers.slice(0, 4) : [...integers, ...oddIntegers],
  );
  const [type, truths] = [typeOf(scalar, lanes), typeOf(oddIntegers[0], lanes)];
  const suffix = (lanes > 1 ? `v${lanes}` : '') + scalar.suffix;
  const make = (text: string, resultType = type): Operation => ({ scalar, lanes, resultType, text });
  const operands = (count: number): string =>
    ['a', 'b', 'c']
      .slice(0, count)
      .map((name) => `${type} %${name}`)
      .join(', ');
  const intrinsic = (name: string, count: number, extra = '', result = type): Operation =>
    make(`%r = call ${result} @llvm.${name}.${suffix}(${operands(count)}${extra})`, result);
  const cast = (opcode: string, to: Scalar): Operation =>
    make(`%r = ${opcode} ${type} %a to ${typeOf(to, lanes)}`, typeOf(to, lanes));
  const compare = (test: string): Operation =>
    make(`%t = ${test} ${type} %a, %b\n%r = select ${truths} %t, ${type} %a, ${type} %c`);
  const [integer, float] = [random.pick(integers.slice(0, 4)), random.pick(lanes > 1 ? hardwareFloats : floats)];

  const ofIntegers = [
    () => make(`%r = ${word('add sub mul')} ${word('  nsw nuw')} ${type} %a, %b`),
    () => make(`%r = ${word('and or xor udiv sdiv urem srem shl lshr ashr')} ${type} %a, %b`),
    () => compare(`icmp ${word('eq ne ult ule ugt uge slt sle sgt sge')}`),
    () =>
      cast(integer.bits < scalar.bits ? 'trunc' : integer.bits > scalar.bits ? word('zext sext') : 'bitcast', integer),
    () => cast(word('sitofp uitofp'), float.bits === 16 ? floats[0] : float),
    () => intrinsic(word('smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat sshl.sat ushl.sat'), 2),
    () => intrinsic(word('abs ctlz cttz'), 1, ', i1 false'),
    () => intrinsic(word(scalar.bits % 16 === 0 ? 'ctpop bitreverse bswap' : 'ctpop bitreverse'), 1),
    () => intrinsic(word('fshl fshr'), 3),
    () =>
      make(
        `%p = call {${type}, ${truths}} @llvm.${word('sadd uadd ssub usub smul umul')}.with.overflow.${suffix}(${operands(2)})
         %v = extractvalue {${type}, ${truths}} %p, 0\n%o = extractvalue {${type}, ${truths}} %p, 1
         %r = select ${truths} %o, ${type} %c, ${type} %v`,
      ),
  ];
  const isHardware = hardwareFloats.includes(scalar);
  const ofFloats = [
    () => make(`%r = ${word('fadd fsub fmul fdiv')} ${type} %a, %b`),
    () => make(`%r = ${word(scalar.bits === 128 ? 'fmul fdiv' : 'fadd fmul fdiv frem')} ${type} %a, %b`),
    () => compare(`fcmp ${word('oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une')}`),
    () => cast(word('fptosi fptoui'), integer),
    () =>
      float === scalar || (float.bits === 16 && scalar.bits > 32)
        ? make(`%r = fneg ${type} %a`)
        : cast(float.bits < scalar.bits ? 'fptrunc' : 'fpext', float),
    () => intrinsic(word(isHardware ? 'fabs sqrt floor ceil trunc round rint nearbyint' : 'fabs'), 1),
    () => intrinsic(word(isHardware ? 'copysign minnum maxnum minimum maximum' : 'copysign'), 2),
    () => (isHardware ? intrinsic(word('fma fmuladd'), 3) : make(`%r = fsub ${type} %a, %b`)),
  ];
  const mask = (): string => Array.from({ length: 4 }, () => `i32 ${random.between(0, 7)}`).join(', ');
  const ofVectors = [
    () => make(`%r = shufflevector ${operands(2)}, <4 x i32> <${mask()}>`),
    () =>
      make(
        `%e = extractelement ${type} %a, i32 ${random.between(0, 3)}\n%r = insertelement ${type} %b, ${scalar.name} %e, i32 ${random.between(0, 3)}`,
      ),
    () =>
      make(
        `%w = bitcast ${type} %a to i${4 * scalar.bits}\n%s = lshr i${4 * scalar.bits} %w, 5\n%r = bitcast i${4 * scalar.bits} %s to ${type}`,
      ),
    () => intrinsic('vector.reverse', 1),
    () => intrinsic('vector.splice', 2, `, i32 ${random.between(-4, 3)}`),
    () =>
      isFloat
        ? make(
            `%r = call ${scalar.name} @llvm.vector.reduce.${word('fadd fmul')}.${suffix}(${scalar.name} 1.0, ${type} %a)`,
            scalar.name,
          )
        : intrinsic(`vector.reduce.${word('add mul and or xor smin smax umin umax')}`, 1, '', scalar.name),
    () =>
      make(
        `%m = ${isFloat ? 'fcmp olt' : 'icmp slt'} ${type} %b, %c\n%r = call ${type} @llvm.masked.load.${suffix}.p0(ptr %in, i32 1, <4 x i1> %m, ${type} %c)`,
      ),
  ];
  return random.pick([...(isFloat ? ofFloats : ofIntegers), ...(lanes > 1 ? ofVectors : [])])();
}

function randomBits(random: Random, { bits, exponentBits }: Scalar): bigint {
  const any = (width: number): bigint => {
    let value = 0n;
    for (let filled = 0; filled < width; filled += 16) value = (value << 16n) | BigInt(random.between(0, 0xffff));
    const top = 1n << BigInt(width - 1);
    return BigInt.asUintN(
      width,
      random.pick([value, value, value, BigInt(random.between(-3, 9)), top, top - 1n, value << BigInt(width >> 1)]),
    );
  };
  if (!exponentBits) return any(bits);
  const [fractionBits, bias] = [bits - 1 - exponentBits, 2 ** (exponentBits - 1) - 1];
  const exponent = random.chance(0.7)
    ? bias + random.between(-3, 12)
    : random.pick([0, 0, 1, 2 * bias, 2 * bias + 1, random.between(0, 2 * bias)]);
  const fraction =
    bits === 80 ? any(63) | (exponent === 0 ? 0n : 1n << 63n) : random.chance(0.1) ? 0n : any(fractionBits);
  // LLVM 19 does fneg and fabs of a half in float, which quiets a signalling NaN that LangRef says to keep.
  const quiet = bits === 16 && exponent === 31 && fraction !== 0n ? 0x200n : 0n;
  const sign = BigInt(random.between(0, 1)) << BigInt(bits - 1);
  return sign | (BigInt(exponent) << BigInt(fractionBits)) | fraction | quiet;
}

export function randomInput(random: Random, { scalar, lanes }: Operation): Uint8Array {
  const [input, size] = [new Uint8Array(3 * slotSize), Math.ceil(scalar.bits / 8)];
  for (let position = 0; position < 3 * lanes; position++) {
    const [bits, start] = [
      randomBits(random, scalar),
      Math.floor(position / lanes) * slotSize + (position % lanes) * size,
    ];
    for (let byte = 0; byte < size; byte++) input[start + byte] = Number((bits >> BigInt(8 * byte)) & 0xffn);
  }
  return input;
}

export function definition({ scalar, lanes, resultType, text }: Operation, index: number): string {
  const loads = ['a', 'b', 'c'].map(
    (name, slot) =>
      `%${name}.at = getelementptr i8, ptr %in, i64 ${slot * slotSize}\n%${name} = load ${typeOf(scalar, lanes)}, ptr %${name}.at, align 1`,
  );
  // What a store leaves in the rest of the last byte is unspecified.
  const isOdd = oddIntegers.some(({ name }) => name === resultType);
  const store = isOdd ? `%wide = zext ${resultType} %r to i64\nstore i64 %wide` : `store ${resultType} %r`;
  return `define void @f${index}(ptr %in, ptr %out) noinline {\n${loads.join('\n')}\n${text}\n${store}, ptr %out, align 1\nret void\n}`;
}

export function declarations(text: string): string[] {
  const calls = [...text.matchAll(/call (.*?) (@llvm\.[\w.]+)\((.*)\)/g)];
  return [
    ...new Set(calls.map(([, result, name, args]) => `declare ${result} ${name}(${args.replace(/ \S+(,|$)/g, '$1')})`)),
  ];
}

export function compareWithLli(
  random: Random,
  operationCount: number,
  inputsEach: number,
): { compared: number; faults: string[] } {
  const operations = Array.from({ length: operationCount }, () => randomOperation(random));
  const definitions = operations.map(definition).join('\n');
  const text = [definitions, ...declarations(definitions)].join('\n');
  const module = parseModule(text);
  const cases = operations.flatMap((operation, index) =>
    Array.from({ length: inputsEach }, () => randomInput(random, operation)).flatMap((input) => {
      const output = new Uint8Array(slotSize / 2);
      const result = runFunction(module.getFunction(`f${index}`) as IrFunction, [input, output]);
      if (result.outcome === 'could-not-run') throw new Error(`${operation.text}: ${result.reason}`);
      return result.outcome === 'returned'
        ? [{ index, input, bytes: result.read(output, arrayType(i8, output.length)) as unknown[] }]
        : [];
    }),
  );
  const escape = (bytes: Uint8Array): string => Buffer.from(bytes).toString('hex').replace(/../g, '\\$&');
  const driver = `
    @inputs = constant [${cases.length} x [${3 * slotSize} x i8]] [${cases.map(({ input }) => `[${3 * slotSize} x i8] c"${escape(input)}"`).join(', ')}]
    @functions = constant [${cases.length} x ptr] [${cases.map(({ index }) => `ptr @f${index}`).join(', ')}]
    @format = constant [4 x i8] c"%d \\00"
    declare i32 @printf(ptr, ...)
    define i32 @main() {
    entry:
      %out = alloca [32 x i8]
      br label %run
    run:
      %case = phi i64 [0, %entry], [%next.case, %done]
      store <32 x i8> zeroinitializer, ptr %out, align 1
      %in = getelementptr [${3 * slotSize} x i8], ptr @inputs, i64 %case
      %slot = getelementptr ptr, ptr @functions, i64 %case
      %function = load ptr, ptr %slot
      call void %function(ptr %in, ptr %out)
      br label %print
    print:
      %byte = phi i64 [0, %run], [%next.byte, %print]
      %at = getelementptr i8, ptr %out, i64 %byte
      %value = load i8, ptr %at
      %wide = zext i8 %value to i32
      call i32 (ptr, ...) @printf(ptr @format, i32 %wide)
      %next.byte = add i64 %byte, 1
      %printed = icmp eq i64 %next.byte, 32
      br i1 %printed, label %done, label %print
    done:
      %next.case = add i64 %case, 1
      %finished = icmp eq i64 %next.case, ${cases.length}
      br i1 %finished, label %exit, label %run
    exit:
      ret i32 0
    }`;
  const printed = runOk('lli-19', ['-O1', '-'], { input: text + driver })
    .split(' ')
    .map(BigInt);
  const faults = cases.flatMap(({ index, input, bytes }, position) => {
    const expected = printed.slice(32 * position, 32 * position + 32);
    if (bytes.every((byte, offset) => typeof byte !== 'bigint' || byte === expected[offset])) return [];
    const shown = [0, 1, 2].map((slot) =>
      Buffer.from(input.subarray(slot * slotSize, slot * slotSize + 32)).toString('hex'),
    );
    return [
      `${operations[index].text}\n  on ${shown.join(' ')}\n  lli:  ${expected.join(' ')}\n  ours: ${bytes.join(' ')}`,
    ];
  });
  return { compared: cases.filter(({ bytes }) => bytes.every((byte) => typeof byte === 'bigint')).length, faults };
}

/** What `main` passes to `printf` as its second argument, in the interpreter and in `lli`, for a format of one `%X`. */
export function printedByBoth(
  text: string,
  release: number,
  maxSteps: number,
): { ours: string[] | string; lli: () => string[] } {
  const main = parseModule(text).getFunction('main') as IrFunction;
  const ours: string[] = [];
  const printf = (_format: unknown, value: unknown): number => ours.push((value as bigint).toString(16).toUpperCase());
  const result = runFunction(
    main,
    main.args.map(() => 0),
    { externals: { printf }, maxSteps },
  );
  const lli = (): string[] => runOk(`lli-${release}`, ['-O0', '-'], { input: text }).match(/[0-9A-F]+$/gm) ?? [];
  return { ours: result.outcome === 'returned' ? ours : `${result.outcome}: ${result.reason}`, lli };
}
