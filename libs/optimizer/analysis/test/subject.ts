import { AnalysisCache, type Instruction, type IrFunction, parseModule, type Value, verifyFunction } from '@defuse/ir';

export interface Subject {
  readonly fn: IrFunction;
  readonly analyses: AnalysisCache;
  /** The argument or instruction of this name. */
  value<Found extends Value = Instruction>(name: string): Found;
}

/** The first function of a module, ready to be asked about. */
export function subjectOf(text: string): Subject {
  const [fn] = parseModule(text).definedFunctions;
  verifyFunction(fn);
  return {
    fn,
    analyses: new AnalysisCache(fn),
    value<Found extends Value>(name: string): Found {
      const found = [...fn.args, ...fn.instructions].find((value) => value.name === name);
      if (!found) throw new Error(`no value is named ${name}`);
      return found as Value as Found;
    },
  };
}
