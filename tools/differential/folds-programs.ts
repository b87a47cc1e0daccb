/** Seeded random functions on vectors. They are grown from the result backwards, so that most values have one use and fold. */
import type { Random } from '@defuse/testing';

/** `lanes` is 0 for a scalar. */
interface Shape {
  readonly element: string;
  readonly lanes: number;
}

const integers = ['i8', 'i16', 'i32', 'i64'];
const elements = [...integers, 'i8', 'i32', 'i4', 'float', 'double'];
const laneCounts = [1, 2, 2, 3, 4, 4, 4, 4, 8];

const isFloat = (element: string): boolean => element[0] !== 'i';
const bitsOf = (element: string): number =>
  element === 'float' ? 32 : element === 'double' ? 64 : Number(element.slice(1));
const scalar = (element: string): Shape => ({ element, lanes: 0 });
export const times = <T>(count: number, make: (index: number) => T): T[] =>
  Array.from({ length: count }, (_, index) => make(index));

class FunctionWriter {
  private readonly parameters: string[];
  private readonly lines: string[] = [];
  private readonly values = new Map<string, string[]>();
  private count = 0;
  private lastMask: { readonly from: number; readonly mask: number[] } | undefined;

  private readonly isScalable: boolean;
  private readonly bytePointer: string;

  constructor(
    private readonly random: Random,
    target: Target,
  ) {
    this.isScalable = random.chance(0.15);
    this.bytePointer = target.typedPointers ? 'i8*' : 'ptr';
    this.parameters = [`${this.bytePointer} align 16 dereferenceable(64) %p`, `${this.bytePointer} %q`];
  }

  private spell({ element, lanes }: Shape): string {
    return lanes === 0 ? element : `<${this.isScalable ? 'vscale x ' : ''}${lanes} x ${element}>`;
  }

  private pointer(type: string, name: string): string {
    if (this.bytePointer === 'ptr') return `ptr ${name}`;
    const cast = `%v${this.count++}`;
    this.lines.push(`${cast} = bitcast i8* ${name} to ${type}*`);
    return `${type}* ${cast}`;
  }

  write(name: string): string {
    const { random } = this;
    if (random.chance(0.25)) this.updateMemory();
    const shape = {
      element: random.chance(0.1) ? 'i1' : random.pick(elements),
      lanes: random.chance(0.35) ? 0 : random.pick(laneCounts),
    };
    const result = this.value(shape, random.between(2, 5));
    if (random.chance(0.3)) {
      const [type, names] = random.pick([...this.values, [this.spell(shape), [result]] as const]);
      if (!/\bi[14]\b/.test(type))
        this.lines.push(`store ${type} ${random.pick(names)}, ${this.pointer(type, '%q')}, align 1`);
    }
    const body = [...this.lines, `ret ${this.spell(shape)} ${result}`].map((line) => `  ${line}\n`).join('');
    return `define ${this.spell(shape)} @${name}(${this.parameters.join(', ')}) #0 {\n${body}}\n`;
  }

  private remember(shape: Shape): string {
    const name = `%v${this.count++}`;
    this.values.set(this.spell(shape), [...(this.values.get(this.spell(shape)) ?? []), name]);
    return name;
  }

  private emit(shape: Shape, text: string): string {
    const name = this.remember(shape);
    this.lines.push(`${name} = ${text}`);
    return name;
  }

  private typed(shape: Shape, depth: number): string {
    return `${this.spell(shape)} ${this.value(shape, depth)}`;
  }

  private constant({ element, lanes }: Shape, mayBeUndefined = true): string {
    const { random } = this;
    if (mayBeUndefined && random.chance(lanes === 0 ? 0.06 : 0.1)) return random.pick(['undef', 'poison']);
    if (lanes > 0) {
      if (this.isScalable) return `splat (${element} ${this.constant(scalar(element), false)})`;
      const splat = random.chance(0.3) ? this.constant(scalar(element), false) : undefined;
      return `<${times(lanes, () => `${element} ${splat ?? this.constant(scalar(element), mayBeUndefined)}`).join(', ')}>`;
    }
    if (isFloat(element)) return random.pick(['0.0', '-0.0', '1.0', '-2.5', '4.0', '0x7FF0000000000000']);
    const largest = 2n ** BigInt(bitsOf(element) - 1);
    return String(
      BigInt.asIntN(bitsOf(element), random.pick([0n, 1n, 1n, 2n, 3n, 3n, 5n, 7n, -1n, -2n, largest, largest - 1n])),
    );
  }

  private leaf(shape: Shape): string {
    const known = this.values.get(this.spell(shape));
    if (known && this.random.chance(0.5)) return this.random.pick(known);
    if (this.random.chance(0.2)) return this.constant(shape);
    const name = this.remember(shape);
    this.parameters.push(`${this.spell(shape)} ${this.random.chance(0.2) ? 'noundef ' : ''}${name}`);
    return name;
  }

  private value(shape: Shape, depth: number): string {
    const { random } = this;
    if (depth <= 0 || random.chance(0.08)) return this.leaf(shape);
    const common = [this.binary, this.binary, this.cast, this.bitcast, this.select];
    const ofVectors = [
      this.shuffle,
      this.shuffle,
      this.shuffle,
      this.blend,
      this.inserts,
      this.inserts,
      this.inserts,
      this.halves,
      this.load,
    ];
    const makers =
      shape.lanes === 0 ? [...common, ...times(5, () => this.extract), this.extractPair] : [...common, ...ofVectors];
    const maker = shape.element === 'i1' && random.chance(0.6) ? this.compare : random.pick(makers);
    return maker.call(this, shape, depth - 1) ?? this.value(shape, depth);
  }

  private operator(element: string): string {
    const { random } = this;
    const flags = (...names: string[]): string =>
      names
        .filter(() => random.chance(0.25))
        .map((name) => ` ${name}`)
        .join('');
    if (isFloat(element)) return random.pick(['fadd', 'fsub', 'fmul', 'fdiv']) + flags('nnan', 'ninf');
    if (random.chance(0.12)) return random.pick(['udiv', 'sdiv', 'urem', 'srem', `sdiv${flags('exact')}`]);
    if (random.chance(0.6)) return random.pick(['add', 'add', 'sub', 'sub', 'mul', 'shl']) + flags('nuw', 'nsw');
    return random.pick(['and', 'xor', `or${flags('disjoint')}`, `lshr${flags('exact')}`, `ashr${flags('exact')}`]);
  }

  private binary(shape: Shape, depth: number, operator = this.operator(shape.element), first?: string): string {
    const { random } = this;
    if (isFloat(shape.element) && random.chance(0.2)) return this.emit(shape, `fneg ${this.typed(shape, depth)}`);
    const operands = [
      first ?? this.value(shape, depth),
      random.chance(0.55) ? this.constant(shape, random.chance(0.3)) : this.value(shape, depth),
    ];
    if (random.chance(0.2)) operands.reverse();
    return this.emit(shape, `${operator} ${this.spell(shape)} ${operands.join(', ')}`);
  }

  private comparison(element: string): string {
    const predicates = isFloat(element) ? ['olt', 'ueq', 'oge'] : ['eq', 'slt', 'ugt', 'sge'];
    return `${isFloat(element) ? 'fcmp' : 'icmp'} ${this.random.pick(predicates)}`;
  }

  private compare(shape: Shape, depth: number): string {
    const { random } = this;
    const operand = { ...shape, element: random.pick(elements) };
    const comparison = this.comparison(operand.element);
    if (shape.lanes > 0 || random.chance(0.5)) {
      return this.emit(shape, `${comparison} ${this.typed(operand, depth)}, ${this.value(operand, depth)}`);
    }
    const vector = this.typed({ ...operand, lanes: 4 }, 0);
    const [first, second] = times(2, () => {
      const lane = this.emit(operand, `extractelement ${vector}, i32 ${random.between(0, 3)}`);
      return this.emit(shape, `${comparison} ${operand.element} ${lane}, ${this.constant(operand)}`);
    });
    return this.emit(shape, `${random.pick(['and', 'or', 'xor'])} i1 ${first}, ${second}`);
  }

  private select(shape: Shape, depth: number): string | undefined {
    if (this.random.chance(0.5)) return undefined;
    const condition = this.typed(
      { element: 'i1', lanes: this.random.pick([0, shape.lanes, shape.lanes]) },
      Math.min(depth, 1),
    );
    return this.emit(shape, `select ${condition}, ${this.typed(shape, depth)}, ${this.typed(shape, depth)}`);
  }

  private conversion(from: string, to: string): string | undefined {
    if (isFloat(from) !== isFloat(to))
      return this.random.pick(isFloat(to) ? ['sitofp', 'uitofp'] : ['fptosi', 'fptoui']);
    if (bitsOf(from) > bitsOf(to)) return isFloat(to) ? 'fptrunc' : 'trunc';
    return from === to ? undefined : isFloat(to) ? 'fpext' : this.random.pick(['zext', 'sext', 'zext nneg']);
  }

  private cast(shape: Shape, depth: number): string | undefined {
    const { random } = this;
    const source = { ...shape, element: random.pick(elements) };
    const conversion = this.conversion(source.element, shape.element);
    if (!conversion) return undefined;
    const convert = (lanes: number): string =>
      this.emit(
        { ...shape, lanes },
        `${conversion} ${this.typed({ ...source, lanes }, depth)} to ${this.spell({ ...shape, lanes })}`,
      );
    const first = convert(shape.lanes);
    if (shape.lanes === 0 || random.chance(0.6)) return first;
    if (random.chance(0.5))
      return this.emitShuffle(shape, first, convert(shape.lanes), this.mask(shape.lanes, shape.lanes));
    return this.emit(
      shape,
      `insertelement ${this.spell(shape)} ${first}, ${shape.element} ${convert(0)}, ${this.index(shape.lanes)}`,
    );
  }

  private bitcast(shape: Shape, depth: number): string | undefined {
    const bits = bitsOf(shape.element) * Math.max(1, shape.lanes);
    const element = this.random.pick(elements);
    const lanes = bits / bitsOf(element);
    const source = this.random.chance(0.2) ? scalar(`i${bits}`) : { element, lanes };
    if (this.isScalable && (source.lanes === 0) !== (shape.lanes === 0)) return undefined;
    if (!Number.isInteger(source.lanes) || source.lanes > 16 || bitsOf(source.element) > 128) return undefined;
    return this.emit(shape, `bitcast ${this.typed(source, depth)} to ${this.spell(shape)}`);
  }

  private index(lanes: number): string {
    const { random } = this;
    if (random.chance(0.9)) return `i32 ${random.between(0, random.chance(0.03) ? lanes + 1 : lanes - 1)}`;
    const type = scalar(random.pick(['i2', 'i8', 'i32']));
    const index = this.leaf(type);
    const bound = type.element === 'i2' ? undefined : random.pick([lanes, lanes, lanes + 1, undefined]);
    if (bound === undefined) return `${type.element} ${index}`;
    if (random.chance(0.3)) {
      this.lines.push(
        `call void @llvm.assume(i1 ${this.emit(scalar('i1'), `icmp ult ${type.element} ${index}, ${bound}`)})`,
      );
      return `${type.element} ${index}`;
    }
    const [operator, constant] = random.pick([
      ['and', bound - 1],
      ['urem', bound],
    ] as const);
    return `${type.element} ${this.emit(type, `${operator} ${type.element} ${index}, ${constant}`)}`;
  }

  private extract(shape: Shape, depth: number, lanes = this.random.pick(laneCounts)): string {
    return this.emit(shape, `extractelement ${this.typed({ ...shape, lanes }, depth)}, ${this.index(lanes)}`);
  }

  private extractPair(shape: Shape, depth: number): string {
    const [first, second] = times(2, () => this.extract(shape, depth - 1, 4));
    return this.emit(shape, `${this.operator(shape.element)} ${shape.element} ${first}, ${second}`);
  }

  private inserts(shape: Shape, depth: number): string {
    const { random } = this;
    const element = scalar(shape.element);
    const repeated = this.leaf(element);
    const suppliers = times(2, () => ({ ...shape, lanes: random.pick([shape.lanes, shape.lanes, 2, 8]) }));
    const vectors = suppliers.map((supplier) => this.typed(supplier, 0));
    const extracted = (side: number): string =>
      this.emit(element, `extractelement ${vectors[side]}, ${this.index(suppliers[side].lanes)}`);
    const kinds = [
      () => repeated,
      () => this.constant(element),
      () => this.value(element, depth - 1),
      () => extracted(random.between(0, 1)),
      () => (isFloat(shape.element) ? this.emit(element, `fneg ${shape.element} ${extracted(0)}`) : extracted(0)),
    ];
    const usual = random.pick(kinds);
    let vector = random.chance(0.5)
      ? random.pick(['poison', 'poison', 'undef', this.constant(shape)])
      : this.value(shape, depth);
    if (random.chance(0.1)) {
      const source = vectors[0].slice(this.spell(suppliers[0]).length + 1);
      vector = this.emitShuffle(
        suppliers[0],
        source,
        'poison',
        times(shape.lanes, (lane) => (lane < suppliers[0].lanes && random.chance(0.6) ? lane : -1)),
      );
    }
    for (let count = random.pick([1, 1, 2, 2, 3, shape.lanes + 2]); count > 0; count--) {
      const inserted = (random.chance(0.8) ? usual : random.pick(kinds))();
      vector = this.emit(
        shape,
        `insertelement ${this.spell(shape)} ${vector}, ${shape.element} ${inserted}, ${this.index(shape.lanes)}`,
      );
    }
    return vector;
  }

  private halves(shape: Shape): string | undefined {
    const { random } = this;
    if (isFloat(shape.element) || shape.lanes < 2 || random.chance(0.5)) return undefined;
    const bits = bitsOf(shape.element);
    const wide = scalar(`i${2 * bits}`);
    const whole = this.leaf(wide);
    const shifted = this.emit(
      wide,
      `${random.pick(['lshr', 'ashr'])} ${wide.element} ${whole}, ${random.chance(0.9) ? bits : bits - 1}`,
    );
    const halves = [whole, shifted].map((value) =>
      this.emit(scalar(shape.element), `trunc ${wide.element} ${value} to ${shape.element}`),
    );
    if (random.chance(0.5)) halves.reverse();
    const first = random.between(0, shape.lanes - 2);
    return halves.reduce(
      (vector, half, offset) =>
        this.emit(
          shape,
          `insertelement ${this.spell(shape)} ${vector}, ${shape.element} ${half}, i32 ${first + offset}`,
        ),
      random.pick(['undef', 'poison', this.leaf(shape)]),
    );
  }

  private mask(length: number, from: number): number[] {
    const { random } = this;
    if (this.lastMask?.from === from && this.lastMask.mask.length === length && random.chance(0.5))
      return this.lastMask.mask;
    const [splat, stride] = [random.between(0, from - 1), random.between(1, Math.ceil(from / length))];
    const kind = random.pick<(lane: number) => number>([
      () => random.between(0, 2 * from - 1),
      () => random.between(0, from - 1),
      () => splat,
      (lane) => (lane < from ? lane : -1),
      (lane) => (lane * stride + splat) % from,
      (lane) => (lane ^ 2) % from,
    ]);
    this.lastMask = { from, mask: times(length, (lane) => (random.chance(0.06) ? -1 : kind(lane))) };
    return this.lastMask.mask;
  }

  private emitShuffle(source: Shape, left: string, right: string, mask: readonly number[]): string {
    const elements = `<${mask.map((element) => `i32 ${element < 0 ? 'poison' : element}`).join(', ')}>`;
    const uniform = mask[0] < 0 ? 'poison' : 'zeroinitializer';
    const spelled = `${this.spell({ element: 'i32', lanes: mask.length })} ${this.isScalable ? uniform : elements}`;
    return this.emit(
      { ...source, lanes: mask.length },
      `shufflevector ${this.spell(source)} ${left}, ${this.spell(source)} ${right}, ${spelled}`,
    );
  }

  private shuffle(shape: Shape, depth: number): string {
    const { random } = this;
    const source = { ...shape, lanes: random.chance(0.6) ? shape.lanes : random.pick(laneCounts) };
    const left = this.value(source, depth);
    const right = random.chance(0.5)
      ? random.pick(['poison', 'undef', this.constant(source)])
      : this.value(source, depth);
    return this.emitShuffle(source, left, right, this.mask(shape.lanes, source.lanes));
  }

  private blend(shape: Shape, depth: number): string {
    const { random } = this;
    const [shared, operator] = [this.value(shape, depth), this.operator(shape.element)];
    const [left, right] = times(2, () =>
      random.chance(0.15)
        ? shared
        : this.binary(shape, 0, random.chance(0.7) ? operator : undefined, random.chance(0.7) ? shared : undefined),
    );
    return this.emitShuffle(
      shape,
      left,
      right,
      times(shape.lanes, (lane) => (random.chance(0.1) ? -1 : lane + random.pick([0, shape.lanes]))),
    );
  }

  private load(shape: Shape): string | undefined {
    if (bitsOf(shape.element) % 8 !== 0) return undefined;
    const loaded = this.emit(
      shape,
      `load ${this.spell(shape)}, ${this.pointer(this.spell(shape), '%p')}, align ${this.random.pick([1, 4, 16])}`,
    );
    if (this.random.chance(0.3)) this.lines.push(`store i8 9, ${this.bytePointer} ${this.random.pick(['%p', '%q'])}`);
    return loaded;
  }

  private updateMemory(): void {
    const shape = { element: this.random.pick([...integers, 'float']), lanes: this.random.pick(laneCounts) };
    const element = this.typed(scalar(shape.element), 1);
    const vector = this.emit(
      shape,
      `insertelement ${this.spell(shape)} ${this.load(shape)}, ${element}, ${this.index(shape.lanes)}`,
    );
    const pointer = this.pointer(this.spell(shape), this.random.chance(0.9) ? '%p' : '%q');
    this.lines.push(`store ${this.spell(shape)} ${vector}, ${pointer}, align ${this.random.pick([1, 16])}`);
  }
}

interface Target {
  readonly triple: string;
  readonly layout: 'e' | 'E';
  readonly features: string;
  readonly typedPointers?: boolean;
}

export const targets: readonly Target[] = [
  { triple: 'x86_64-unknown-linux-gnu', layout: 'e', features: '+sse2' },
  { triple: 'aarch64_be-unknown-linux-gnu', layout: 'E', features: '+neon' },
  { triple: 'x86_64-unknown-linux-gnu', layout: 'e', features: '+avx512f' },
  { triple: 'powerpc64-unknown-linux-gnu', layout: 'E', features: '+altivec', typedPointers: true },
  { triple: 'thumbv8.1m.main-none-eabi', layout: 'e', features: '+mve.fp', typedPointers: true },
];

export function randomVectorModule(random: Random, functionCount: number, target: Target): string {
  return [
    `target datalayout = "${target.layout}"\ntarget triple = "${target.triple}"\n`,
    ...times(functionCount, (index) => new FunctionWriter(random, target).write(`f${index}`)),
    `declare void @llvm.assume(i1)\nattributes #0 = { "target-features"="${target.features}" }\n`,
  ].join('\n');
}
