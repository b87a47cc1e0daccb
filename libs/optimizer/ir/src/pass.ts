import type { IrFunction } from './globals';
import type { MetadataNode } from './metadata';
import type { IrModule } from './module';

/** `instructions` promises that the blocks and the edges between them are as they were. */
export type Change = 'nothing' | 'instructions' | 'control-flow';

export interface Remark {
  readonly pass: string;
  readonly functionName: string;
  /** What fired, or why something did not. */
  readonly kind: 'applied' | 'missed';
  readonly message: string;
}

export interface Analysis<Result> {
  readonly name: string;
  /** A result that depends on `control-flow` alone outlives a change of instructions. */
  readonly dependsOn: 'instructions' | 'control-flow';
  compute(fn: IrFunction, analyses: Analyses): Result;
}

export function defineAnalysis<Result>(analysis: Analysis<Result>): Analysis<Result> {
  return analysis;
}

export interface Analyses {
  /** Computed on first use, and kept until it is invalidated. */
  get<Result>(analysis: Analysis<Result>): Result;
  /** Forgets what this change makes stale. A pass calls it when it wants fresh results after changing the function. */
  invalidate(change: Change): void;
}

/** The analysis results of one function. */
export class AnalysisCache implements Analyses {
  private readonly results = new Map<Analysis<unknown>, unknown>();

  constructor(private readonly fn: IrFunction) {}

  get<Result>(analysis: Analysis<Result>): Result {
    if (!this.results.has(analysis)) this.results.set(analysis, analysis.compute(this.fn, this));
    return this.results.get(analysis) as Result;
  }

  invalidate(change: Change): void {
    if (change === 'nothing') return;
    for (const analysis of this.results.keys()) {
      if (change === 'control-flow' || analysis.dependsOn === 'instructions') this.results.delete(analysis);
    }
  }
}

/** In a pass list a flag is `name` or `no-name`, and the others are `name=value`. */
export type Parameter = { readonly description: string } & (
  | { readonly type: 'flag'; readonly default?: boolean }
  | { readonly type: 'integer'; readonly default?: number; readonly minimum?: number; readonly maximum?: number }
  | { readonly type: 'string'; readonly default?: string; readonly choices?: readonly string[] }
);

export type ParameterTable = Readonly<Record<string, Parameter>>;

type ParameterValue<P extends Parameter> =
  { flag: boolean; integer: number; string: string }[P['type']] | (P extends { default: unknown } ? never : undefined);

/** A parameter with no default is undefined unless it is given. */
export type ParameterValues<Table extends ParameterTable> = {
  readonly [Name in keyof Table]: ParameterValue<Table[Name]>;
};

export interface PassContext<Table extends ParameterTable = ParameterTable> extends Analyses {
  readonly module: IrModule;
  readonly parameters: ParameterValues<Table>;
  /** Shown by `--remarks`, and cached with the result. Without a `location`, it is placed at the function. */
  remark(kind: Remark['kind'], message: string, location?: MetadataNode): void;
  /** Stops the build with this message, the pass's name and the function's. */
  fail(message: string): never;
}

export interface Pass<Table extends ParameterTable = ParameterTable> {
  readonly name: string;
  readonly description?: string;
  readonly parameters?: Table;
  /** A lowering is needed for correctness, so it also runs on `optnone` functions. */
  readonly lowering?: boolean;
  /** Lets the pass read locations, scopes and variables. They join its key, so a moved line reruns it. */
  readonly readsDebugInfo?: boolean;
  /** Shows the pass the real names of locals, struct types and private globals. They join its key, so a renaming reruns it. */
  readonly readsNames?: boolean;
  /** May change this function's body and add declarations and mergeable globals. It must depend on nothing else. */
  run(fn: IrFunction, context: PassContext<Table>): Change;
}

const passMark = Symbol.for('defuse.pass');

/** A name must be one that a pass list can hold. */
export function requirePassName(name: unknown): void {
  if (typeof name === 'string' && /^[A-Za-z][\w.-]*$/.test(name)) return;
  throw new TypeError(`a pass needs a name of letters, digits, '-', '_' and '.', not ${JSON.stringify(name)}`);
}

export function definePass<const Table extends ParameterTable = Record<never, never>>(pass: Pass<Table>): Pass<Table> {
  requirePassName(pass?.name);
  if (typeof pass.run !== 'function') throw new TypeError(`the pass '${pass.name}' needs a run function`);
  for (const [name, parameter] of Object.entries(pass.parameters ?? {})) {
    if (['flag', 'integer', 'string'].includes(parameter?.type)) continue;
    throw new TypeError(`the parameter '${name}' of '${pass.name}' needs a type: 'flag', 'integer' or 'string'`);
  }
  return Object.assign(pass, { [passMark]: true });
}

/** Whether `definePass` made it. */
export function isPass(value: unknown): value is Pass {
  return typeof value === 'object' && value !== null && passMark in value;
}

/** An error whose message is complete, and is shown with no stack trace. */
export class UserError extends Error {
  readonly userFacing = true;
}

export class PassError extends UserError {
  constructor(
    message: string,
    readonly functionName: string,
  ) {
    super(message);
  }
}
