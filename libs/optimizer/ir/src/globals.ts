import { AttributeSet } from './attributes';
import { BasicBlock } from './block';
import { type BlockAddress, Constant } from './constants';
import type { Instruction } from './instruction';
import { intrinsicBaseName } from './intrinsics';
import type { MetadataAttachment, MetadataNode } from './metadata';
import type { IrModule } from './module';
import { spellName } from './names';
import type { FunctionType, PointerType, Type } from './types';
import { Value } from './values';

export const linkages = [
  'external',
  'private',
  'internal',
  'available_externally',
  'linkonce',
  'linkonce_odr',
  'weak',
  'weak_odr',
  'common',
  'appending',
  'extern_weak',
] as const;
export type Linkage = (typeof linkages)[number];

/** As a value, a global is its address. */
export abstract class GlobalValue extends Constant {
  declare readonly type: PointerType;
  linkage: Linkage = 'external';
  /** As spelled, in order: `dso_local`, `hidden`, `thread_local(initialexec)`, `unnamed_addr`, … */
  qualifiers: readonly string[] = [];
  section: string | undefined = undefined;
  /** The name of its comdat. */
  comdat: string | undefined = undefined;
  align: number | undefined = undefined;
  /** As spelled: `partition "p"`, `code_model "large"`, `no_sanitize_address`, `gc "name"`, … */
  properties: readonly string[] = [];
  attributes = AttributeSet.empty;
  attachments: readonly MetadataAttachment[] = [];
  /** `@7`, whose name is its number. */
  isNumbered = false;
  /** @internal */
  interned?: Map<string, unknown>;
  /** @internal */
  sourceOffset = -1;

  protected constructor(
    readonly module: IrModule,
    name: string,
    readonly valueType: Type,
    addressSpace: number,
  ) {
    super(module.pointerTo(valueType, addressSpace));
    this.name = name;
    this.anchor = this;
    this.tracksUses = true;
  }

  abstract get isDeclaration(): boolean;

  /** How the text names it: `@f`, `@"a b"`, `@7`. */
  get reference(): string {
    return `@${this.isNumbered ? this.name : spellName(this.name)}`;
  }

  get isThreadLocal(): boolean {
    return this.qualifiers.some((qualifier) => qualifier.startsWith('thread_local'));
  }

  /** The linker may choose another definition, which need not behave like this one. */
  get isInterposable(): boolean {
    return (
      this.linkage === 'weak' ||
      this.linkage === 'linkonce' ||
      this.linkage === 'common' ||
      this.linkage === 'extern_weak'
    );
  }

  getMetadata(kind: string): MetadataNode | undefined {
    return this.attachments.find((attachment) => attachment.kind === kind)?.node;
  }
}

export class GlobalVariable extends GlobalValue {
  /** A pass sees only those of small constants and of its own globals: any other variable looks declared. */
  initializer: Constant | undefined = undefined;
  isConstant = false;
  isExternallyInitialized = false;

  /** `module.getOrAddGlobal` makes one and places it. */
  constructor(module: IrModule, name: string, valueType: Type, addressSpace = 0) {
    super(module, name, valueType, addressSpace);
  }

  get isDeclaration(): boolean {
    return this.initializer === undefined;
  }
}

export class GlobalAlias extends GlobalValue {
  /** The aliasee, or an ifunc's resolver. */
  target: Constant | undefined = undefined;

  /** @internal */
  constructor(
    module: IrModule,
    name: string,
    valueType: Type,
    addressSpace: number,
    readonly keyword: 'alias' | 'ifunc',
  ) {
    super(module, name, valueType, addressSpace);
  }

  get isDeclaration(): boolean {
    return false;
  }
}

export class Argument extends Value {
  attributes = AttributeSet.empty;

  /** @internal */
  constructor(
    type: Type,
    readonly parent: IrFunction,
    readonly index: number,
  ) {
    super(type, '', true);
  }
}

/** @internal A body that has not been parsed yet. */
export interface UnparsedBody {
  /** From `{` to `}`. */
  readonly text: string;
  /** Whether the text still fits the parameters, as the printer will spell them. */
  canBeCopied(fn: IrFunction): boolean;
  parse(): void;
}

export interface BlockPosition {
  readonly after?: BasicBlock;
  readonly before?: BasicBlock;
}

export class IrFunction extends GlobalValue {
  readonly args: readonly Argument[];
  /** As spelled: `fastcc`, `cc 10`. Empty for the default. */
  callingConvention = '';
  resultAttributes = AttributeSet.empty;
  personality: Constant | undefined = undefined;
  prefix: Constant | undefined = undefined;
  prologue: Constant | undefined = undefined;
  /** `llvm.masked.load` for `llvm.masked.load.v4i32.p0`. Undefined for a function that is no intrinsic. */
  readonly intrinsicName: string | undefined;
  /** @internal */
  unparsedBody: UnparsedBody | undefined = undefined;
  /** @internal */
  readonly blockAddresses = new Set<BlockAddress>();
  /** @internal `uselistorder` lines, which hold only until the body changes. */
  useListOrders: string[] = [];
  /** The blocks are linked, so that one is placed or erased in constant time. */
  private firstBlock: BasicBlock | undefined = undefined;
  private lastBlock: BasicBlock | undefined = undefined;
  private blockList: BasicBlock[] | undefined = undefined;

  /** `module.getOrAddFunction` makes one and places it. */
  constructor(
    module: IrModule,
    name: string,
    readonly functionType: FunctionType,
    addressSpace = 0,
  ) {
    super(module, name, functionType, addressSpace);
    this.args = functionType.parameters.map((type, index) => new Argument(type, this, index));
    this.intrinsicName = intrinsicBaseName(name);
  }

  get returnType(): Type {
    return this.functionType.result;
  }

  get isDeclaration(): boolean {
    return this.unparsedBody === undefined && this.firstBlock === undefined;
  }

  /** A snapshot, entry first. The first use parses the body. */
  get blocks(): readonly BasicBlock[] {
    this.materialise();
    if (!this.blockList) {
      this.blockList = [];
      for (let block = this.firstBlock; block; block = block.nextBlock) this.blockList.push(block);
    }
    return this.blockList;
  }

  get entry(): BasicBlock {
    this.materialise();
    return this.firstBlock as BasicBlock;
  }

  /** A snapshot, in the order of the text. */
  get instructions(): Instruction[] {
    const all: Instruction[] = [];
    for (const block of this.blocks) {
      for (let instruction = block.first; instruction; instruction = instruction.next) all.push(instruction);
    }
    return all;
  }

  /** The value of a quoted attribute, such as `target-features`. */
  attributeValue(name: string): string | undefined {
    return this.attributes.get(name)?.value;
  }

  /** Parses the body, if that has not been done. */
  materialise(): void {
    const body = this.unparsedBody;
    if (!body) return;
    this.unparsedBody = undefined;
    try {
      body.parse();
    } catch (error) {
      this.dematerialise(body);
      throw error;
    }
  }

  /** @internal Goes back to the text. The globals lose their uses, which would keep the whole body alive. */
  dematerialise(body: UnparsedBody): void {
    for (let block = this.firstBlock; block; block = block.nextBlock) {
      for (let instruction = block.first; instruction; instruction = instruction.next) {
        const { operands } = instruction;
        for (let index = 0; index < operands.length; index++) {
          const operand = operands[index];
          const link = operand instanceof GlobalValue && instruction.links[index];
          if (link) operand.unlink(link);
        }
      }
    }
    for (const argument of this.args) argument.lastUse = argument.metadataUses = undefined;
    this.firstBlock = this.lastBlock = this.blockList = undefined;
    this.unparsedBody = body;
  }

  /** A new empty block, at the end unless a position is given. */
  addBlock(name = '', position: BlockPosition = {}): BasicBlock {
    return this.placeBlock(new BasicBlock(name), position);
  }

  /** Inserts a block, or moves one of this function's. */
  placeBlock(block: BasicBlock, { after, before }: BlockPosition = {}): BasicBlock {
    this.materialise();
    const neighbour = after ?? before;
    if (neighbour && neighbour.parent !== this) throw new Error('the neighbouring block is not in this function');
    if (neighbour === block) return block;
    block.parent?.linkBlocks(block.previousBlock, block.nextBlock);
    block.parent = this;
    const previous = after ?? (before ? before.previousBlock : this.lastBlock);
    const next = previous ? previous.nextBlock : this.firstBlock;
    this.linkBlocks(previous, block);
    this.linkBlocks(block, next);
    return block;
  }

  private linkBlocks(previous: BasicBlock | undefined, next: BasicBlock | undefined): void {
    if (previous) previous.nextBlock = next;
    else this.firstBlock = next;
    if (next) next.previousBlock = previous;
    else this.lastBlock = previous;
    this.blockList = undefined;
  }

  /** Their edges leave the phis of their successors, and remaining uses of their values become poison. */
  eraseBlocks(blocks: Iterable<BasicBlock>): void {
    for (const block of [...blocks]) {
      block.clear();
      block.parent?.linkBlocks(block.previousBlock, block.nextBlock);
      block.parent = block.previousBlock = block.nextBlock = undefined;
    }
  }
}
