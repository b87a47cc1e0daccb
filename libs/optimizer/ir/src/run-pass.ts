import { isPromise } from 'node:util/types';
import type { IrFunction } from './globals';
import { CallInst } from './instructions';
import { MetadataNode } from './metadata';
import type { IrModule } from './module';
import {
  AnalysisCache,
  type Change,
  type ParameterTable,
  type ParameterValues,
  type Pass,
  type PassContext,
  PassError,
  type Remark,
} from './pass';
import { parseModule } from './text/module-parser';
import { printModule } from './text/printer';
import { IrError } from './text/source';
import { describeViolation, findViolation, verifyFunction } from './verifier';

export type GivenParameters = Readonly<Record<string, boolean | number | string | undefined>>;

export interface PassOutcome {
  readonly change: Change;
  readonly remarks: Remark[];
  /** For each remark, the number of the debug node that places it. */
  readonly locations: (number | undefined)[];
}

export interface RunOptions {
  readonly parameters?: GivenParameters;
  /** How errors name the pass. */
  readonly title?: string;
  /** Puts what a pass threw into words. */
  readonly describeError?: (error: unknown) => string;
}

/** `available_externally` bodies are never emitted, and `optnone` ones are left to the lowerings. */
export function passAppliesTo(pass: Pass, fn: IrFunction): boolean {
  return (
    !fn.isDeclaration &&
    fn.linkage !== 'available_externally' &&
    (pass.lowering === true || !fn.attributes.has('optnone'))
  );
}

const changes: readonly unknown[] = ['nothing', 'instructions', 'control-flow'] satisfies Change[];

/** LLVM refuses a call with no location between two functions that have debug information. Line 0 means "no line". */
function locateNewCalls(fn: IrFunction): void {
  const scope = fn.attachments.find(({ kind }) => kind === 'dbg')?.node;
  if (!scope) return;
  for (const call of fn.instructions) {
    if (!(call instanceof CallInst) || call.sourceOffset >= 0 || call.debugLocation || call.intrinsicName) continue;
    const storedFields = [
      { name: 'line', value: '0' },
      { name: 'scope', value: scope },
    ];
    call.debugLocation = Object.assign(new MetadataNode(), { kind: 'DILocation', inline: true, storedFields });
  }
}

/** Runs a pass on a valid function, and verifies what it changed. Every failure is a `PassError`. */
export function runPass(pass: Pass, fn: IrFunction, options: RunOptions = {}): PassOutcome {
  const remarks: Remark[] = [];
  const locations: PassOutcome['locations'] = [];
  if (!passAppliesTo(pass, fn)) return { change: 'nothing', remarks, locations };
  const title = options.title ?? `pass '${pass.name}'`;
  const { name: functionName, reference } = fn;
  const analyses = new AnalysisCache(fn);
  const defaults = Object.entries(pass.parameters ?? {}).map(([name, parameter]) => [name, parameter.default]);
  const context: PassContext = {
    module: fn.module,
    parameters: { ...Object.fromEntries(defaults), ...options.parameters },
    get: (analysis) => analyses.get(analysis),
    invalidate: (change) => analyses.invalidate(change),
    remark(kind, message, location) {
      if ((kind !== 'applied' && kind !== 'missed') || typeof message !== 'string') {
        throw new TypeError("remark takes 'applied' or 'missed', and then a message");
      }
      if (location !== undefined && !(location instanceof MetadataNode))
        throw new TypeError("a remark's location is an instruction's debugLocation, or a loop's location");
      remarks.push({ pass: pass.name, functionName, kind, message });
      locations.push(location?.number);
    },
    fail(message) {
      throw new PassError(`${title} failed on ${reference}: ${message}`, functionName);
    },
  };
  const addressed = fn.blocks.filter((block) => block.isAddressTaken);
  try {
    const change = pass.run(fn, context);
    if (isPromise(change)) {
      change.catch(() => undefined);
      context.fail('run cannot be async');
    }
    if (!changes.includes(change))
      context.fail(`run must return 'nothing', 'instructions' or 'control-flow', not ${String(change)}`);
    if (change === 'nothing') return { change, remarks, locations };
    fn.useListOrders = [];
    fn.module.useListOrders = [];
    if (addressed.some((block) => block.parent !== fn)) context.fail('it erased a block whose address is taken');
    requireValid(fn, title);
    locateNewCalls(fn);
    return { change, remarks, locations };
  } catch (error) {
    if (error instanceof PassError || error instanceof IrError) throw error;
    const cause = options.describeError?.(error) ?? (error instanceof Error ? error.message : String(error));
    throw Object.assign(new PassError(`${title} threw on ${reference}: ${cause}`, functionName), { cause: error });
  }
}

export function requireValid(fn: IrFunction, title: string): void {
  const violation = fn.isDeclaration ? { reason: 'it has no block left', instruction: undefined } : findViolation(fn);
  if (violation) throw new PassError(`${title} broke ${fn.reference}: ${describeViolation(violation)}`, fn.name);
}

export interface PassResult {
  readonly text: string;
  readonly module: IrModule;
  readonly remarks: Remark[];
  /** The names of the functions that the pass changed. */
  readonly changed: string[];
}

/** Parses a module, runs a pass on each function and prints the result: the way to test a pass. */
export function runPassOnText<Table extends ParameterTable>(
  pass: Pass<Table>,
  text: string,
  parameters: Partial<ParameterValues<Table>> = {},
): PassResult {
  const module = parseModule(text);
  const changed: string[] = [];
  const remarks = module.definedFunctions.flatMap((fn) => {
    verifyFunction(fn);
    const outcome = runPass(pass as Pass, fn, { parameters });
    if (outcome.change !== 'nothing') changed.push(fn.name);
    return outcome.remarks;
  });
  return { text: printModule(module), module, remarks, changed };
}
