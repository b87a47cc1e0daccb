import type { CallInst } from './instructions';
import { metadataType } from './types';
import { Value } from './values';

/** `null` is the IR's own `null` operand. */
export type Metadata = MetadataNode | MetadataString | ValueMetadata | null;

export class MetadataString {
  constructor(readonly text: string) {}
}

/** A value where metadata is expected. It follows `replaceAllUsesWith`, and turns poison when the value is erased. */
export class ValueMetadata {
  declare value: Value;

  constructor(value: Value) {
    this.track(value);
  }

  /** @internal */
  track(value: Value): void {
    this.value = value;
    if (value.tracksUses) (value.metadataUses ??= []).push(this);
  }
}

/** A field of a specialised node. A string is the spelling of a number, a keyword, flags or a quoted string. */
export interface MetadataField {
  /** Empty in the nodes that list their operands, such as `DIExpression`. */
  readonly name: string;
  readonly value: Metadata | string;
}

/** A tuple `!{…}`, or a specialised node such as `!DILocation(…)`. Nodes are not interned, and may form cycles. */
export class MetadataNode {
  /** `DILocation` and so on. Undefined for a tuple. */
  kind: string | undefined = undefined;
  /** @internal */
  storedFields: readonly MetadataField[] | undefined = undefined;
  /** @internal The N of `!N`. The printer gives a new node one. */
  number: number | undefined = undefined;
  /** @internal It is spelled in place, with no number. */
  inline = false;
  /** @internal The pass was given this node's identity without its contents. */
  withheld = false;

  /** A pass changes a node of the input by making a new one: other functions may share the old. */
  constructor(
    public operands: Metadata[] = [],
    public distinct = false,
  ) {}

  /** A distinct tuple whose first operand is itself, as `!llvm.loop` wants. */
  static selfReferencing(operands: readonly Metadata[]): MetadataNode {
    const node = new MetadataNode([], true);
    node.operands = [node, ...operands];
    return node;
  }

  /** A tuple such as `!{!"llvm.loop.isvectorized", i32 1}`. */
  static of(...operands: (string | Value | Metadata)[]): MetadataNode {
    const wrap = (operand: string | Value | Metadata): Metadata =>
      typeof operand === 'string'
        ? new MetadataString(operand)
        : operand instanceof Value
          ? new ValueMetadata(operand)
          : operand;
    return new MetadataNode(operands.map(wrap));
  }

  get fields(): readonly MetadataField[] {
    if (this.withheld) {
      throw new Error(
        `the fields of this ${this.kind} are not part of the pass's cache key: ` +
          'set readsDebugInfo in definePass to read locations, scopes and variables',
      );
    }
    return this.storedFields ?? [];
  }

  field(name: string): Metadata | string | undefined {
    return this.fields.find((field) => field.name === name)?.value;
  }

  stringAt(index: number): string | undefined {
    const operand = this.operands[index];
    return operand instanceof MetadataString ? operand.text : undefined;
  }

  valueAt(index: number): Value | undefined {
    const operand = this.operands[index];
    return operand instanceof ValueMetadata ? operand.value : undefined;
  }
}

/** Metadata as the argument of a call. */
export class MetadataValue extends Value {
  constructor(readonly metadata: Metadata) {
    super(metadataType, '', false);
  }
}

export interface MetadataAttachment {
  /** `dbg`, `tbaa`, `llvm.loop`: without the `!`. */
  readonly kind: string;
  readonly node: MetadataNode;
}

/**
 * `#dbg_value(…)` and its like, which stands before the instruction that holds it. A call of `llvm.dbg.value` and its
 * like is read as a record too and printed as the call that it was, so a pass meets neither as an instruction.
 */
export class DebugRecord {
  constructor(
    /** `value`, `declare`, `assign`, `label`, … */
    readonly kind: string,
    /** The last is the location. */
    readonly operands: readonly Metadata[],
    /** @internal The call, in no block, in the dialects that spell one. */
    readonly call?: CallInst,
  ) {}
}
