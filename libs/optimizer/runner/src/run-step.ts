import { captureResult, placeholderPattern, type UnitResult } from '@defuse/analysis';
import {
  type GlobalValue,
  indexModule,
  IrError,
  type IrFunction,
  parseIndexedModule,
  PassError,
  passAppliesTo,
  Printer,
  printFunction,
  printModule,
  requireValid,
  runPass,
} from '@defuse/ir';
import type { PlacedRemark } from './remarks';
import { type Step, titleOf } from './stage';

/** What is cached for one pass on one unit. Names in it are the unit's. */
export interface StepResult {
  /** Absent where nothing changed. */
  readonly rewritten?: UnitResult;
  readonly remarks?: readonly Pick<PlacedRemark, 'kind' | 'message' | 'location'>[];
}

/** All of the unit that a pass must leave alone. */
function surroundings(fn: IrFunction, globals: readonly GlobalValue[]): string {
  const printer = new Printer(fn.module);
  const { triple, dataLayout, numberedMetadata, namedMetadata } = fn.module;
  return [
    fn.name,
    triple,
    dataLayout.text,
    namedMetadata.size,
    ...globals.map((global) => (global === fn ? '' : printer.global(global))),
    ...Array.from(numberedMetadata.values(), (node) => printer.nodeContents(node)),
  ].join('\n');
}

/** Why a plugin's result cannot be used, beyond what the verifier sees. */
function pluginProblem(fn: IrFunction, added: readonly GlobalValue[], result: UnitResult): string | undefined {
  const defined = added.find((global) => !global.isDeclaration && !/^(linkonce|weak|common)/.test(global.linkage));
  if (defined) return `it defined ${defined.reference}, and a pass may add only declarations and mergeable variables`;
  if (result.globals.some(({ text }) => text.startsWith('define')))
    return 'it defined a function, and a pass may only declare one';
  const strings = [result.text, ...result.globals.map(({ text }) => text)].flatMap(
    (text) => text.match(/ c"[^"]*"/g) ?? [],
  );
  if (strings.some((text) => text.search(placeholderPattern) >= 0))
    return 'it stored a name as data: set readsNames in definePass';
  try {
    const index = indexModule({ text: printModule(fn.module), fileName: '' });
    for (const reread of parseIndexedModule(index, { dialect: fn.module.dialect, isUnit: true }).functions)
      reread.materialise();
    return undefined;
  } catch (error) {
    if (error instanceof IrError) return `${error.reason}\n${error.message.split('\n')[1]}`;
    throw error;
  }
}

/** Runs one pass on the function of a unit, which it changes. */
export function runStep(step: Step, fn: IrFunction): StepResult {
  const { pass, parameters, plugin } = step;
  if (!passAppliesTo(pass, fn)) {
    const message = 'the function is optnone, as clang makes all at -O0 unless it is given -Xclang -disable-O0-optnone';
    return fn.linkage === 'available_externally' ? {} : { remarks: [{ kind: 'missed', message }] };
  }
  const { name, reference } = fn;
  const title = titleOf(step);
  const broke = (problem: string): PassError => new PassError(`${title} broke ${reference}: ${problem}`, name);
  const known = [...fn.module.globals];
  const before = plugin && { body: printFunction(fn), surroundings: surroundings(fn, known) };
  const outcome = runPass(pass, fn, { parameters, title, describeError: plugin?.describeError });
  const made = outcome.remarks.map(({ kind, message }, at) => ({ kind, message, location: outcome.locations[at] }));
  const remarks = made.length > 0 ? made : undefined;
  const added = fn.module.globals.slice(known.length);
  if (!before) return outcome.change === 'nothing' ? { remarks } : { remarks, rewritten: captureResult(fn, added) };
  try {
    requireValid(fn, title);
    if (surroundings(fn, known) !== before.surroundings) {
      throw broke("it changed something outside the function's body. To change a metadata node, attach a new one");
    }
    if (added.length === 0 && printFunction(fn) === before.body) return { remarks };
    const rewritten = captureResult(fn, added);
    const problem = pluginProblem(fn, added, rewritten);
    if (problem) throw broke(problem);
    return { remarks, rewritten };
  } catch (error) {
    // An operand that is no value, for one, fails only when it is verified or printed.
    throw error instanceof PassError ? error : broke(`the result cannot be printed: ${(error as Error).message}`);
  }
}
