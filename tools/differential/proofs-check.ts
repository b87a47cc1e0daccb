/** Sets the prover against the interpreter, which shares none of its semantics' code. */
import { checkRefinement, runFunction } from '@defuse/interpreter';
import { type IrFunction, parseModule, primitiveBits, printFunction, runPassOnText, verifyModule } from '@defuse/ir';
import { proveRefinement, type Verdict, z3 } from '@defuse/prover';
import type { Random } from '@defuse/testing';
import {
  declarations,
  definition,
  randomInput,
  randomOperation,
} from '../../libs/optimizer/interpreter/test/lli-comparison';
import { foldPasses } from './folds-check';
import { mutate } from './folds-mutants';
import { randomVectorModule, targets } from './folds-programs';

/** The solver alone, with an effort that does not depend on the machine. */
export function prove(before: IrFunction, after: IrFunction, rounds = 1): Promise<Verdict> {
  return proveRefinement(before, after, z3, { iterations: 4, inlines: false, rounds, triesRandomInputs: false });
}

export class ProofChecker {
  readonly faults: string[] = [];
  /** By what was asked and what came of it, such as `wrong mutant: counter-example`. */
  readonly counts = new Map<string, number>();

  private async judge(
    kind: string,
    before: IrFunction,
    after: IrFunction,
    forbidden: readonly string[],
  ): Promise<void> {
    const result = await prove(before, after);
    const key = `${kind}: ${result.verdict}`;
    this.counts.set(key, (this.counts.get(key) ?? 0) + 1);
    if (forbidden.includes(result.verdict))
      this.faults.push(`${kind}: ${JSON.stringify(result)}\n${printFunction(before)}\n${printFunction(after)}`);
  }

  /** An operation on constants must be refined by what the interpreter finds, and not once a bit of that is changed. */
  async checkOperation(random: Random): Promise<void> {
    const operation = randomOperation(random);
    if (operation.text.includes('x86_fp80')) return;
    const bytes = [...randomInput(random, operation)].map((byte) => `i8 ${byte}`);
    const type = parseModule(`declare ${operation.resultType} @f()`).functions[0].returnType;
    const result = `i${primitiveBits(type)}`;
    const body = definition(operation, 0)
      .replace('void @f0(ptr %in, ptr %out)', `${result} @f()`)
      .replaceAll('%in,', '@in,')
      .replace(/(%\w) = load (i1|i7|i33), (.*)/g, '$1.wide = load i64, $3\n$1 = trunc i64 $1.wide to $2')
      .replace(/^store .*\nret void/m, `%bits = bitcast ${operation.resultType} %r to ${result}\nret ${result} %bits`);
    const input = `@in = constant [${bytes.length} x i8] [${bytes.join(', ')}]`;
    const [before] = parseModule([input, ...declarations(body), body].join('\n')).definedFunctions;
    const ending = (line: string): IrFunction => parseModule(`define ${result} @f() {\n${line}\n}`).definedFunctions[0];
    const ran = runFunction(before);
    const refuted = ['unknown', 'counter-example'];
    if (ran.outcome !== 'returned') return this.judge('undefined operation', before, ending('unreachable'), refuted);
    if (ran.value === 'undef') return;
    await this.judge('operation', before, ending(`ret ${result} ${ran.value}`), refuted);
    if (typeof ran.value !== 'bigint') return;
    const wrong = ran.value ^ (1n << BigInt(random.between(0, primitiveBits(type) - 1)));
    await this.judge('wrong operation', before, ending(`ret ${result} ${wrong}`), ['unknown', 'proved']);
  }

  /** What a pass makes of a module must not be refuted. */
  async checkFolds(text: string, folded: string): Promise<void> {
    for (const [before, after] of changedPairs(text, folded, text))
      await this.judge('fold', before, after, ['counter-example']);
  }

  /** A wrong fold is played by changing a right one's output. What the interpreter refutes must never be proved. */
  async checkMutants(text: string, folded: string, random: Random): Promise<void> {
    const mutant = mutate(folded, random, false);
    try {
      verifyModule(parseModule(mutant));
    } catch {
      return;
    }
    for (const [before, after] of changedPairs(text, mutant, folded)) {
      const isWrong = checkRefinement(before, after, { inputs: 200 }).verdict === 'counter-example';
      await this.judge(isWrong ? 'wrong mutant' : 'other mutant', before, after, isWrong ? ['proved'] : []);
    }
  }

  async checkRandomFunction(random: Random): Promise<void> {
    const text = randomVectorModule(random, 1, random.pick(targets));
    if (text.includes('vscale')) return;
    const folded = foldPasses.reduce((input, pass) => runPassOnText(pass, input).text, text);
    await this.checkFolds(text, folded);
    await this.checkMutants(text, folded, random);
  }
}

/** The functions of the first two modules, where the second's differ from those of the third. */
function changedPairs(...texts: string[]): [IrFunction, IrFunction][] {
  const [before, after, baseline] = texts.map((text) => parseModule(text).definedFunctions);
  return before.flatMap((fn, index) =>
    printFunction(after[index]) === printFunction(baseline[index])
      ? []
      : [[fn, after[index]] as [IrFunction, IrFunction]],
  );
}
