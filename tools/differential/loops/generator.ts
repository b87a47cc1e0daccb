/** Random loops as IR text: inductions, reductions, selections, recurrences, conditions, exits, dependences and uses after the loop. */
import type { Random } from '@defuse/testing';
import { type Accumulator, floatStarts, keepBest, keepLast, searchExit, skipNaNs, type Writer } from './choices';
import { generateReloadingLoop } from './reloads';
import { generateUnrolledLoop } from './unrolled';

interface Operand {
  readonly text: string;
  readonly bits: number;
}

const widths = [8, 16, 32, 32, 64];
const reductionOperations = ['add', 'add', 'sub', 'mul', 'and', 'or', 'xor', 'smin', 'umax', 'fadd', 'any'];
const choosingOperations = ['last', 'last', 'key', 'key', 'key', 'minnum', 'maxnum', 'masked', 'count'];
const predicates = ['eq', 'ne', 'slt', 'sgt', 'ult', 'uge'];
const inverse: Record<string, string> = {
  ne: 'eq',
  slt: 'sge',
  sle: 'sgt',
  sgt: 'sle',
  sge: 'slt',
  ult: 'uge',
  ule: 'ugt',
  ugt: 'ule',
  uge: 'ult',
};

/** The intrinsics that generated loops may call. */
export const declarations = [
  ...[8, 16, 32, 64].flatMap((bits) =>
    ['smin', 'smax', 'umin', 'umax'].map((name) => `declare i${bits} @llvm.${name}.i${bits}(i${bits}, i${bits})\n`),
  ),
  ...['minnum', 'maxnum'].map((name) => `declare float @llvm.${name}.f32(float, float)\n`),
  'declare void @llvm.assume(i1)\n',
].join('');

/** A search may be promised this many bytes at `b`. */
export const readableBytes = 256;

/** A function `i64 (ptr a, ptr b, ptr c, i64 n, i64 x)` whose loop runs about `n` times. */
export function generateLoop(name: string, random: Random): string {
  if (random.chance(0.05)) return generateReloadingLoop(name, random);
  return random.chance(0.1) ? generateUnrolledLoop(name, random) : new LoopWriter(random).write(name);
}

class LoopWriter implements Writer {
  private readonly entry: string[] = [];
  private readonly phis: (() => string)[] = [];
  private readonly body: string[] = [];
  /** The steps of inductions that are made late. They go at the top of the loop. */
  private readonly steps: string[] = [];
  private readonly accumulators: Accumulator[] = [];
  private readonly indices: Operand[] = [];
  private readonly pointers: { text: string; bits: number }[] = [];
  /** The integers that dominate the point being written. */
  private values: Operand[] = [];
  private block = 'loop';
  private names = 0;
  private readonly searchExits: string[] = [];
  private isSearch = false;
  /** One element type for each array makes constant dependence distances common. */
  private readonly elementBits: Record<string, number>;

  constructor(readonly random: Random) {
    const shared = random.pick(widths);
    const pick = (): number => (random.chance(0.7) ? shared : random.pick(widths));
    this.elementBits = { '%a': pick(), '%b': pick(), '%c': pick() };
  }

  write(name: string): string {
    const { random } = this;
    this.isSearch = random.chance(0.25);
    const promise = this.isSearch ? this.promiseReadable() : '';
    const [counter, writeTest] = this.counter();
    this.repeat(0, 2, () => this.integerInduction());
    this.repeat(0, 1, () => this.pointerInduction());
    if (random.chance(0.12)) this.floatInduction();
    this.repeat(0, 2, () => this.accumulator());
    const closeRecurrences = Array.from({ length: random.pick([0, 0, 1, 1, 2]) }, () => this.recurrence());
    const writeBody = (): void => {
      if (this.isSearch && random.chance(0.7)) this.search();
      this.repeat(this.isSearch ? 0 : 1, this.isSearch ? 3 : 7, () => this.statement(0));
      if (this.isSearch && (this.searchExits.length === 0 || random.chance(0.2))) this.search();
      for (const key of this.accumulators) if (key.followers && key.current === key.phi) keepBest(this, key);
      closeRecurrences.forEach((close) => close());
    };
    const earlyExit = random.chance(0.08) ? this.earlyExit(counter) : undefined;
    const testsFirst = random.chance(0.15);
    if (testsFirst) this.repeat(0, 1, () => this.statement(2));
    else writeBody();
    const leaving = this.valuesAfterLoop();
    writeTest(testsFirst ? 'body' : 'loop');
    const exit = leaving.map(({ text, type }, index) => `  %out${index} = phi ${type} [ ${text}, %${this.block} ]`);
    if (testsFirst) {
      this.startBlock('body');
      writeBody();
      this.body.push('  br label %loop');
    }
    let hash = '0';
    leaving.forEach(({ type }, index) => {
      const [text, accumulator] = [`%out${index}`, this.accumulators.at(index)];
      const wide = this.resize(
        accumulator ? this.asInteger(accumulator, text, exit) : { text, bits: Number(type.slice(1)) },
        64,
        exit,
      );
      hash = this.emit(`add i64 ${this.emit(`mul i64 ${hash}, 1000003`, exit)}, ${wide}`, exit);
    });
    return [
      `define i64 @${name}(ptr %a, ptr ${promise}%b, ptr %c, i64 %n, i64 %x) {`,
      ...['entry:', ...this.entry, '  %empty = icmp eq i64 %n, 0', '  br i1 %empty, label %skip, label %loop'],
      ...['loop:', ...this.phis.map((phi) => phi()), ...this.steps, ...this.body],
      ...[
        'exit:',
        ...exit,
        `  ret i64 ${hash}`,
        'skip:',
        '  ret i64 -1',
        ...(earlyExit ?? []),
        ...this.searchExits,
        '}\n',
      ],
    ].join('\n');
  }

  private repeat(least: number, most: number, action: () => void): void {
    for (let count = this.random.between(least, most); count > 0; count--) action();
  }

  emit(instruction: string, into = this.body): string {
    const name = `%v${this.names++}`;
    into.push(`  ${name} = ${instruction}`);
    return name;
  }

  private phi(type: string, start: string, next: () => string): string {
    const name = `%p${this.names++}`;
    this.phis.push(() => `  ${name} = phi ${type} [ ${start}, %entry ], [ ${next()}, %${this.block} ]`);
    return name;
  }

  private resize(value: Operand, bits: number, into = this.body): string {
    if (value.bits === bits) return value.text;
    const cast = value.bits > bits ? 'trunc' : this.random.pick(['zext', 'sext']);
    return this.emit(`${cast} i${value.bits} ${value.text} to i${bits}`, into);
  }

  private invariant(bits: number): string {
    if (this.random.chance(0.6)) return String(this.random.between(-9, 20));
    return this.resize({ text: '%x', bits: 64 }, bits, this.entry);
  }

  operand(bits: number): string {
    if (this.random.chance(0.15)) return this.invariant(bits);
    return this.resize(this.random.pick(this.random.chance(0.6) ? this.values.slice(-3) : this.values), bits);
  }

  private define(instruction: string, bits: number): void {
    this.values.push({ text: this.emit(instruction), bits });
  }

  private induction(bits: number, start: string, step: string, flags: string): [Operand, Operand] {
    const phi = { text: this.phi(`i${bits}`, start, () => next.text), bits };
    const next: Operand = { text: this.emit(`add ${flags} i${bits} ${phi.text}, ${step}`), bits };
    this.values.push(phi, next);
    return [phi, next];
  }

  private counter(): [Operand, (onward: string) => void] {
    const { random } = this;
    const bits = random.pick([8, 16, 32, 32, 64, 64]);
    const step = random.pick([1, 1, 1, 1, 1, -1, -1, 2, 3, -2, 4]);
    const start = random.chance(0.5) ? '0' : random.chance(0.15) ? random.pick(['100', '-120']) : this.invariant(bits);
    const flags = random.pick(['', '', 'nsw', step > 0 && start === '0' ? 'nuw nsw' : '']);
    const [phi, next] = this.induction(bits, start, String(step), flags);
    this.indices.push(phi, phi, next);
    const writeTest = (onward: string): void => {
      const order = random.pick(['s', 's', 'u']) + (step > 0 ? 'l' : 'g') + random.pick(['t', 't', 'e']);
      const predicate = random.chance(0.45) ? 'ne' : order;
      const testBits = random.chance(0.85) ? bits : random.pick([32, 64]);
      const count = this.resize({ text: '%n', bits: 64 }, testBits, this.entry);
      const distance = this.emit(`mul i${testBits} ${count}, ${step}`, this.entry);
      const first = this.resize({ text: start, bits }, testBits, this.entry);
      const bound = this.emit(`add i${testBits} ${distance}, ${first}`, this.entry);
      const tested = this.resize(random.chance(0.8) ? next : phi, testBits);
      const inverted = random.chance(0.5);
      const test = this.emit(`icmp ${inverted ? inverse[predicate] : predicate} i${testBits} ${tested}, ${bound}`);
      this.body.push(
        `  br i1 ${test}, ${inverted ? `label %exit, label %${onward}` : `label %${onward}, label %exit`}`,
      );
    };
    return [phi, writeTest];
  }

  private integerInduction(): void {
    const bits = this.random.pick(widths);
    const step = this.random.chance(0.8) ? String(this.random.pick([1, 1, -1, 2, -3, 5])) : this.invariant(bits);
    this.indices.push(this.induction(bits, this.invariant(bits), step, this.random.pick(['', '', 'nsw']))[0]);
  }

  private pointerInduction(): void {
    const array = this.random.pick(['%a', '%b', '%c']);
    const bits = this.elementBits[array];
    const text = this.phi('ptr', array, () => next);
    const next: string = this.emit(`getelementptr i${bits}, ptr ${text}, i64 ${this.random.pick([1, 1, -1, 2])}`);
    this.pointers.push({ text, bits }, { text: next, bits });
  }

  /** Floats hold small integers only, so every order of additions gives the same bits. */
  private floatInduction(): void {
    const phi = this.phi('float', '2.0', () => next);
    const operation = this.random.pick(['fadd', 'fsub']);
    const next: string = this.emit(`${operation} reassoc float ${phi}, ${this.random.pick(['1.0', '3.0', '-2.0'])}`);
    this.define(`fptosi float ${this.random.pick([phi, next])} to i32`, 32);
  }

  private accumulator(
    operation = this.random.pick(this.random.chance(0.6) ? reductionOperations : choosingOperations),
  ): Accumulator {
    const { random } = this;
    const bits = random.pick(widths);
    const isFloat = operation.endsWith('num') || (/^(last|key|follower)$/.test(operation) && random.chance(0.3));
    const [type, start] =
      operation === 'fadd'
        ? ['float', '5.0']
        : isFloat
          ? ['float', random.pick(floatStarts)]
          : [`i${bits}`, this.invariant(bits)];
    const phi = this.phi(type, start, () => accumulator.current);
    const followers =
      operation === 'key'
        ? Array.from({ length: random.between(0, 2) }, () => this.accumulator('follower'))
        : undefined;
    const accumulator: Accumulator = { phi, type, operation, current: phi, followers };
    this.accumulators.push(accumulator);
    return accumulator;
  }

  private recurrence(): () => void {
    const bits = this.random.pick(widths);
    let previous = '';
    this.values.push({ text: this.phi(`i${bits}`, this.invariant(bits), () => previous), bits });
    return () => {
      previous = this.resize(this.random.pick(this.values), bits);
    };
  }

  private earlyExit(counter: Operand): string[] {
    const test = this.emit(`icmp eq i${counter.bits} ${counter.text}, ${this.random.between(-30, 40)}`);
    const result = this.resize(this.random.pick(this.values), 64);
    this.body.push(`  br i1 ${test}, label %early, label %rest`);
    this.startBlock('rest');
    return ['early:', `  ret i64 ${result}`];
  }

  /** Gives the attribute of `b`, unless the promise is an assumption that depends on `n`. */
  private promiseReadable(): string {
    if (this.random.chance(0.7)) return `dereferenceable(${readableBytes}) `;
    const bytes = this.emit(`mul i64 %n, ${this.elementBits['%b'] / 8}`, this.entry);
    this.entry.push(`  call void @llvm.assume(i1 true) [ "dereferenceable"(ptr %b, i64 ${bytes}) ]`);
    return '';
  }

  /** An exit that returns what the loop has so far. */
  private search(): void {
    const { random } = this;
    const [early, onward] = ['found', 'onward'].map((label) => label + this.names++);
    const elementBits = this.elementBits['%b'];
    if (random.chance(0.6)) {
      const [start, step] = random.pick([
        [0, 1],
        [0, 1],
        [3, 2],
        [(8 * readableBytes) / elementBits - 1, -1],
      ]);
      const index = this.phi('i64', random.chance(0.8) ? String(start) : '%x', () => next);
      const next: string = this.emit(`add i64 ${index}, ${step}`, this.steps);
      this.load({ text: this.emit(`getelementptr i${elementBits}, ptr %b, i64 ${index}`), bits: elementBits });
    } else if (random.chance(0.8)) this.load(this.address('%b'));
    const { text, bits } = this.values.at(-1)!;
    this.body.push(`  ${searchExit(this, text, bits, early, onward)}`);
    const exit = [`${early}:`];
    let hash = this.resize(random.pick(this.values), 64, exit);
    for (const accumulator of this.accumulators) {
      const part = this.resize(this.asInteger(accumulator, accumulator.current, exit), 64, exit);
      hash = this.emit(`add i64 ${this.emit(`mul i64 ${hash}, 1000003`, exit)}, ${part}`, exit);
    }
    this.searchExits.push(...exit, `  ret i64 ${hash}`);
    this.startBlock(onward);
  }

  /** A kept float must have the same bits. The result of arithmetic may be any NaN, and that of `minnum` either zero. */
  private asInteger({ type, operation }: Accumulator, text: string, into: string[]): Operand {
    if (type !== 'float') return { text, bits: Number(type.slice(1)) };
    if (operation.endsWith('num')) {
      const isNumber = this.emit(`fcmp ord float ${text}, 0.0`, into);
      text = this.emit(`select i1 ${isNumber}, float ${this.emit(`fadd float ${text}, 0.0`, into)}, float 0.5`, into);
    }
    return { text: this.emit(`bitcast float ${text} to i32`, into), bits: 32 };
  }

  private startBlock(label: string): void {
    this.body.push(`${label}:`);
    this.block = label;
  }

  index(bits: number): string {
    return this.resize(this.random.pick(this.indices), bits);
  }

  condition(): string {
    const bits = this.random.pick(widths);
    return this.emit(`icmp ${this.random.pick(predicates)} i${bits} ${this.operand(bits)}, ${this.operand(bits)}`);
  }

  private statement(depth: number): void {
    const { random } = this;
    const bits = random.pick(widths);
    const choice = random.between(0, depth < 2 ? 15 : 12);
    if (this.isSearch && depth === 1 && random.chance(0.3)) this.search();
    else if (choice < 3) this.load();
    else if (choice < 5) this.store();
    else if (choice < 6) this.neighbours();
    else if (choice < 9) {
      const operation = random.pick(['add', 'sub', 'mul', 'and', 'or', 'xor', random.chance(0.2) ? 'add nsw' : 'add']);
      this.define(`${operation} i${bits} ${this.operand(bits)}, ${this.operand(bits)}`, bits);
    } else if (choice < 10) {
      const shift = `${random.pick(['shl', 'lshr', 'ashr'])} i${bits} ${this.operand(bits)}, ${random.between(0, 7)}`;
      const select = `select i1 ${this.condition()}, i${bits} ${this.operand(bits)}, i${bits} ${this.operand(bits)}`;
      this.define(random.pick([shift, select]), bits);
    } else if (choice < 13) this.accumulate();
    else this.branch(depth);
  }

  private address(array: string): { text: string; bits: number } {
    const { random } = this;
    if (this.pointers.length > 0 && random.chance(0.3)) return random.pick(this.pointers);
    const bits = this.elementBits[array];
    let index: string;
    const isFixed = random.chance(0.07);
    if (isFixed) index = String(random.between(-2, 9));
    else if (random.chance(0.07)) index = this.emit(`and i64 ${this.operand(64)}, 15`);
    else {
      const source = random.chance(0.8) ? this.indices[0] : random.pick(this.indices);
      index = source.text;
      const flags = random.pick(['', 'nsw']);
      if (random.chance(0.15)) index = this.emit(`mul ${flags} i${source.bits} ${index}, ${random.pick([2, 3, -1])}`);
      if (random.chance(0.4))
        index = this.emit(`add ${flags} i${source.bits} ${index}, ${this.invariant(source.bits)}`);
      index = this.resize({ text: index, bits: source.bits }, 64);
    }
    return {
      text: this.emit(`getelementptr ${random.pick(['', 'inbounds'])} i${bits}, ptr ${array}, i64 ${index}`),
      bits,
    };
  }

  private load(address = this.address(this.random.pick(['%a', '%b', '%b', '%c', '%c']))): void {
    this.define(`load i${address.bits}, ptr ${address.text}, align 1`, address.bits);
  }

  private store(address = this.address(this.random.pick(['%a', '%a', '%a', '%b']))): void {
    this.body.push(`  store i${address.bits} ${this.operand(address.bits)}, ptr ${address.text}, align 1`);
  }

  /** The fields of an array of records, in any order, some left out. */
  private neighbours(): void {
    const { random } = this;
    const array = random.pick(['%a', '%b', '%c']);
    const [bits, fields, isStore] = [this.elementBits[array], random.between(2, 4), random.chance(0.4)];
    const index = this.resize(this.indices[0], 64);
    const rotation = random.between(0, fields - 1);
    for (let field = 0; field < fields; field++) {
      if (random.chance(0.15)) continue;
      const position = (field + rotation) % fields;
      const text = this.emit(`getelementptr [${fields} x i${bits}], ptr ${array}, i64 ${index}, i64 ${position}`);
      if (isStore !== random.chance(0.1)) this.store({ text, bits });
      else this.load({ text, bits });
    }
  }

  private accumulate(): void {
    const { random } = this;
    if (this.accumulators.length === 0) return this.load();
    const accumulator = random.pick(this.accumulators);
    const { type, current } = accumulator;
    const bits = Number(type.slice(1));
    if (accumulator.operation === 'follower') return this.load();
    if (accumulator.operation === 'key')
      return current === accumulator.phi || random.chance(0.1) ? keepBest(this, accumulator) : this.load();
    if (accumulator.operation === 'last') return keepLast(this, accumulator);
    if (accumulator.operation.endsWith('num')) return skipNaNs(this, accumulator);
    // Now and then the chain is spoiled, which the vectorizer has to notice.
    const operation = type !== 'float' && random.chance(0.03) ? 'xor' : accumulator.operation;
    if (type !== 'float' && random.chance(0.03)) this.values.push({ text: current, bits });
    let next: string;
    if (operation === 'any') next = this.emit(`select i1 ${this.condition()}, ${type} 77, ${type} ${current}`);
    else if (operation === 'count')
      next = this.emit(`add ${type} ${current}, ${this.emit(`zext i1 ${this.condition()} to ${type}`)}`);
    else if (operation === 'masked') {
      const cut = (total: string): string => this.emit(`and ${type} ${total}, ${random.pick([31, 31, 31, 7, 29])}`);
      const step = (total: string): string =>
        this.emit(`${random.pick(['add', 'add', 'mul'])} ${type} ${total}, ${this.operand(bits)}`);
      next = random.chance(0.5) ? cut(step(current)) : step(cut(current));
    } else if (operation === 'fadd') {
      next = this.emit(`fadd reassoc float ${current}, ${this.emit(`sitofp i8 ${this.operand(8)} to float`)}`);
    } else if (operation === 'smin' || operation === 'umax') next = this.extreme(operation, type, current);
    else {
      const operands = [current, this.operand(bits)];
      if (random.chance(operation === 'sub' ? 0.1 : 0.5)) operands.reverse();
      next = this.emit(
        `${operation}${operation === 'add' && random.chance(0.2) ? ' nsw' : ''} ${type} ${operands.join(', ')}`,
      );
    }
    if (random.chance(0.15)) next = this.emit(`select i1 ${this.condition()}, ${type} ${next}, ${type} ${current}`);
    accumulator.current = next;
    if (random.chance(0.05)) this.body.push(`  store ${type} ${next}, ptr %c, align 1`);
  }

  private extreme(operation: string, type: string, current: string): string {
    const other = this.operand(Number(type.slice(1)));
    if (this.random.chance(0.5)) {
      return this.emit(`call ${type} @llvm.${operation}.${type}(${type} ${current}, ${type} ${other})`);
    }
    const test = this.emit(`icmp ${operation === 'smin' ? 'slt' : 'ugt'} ${type} ${current}, ${other}`);
    const [first, second] = this.random.chance(0.8) ? [current, other] : [other, current];
    return this.emit(`select i1 ${test}, ${type} ${first}, ${type} ${second}`);
  }

  private branch(depth: number): void {
    const { random } = this;
    const id = this.names++;
    const bits = random.pick(widths);
    const tested = this.operand(bits);
    const kind = random.pick(['if', 'if', 'if', 'divide', 'switch']);
    const labels = (kind === 'switch' ? ['then', 'else', 'other'] : ['then', 'else']).map((label) => label + id);
    if (kind === 'switch') {
      const cases = [0, 1, 3].map((value) => `i${bits} ${value}, label %${labels[value === 1 ? 1 : 0]}`).join(' ');
      this.body.push(`  switch i${bits} ${this.emit(`and i${bits} ${tested}, 3`)}, label %${labels[2]} [ ${cases} ]`);
    } else {
      const test = kind === 'divide' ? this.emit(`icmp sgt i${bits} ${tested}, 0`) : this.condition();
      this.body.push(`  br i1 ${test}, label %${labels[0]}, label %${labels[1]}`);
    }
    const outerValues = this.values;
    const before = this.accumulators.map(({ current }) => current);
    const arms = labels.map((label, index) => {
      this.startBlock(label);
      this.values = [...outerValues];
      this.accumulators.forEach((accumulator, at) => (accumulator.current = before[at]));
      if (kind === 'divide' && index === 0) {
        this.define(`${random.pick(['udiv', 'sdiv', 'urem', 'srem'])} i${bits} ${this.operand(bits)}, ${tested}`, bits);
      }
      this.repeat(0, 2, () => this.statement(depth + 1));
      const results = [...this.accumulators.map(({ current }) => current), this.operand(bits)];
      this.body.push(`  br label %join${id}`);
      return { block: this.block, results };
    });
    this.startBlock(`join${id}`);
    this.values = outerValues;
    const incoming = (at: number): string =>
      arms.map(({ block, results }) => `[ ${results[at]}, %${block} ]`).join(', ');
    this.accumulators.forEach(
      (accumulator, at) => (accumulator.current = this.emit(`phi ${accumulator.type} ${incoming(at)}`)),
    );
    this.define(`phi i${bits} ${incoming(this.accumulators.length)}`, bits);
  }

  private valuesAfterLoop(): { text: string; type: string }[] {
    const { random } = this;
    const leaving = this.accumulators.map(({ current, phi, type }) => ({
      text: random.chance(0.9) ? current : phi,
      type,
    }));
    this.repeat(0, 3, () => {
      const { text, bits } = random.pick(this.values);
      leaving.push({ text, type: `i${bits}` });
    });
    if (this.pointers.length > 0 && random.chance(0.5)) {
      const [last, first] = [random.pick(this.pointers).text, '%a'].map((text) =>
        this.emit(`ptrtoint ptr ${text} to i64`),
      );
      leaving.push({ text: this.emit(`sub i64 ${last}, ${first}`), type: 'i64' });
    }
    return leaving;
  }
}
