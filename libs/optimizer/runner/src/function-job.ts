import {
  type AddedGlobal,
  type FunctionUnit,
  type ModuleFacts,
  parseUnit,
  restoreMessage,
  restoreResult,
  unitOf,
} from '@defuse/analysis';
import {
  type Entity,
  indexModule,
  IrError,
  type IrFunction,
  localValues,
  type Pass,
  PassError,
  UserError,
  verifyFunction,
} from '@defuse/ir';
import type { PlacedRemark } from './remarks';
import { runStep, type StepResult } from './run-step';
import { type Step, titleOf } from './stage';

/** A function after some passes, in the module's names. Its new nodes are numbered as if no other function had any. */
export interface FunctionOutput {
  /** Absent while the function is as it came. */
  readonly text?: string;
  readonly globals: readonly (AddedGlobal & { readonly addedBy: string })[];
  readonly nodes: readonly string[];
  readonly remarks: readonly PlacedRemark[];
}

export const untouched: FunctionOutput = { globals: [], nodes: [], remarks: [] };

/** One function on its way through the passes. Its unit is parsed only when a pass must run. */
export class FunctionJob {
  output = untouched;
  private current: Entity;
  private readonly added = new Map<string, Entity>();
  private unit: { readonly value: FunctionUnit; readonly view: string; parsed?: IrFunction } | undefined;

  constructor(
    private readonly facts: ModuleFacts,
    readonly original: Entity,
    /** Parses and verifies the function in its own module, so that an error has its true place. */
    private readonly verifyOriginal: (entity: Entity) => void,
  ) {
    this.current = original;
  }

  unitFor(pass: Pass): FunctionUnit {
    const view = `${pass.readsNames === true} ${pass.readsDebugInfo === true}`;
    if (this.unit?.view !== view)
      this.unit = { value: this.orOriginalError(() => unitOf(this.facts, this.current, this.added, pass)), view };
    return this.unit.value;
  }

  private orOriginalError<T>(read: () => T): T {
    try {
      return read();
    } catch (error) {
      if (this.current === this.original) this.verifyOriginal(this.original);
      if (!(error instanceof IrError)) throw error;
      throw new UserError(
        `${this.facts.index.source.fileName}: error: ${this.original.key} cannot be read on its own: ${error.reason}`,
      );
    }
  }

  private parse(unit: FunctionUnit): IrFunction {
    const fn = this.orOriginalError(() => {
      const parsed = parseUnit(unit);
      // What a pass made was verified then.
      if (this.current === this.original) verifyFunction(parsed);
      return parsed;
    });
    // A result with an implied number may clash with a written one, which the unit has renamed.
    const mayClash =
      unit.renamesNumbers && this.current === this.original && localValues(fn).some((local) => local.name === '');
    if (mayClash) this.verifyOriginal(this.original);
    return fn;
  }

  /** Reads and verifies it, with no unit. */
  verify(): StepResult {
    this.verifyOriginal(this.original);
    return {};
  }

  run(step: Step): StepResult {
    const unit = this.unitFor(step.pass);
    const held = this.unit as NonNullable<typeof this.unit>;
    const fn = held.parsed ?? this.parse(unit);
    held.parsed = undefined;
    try {
      const globalCount = fn.module.globals.length;
      const result = runStep(step, fn);
      // The next pass may have this copy only if it is still just what the unit says.
      if (!result.rewritten && !step.plugin && fn.module.globals.length === globalCount) held.parsed = fn;
      return result;
    } catch (error) {
      throw error instanceof PassError ? new PassError(restoreMessage(unit, error.message), this.original.name) : error;
    }
  }

  /** Lets go of the parsed function. */
  release(): void {
    if (this.unit) this.unit.parsed = undefined;
  }

  /** A result takes the same way back whether it was computed or cached. */
  apply(step: Step, { rewritten, remarks = [] }: StepResult): void {
    if (!rewritten && remarks.length === 0) return;
    const { pass } = step;
    const unit = this.unitFor(pass);
    const functionName = this.original.name;
    const restored = remarks.map(({ kind, message, location = -1 }): PlacedRemark => {
      const remark = { pass: pass.name, functionName, kind, message: restoreMessage(unit, message) };
      const node: string | undefined = unit.originals.nodes[location];
      return node === undefined ? remark : { ...remark, location: Number(node.slice(1)) };
    });
    const earlier = (this.output = { ...this.output, remarks: [...this.output.remarks, ...restored] });
    if (!rewritten) return;
    const { text, globals, nodes } = restoreResult(unit, rewritten, this.facts.firstFreeNode + earlier.nodes.length);
    const added = globals.map((global) => ({ ...global, addedBy: titleOf(step) }));
    this.output = {
      text,
      globals: [...earlier.globals, ...added],
      nodes: [...earlier.nodes, ...nodes],
      remarks: earlier.remarks,
    };
    const piece = [text, ...globals.map((global) => global.text), ...nodes].join('\n');
    const [fn, ...others] = indexModule({ text: piece, fileName: this.facts.index.source.fileName }).entities;
    for (const entity of others) this.added.set(entity.key, entity);
    this.current = fn;
    this.unit = undefined;
  }
}
