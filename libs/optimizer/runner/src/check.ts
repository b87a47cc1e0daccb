import type { CheckResult } from '@defuse/interpreter';
import { type IrFunction, parseModule } from '@defuse/ir';
import type { StageOutcome } from './function-passes';

/** The verdict on one function that one pass changed. */
export type FunctionCheck = CheckResult & { readonly pass: string; readonly functionName: string };

function functionsByKey(text: string): Map<string, IrFunction> {
  return new Map(parseModule(text).definedFunctions.map((fn) => [fn.reference, fn]));
}

/** Runs each changed function before and after, within the whole module, so that its callees run too. */
export async function checkStage(
  pass: string,
  before: string,
  { text, changed }: StageOutcome,
): Promise<FunctionCheck[]> {
  if (changed.length === 0) return [];
  const { checkRefinement } = await import('@defuse/interpreter');
  const [originals, results] = [functionsByKey(before), functionsByKey(text)];
  return changed.flatMap((key) => {
    const [original, result] = [originals.get(key), results.get(key)];
    return original && result ? { ...checkRefinement(original, result), pass, functionName: original.name } : [];
  });
}

/** A line for each function that did not pass, and then the counts. */
export function spellChecks(checks: readonly FunctionCheck[]): string {
  const count = (verdict: FunctionCheck['verdict']): number =>
    checks.filter((check) => check.verdict === verdict).length;
  const lines = checks.flatMap((check) => {
    const subject = `@${check.functionName} after ${check.pass}`;
    if (check.verdict === 'could-not-run') return `could not run ${subject}: ${check.reason}`;
    return check.verdict === 'counter-example'
      ? `counter-example for ${subject}:\n${check.counterExample.trimEnd()}`
      : [];
  });
  const counts = `${count('passed')} passed, ${count('counter-example')} failed, ${count('could-not-run')} not run`;
  return [...lines, counts].map((line) => `check: ${line}\n`).join('');
}
