/** Random loops as IR text: inductions, reductions, recurrences, conditions, dependences and uses after the loop. */
import type { Random } from '@defuse/testing';
import { generateUnrolledLoop } from './unrolled';

interface Operand {
  readonly text: string;
  readonly bits: number;
}

interface Accumulator {
  readonly phi: string;
  readonly type: string;
  readonly operation: string;
  current: string;
}

const widths = [8, 16, 32, 32, 64];
const reductionOperations = ['add', 'add', 'sub', 'mul', 'and', 'or', 'xor', 'smin', 'umax', 'fadd', 'any'];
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
export const declarations = [8, 16, 32, 64]
  .flatMap((bits) => ['smin', 'umax'].map((name) => `declare i${bits} @llvm.${name}.i${bits}(i${bits}, i${bits})\n`))
  .join('');

/** A function `i64 (ptr a, ptr b, ptr c, i64 n, i64 x)` whose loop runs about `n` times. */
export function generateLoop(name: string, random: Random): string {
  return random.chance(0.1) ? generateUnrolledLoop(name, random) : new LoopWriter(random).write(name);
}

class LoopWriter {
  private readonly entry: string[] = [];
  private readonly phis: (() => string)[] = [];
  private readonly body: string[] = [];
  private readonly accumulators: Accumulator[] = [];
  private readonly indices: Operand[] = [];
  private readonly pointers: { text: string; bits: number }[] = [];
  /** The integers that dominate the point being written. */
  private values: Operand[] = [];
  private block = 'loop';
  private names = 0;
  /** One element type for each array makes constant dependence distances common. */
  private readonly elementBits: Record<string, number>;

  constructor(private readonly random: Random) {
    const shared = random.pick(widths);
    const pick = (): number => (random.chance(0.7) ? shared : random.pick(widths));
    this.elementBits = { '%a': pick(), '%b': pick(), '%c': pick() };
  }

  write(name: string): string {
    const { random } = this;
    const [counter, writeTest] = this.counter();
    this.repeat(0, 2, () => this.integerInduction());
    this.repeat(0, 1, () => this.pointerInduction());
    if (random.chance(0.12)) this.floatInduction();
    this.repeat(0, 2, () => this.accumulator());
    const closeRecurrences = Array.from({ length: random.pick([0, 0, 1, 1, 2]) }, () => this.recurrence());
    const writeBody = (): void => {
      this.repeat(1, 7, () => this.statement(0));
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
      const cast = type === 'float' ? 'fptosi' : type === 'i64' ? 'bitcast' : 'zext';
      exit.push(
        `  %wide${index} = ${cast} ${type} %out${index} to i64`,
        `  %scaled${index} = mul i64 ${hash}, 1000003`,
      );
      exit.push(`  %hash${index} = add i64 %scaled${index}, %wide${index}`);
      hash = `%hash${index}`;
    });
    return [
      `define i64 @${name}(ptr %a, ptr %b, ptr %c, i64 %n, i64 %x) {`,
      ...['entry:', ...this.entry, '  %empty = icmp eq i64 %n, 0', '  br i1 %empty, label %skip, label %loop'],
      ...['loop:', ...this.phis.map((phi) => phi()), ...this.body],
      ...['exit:', ...exit, `  ret i64 ${hash}`, 'skip:', '  ret i64 -1', ...(earlyExit ?? []), '}\n'],
    ].join('\n');
  }

  private repeat(least: number, most: number, action: () => void): void {
    for (let count = this.random.between(least, most); count > 0; count--) action();
  }

  private emit(instruction: string, into = this.body): string {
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

  private operand(bits: number): string {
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

  private accumulator(): void {
    const operation = this.random.pick(reductionOperations);
    const bits = this.random.pick(widths);
    const [type, start] = operation === 'fadd' ? ['float', '5.0'] : [`i${bits}`, this.invariant(bits)];
    const phi = this.phi(type, start, () => accumulator.current);
    const accumulator: Accumulator = { phi, type, operation, current: phi };
    this.accumulators.push(accumulator);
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

  private startBlock(label: string): void {
    this.body.push(`${label}:`);
    this.block = label;
  }

  private condition(): string {
    const bits = this.random.pick(widths);
    return this.emit(`icmp ${this.random.pick(predicates)} i${bits} ${this.operand(bits)}, ${this.operand(bits)}`);
  }

  private statement(depth: number): void {
    const { random } = this;
    const bits = random.pick(widths);
    const choice = random.between(0, depth < 2 ? 15 : 12);
    if (choice < 3) this.load();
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
    // Now and then the chain is spoiled, which the vectorizer has to notice.
    const operation = type !== 'float' && random.chance(0.03) ? 'xor' : accumulator.operation;
    if (type !== 'float' && random.chance(0.03)) this.values.push({ text: current, bits });
    let next: string;
    if (operation === 'any') next = this.emit(`select i1 ${this.condition()}, ${type} 77, ${type} ${current}`);
    else if (operation === 'fadd') {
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
