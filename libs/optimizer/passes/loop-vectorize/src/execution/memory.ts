/** Writes the loads and stores of the vector body. */
import { alignmentAtOffset, type Evolution, Expression, type MemoryAccess } from '@defuse/analysis';
import {
  AttributeSet,
  CallInst,
  constantBool,
  constantInt,
  i32,
  type Instruction,
  mangleType,
  poison,
  type StoreInst,
  type Type,
  type Value,
  vectorType,
  voidType,
} from '@defuse/ir';
import { type AccessGroup, fieldLanes, interleavingMask } from '../plan/access-groups';
import type { MemoryRecipe } from '../plan/plan';
import type { BodyCopy } from './body-copy';
import type { Frame } from './frame';

const longestAddressChain = 4;

export class MemoryWriter {
  /** Scopes that are declared in the loop hold only within one iteration. */
  private readonly keptMetadata: readonly string[];

  constructor(private readonly frame: Frame) {
    const declaresScopes = frame.plan.legal.loop.instructions.some(
      (instruction) =>
        instruction instanceof CallInst && instruction.isIntrinsic('llvm.experimental.noalias.scope.decl'),
    );
    this.keptMetadata = ['tbaa', 'nontemporal', ...(declaresScopes ? [] : ['alias.scope', 'noalias'])];
  }

  write(recipe: MemoryRecipe, copy: BodyCopy): void {
    const { builder, lanes } = this.frame;
    const { access } = recipe;
    const { instruction, isWrite } = access;
    const mask = recipe.guard && copy.masks.ofGuard(recipe.guard);
    const stored = isWrite ? instruction.operands[0] : undefined;
    switch (recipe.kind) {
      case 'uniform':
        if (stored)
          return void this.scalar(access, this.address(access, copy, 0), copy.laneOf(stored, lanes.width - 1));
        return copy.define(
          instruction,
          recipe.isHoisted
            ? this.hoisted(access, copy)
            : lanes.splat(builder, this.scalar(access, this.address(access, copy, 0))),
        );
      case 'lane-by-lane': {
        const pointers = lanes.numbers.map((lane) =>
          access.address.isAffine ? this.address(access, copy, lane) : this.recompute(instruction.pointer, copy, lane),
        );
        const results = pointers.map((pointer, lane) =>
          this.scalar(access, pointer, stored && copy.laneOf(stored, lane)),
        );
        return stored ? undefined : copy.defineLanes(instruction, results);
      }
      case 'consecutive':
        return this.consecutive(access, copy, stored && copy.vectorOf(stored), mask);
      case 'indexed':
        return this.indexed(access, copy, stored && copy.vectorOf(stored), mask ?? copy.vectorOf(constantBool(true)));
      case 'grouped':
        if (recipe.group.anchor === access) this.grouped(recipe.group, copy);
    }
  }

  /** The one store of a running total that shows after the vector loop. */
  writeSunkStore(store: StoreInst, total: Value): void {
    const access = this.frame.plan.legal.memory.accesses.get(store)!;
    this.scalar(access, this.origin(access), total);
  }

  private scalar(access: MemoryAccess, pointer: Value, stored?: Value): Instruction {
    return this.plain(access, access.type, pointer, this.alignmentOf(access), stored);
  }

  private hoisted(access: MemoryAccess, { shared }: BodyCopy): Value {
    const load = (): Value =>
      this.annotate(this.frame.before.load(access.type, this.origin(access), this.alignmentOf(access)), access);
    return shared.splat(shared.once(access.instruction, load));
  }

  /** One lane of an address, from scalar instructions: a few of those are cheaper than moving a lane out of a vector. */
  private recompute(value: Value, copy: BodyCopy, lane: number, depth = 0): Value {
    const { builder, plan, lanes } = this.frame;
    const recipe = lanes.width > 1 && depth < longestAddressChain ? plan.recipes.get(value as Instruction) : undefined;
    if (
      recipe?.kind === 'widen' &&
      /^(getelementptr|[sz]ext|bitcast|and|add|sub|shl|[la]shr)$/.test((value as Instruction).opcode)
    ) {
      return builder.insert((value as Instruction).clone((operand) => this.recompute(operand, copy, lane, depth + 1)));
    }
    const canReload = recipe?.kind === 'consecutive' && !recipe.guard && !copy.hasStored;
    return canReload ? this.scalar(recipe.access, this.address(recipe.access, copy, lane)) : copy.laneOf(value, lane);
  }

  private alignmentOf({ instruction, type }: MemoryAccess): number {
    const { search, evolution } = this.frame.plan.legal;
    return search?.spans.get(instruction)?.align ?? instruction.align ?? evolution.layout.abiAlign(type);
  }

  /** A load that runs ahead of an exit has an address and an alignment that hold even where the source never loads. */
  private evolutionOf({ instruction, address }: MemoryAccess): Evolution {
    return this.frame.plan.legal.search?.spans.get(instruction)?.address ?? address;
  }

  /** The address in the loop's first iteration. */
  private origin(access: MemoryAccess): Value {
    const [address, { instruction }] = [this.evolutionOf(access), access];
    const { lanes, before, expander } = this.frame;
    return lanes.valueAfter(
      before,
      expander,
      address,
      Expression.constant(address.step.bits, 0),
      instruction.pointer.type,
    );
  }

  /** Computed from the index and never `inbounds`, since the lane may be one that the scalar loop does not access. */
  private address(access: MemoryAccess, copy: BodyCopy, lane: number, extraBytes = 0n): Value {
    const { lanes, builder, expander } = this.frame;
    const [address, { pointer }] = [this.evolutionOf(access), access.instruction];
    const { step } = address;
    const first = copy.shared.once(
      `origin ${Expression.ofValue(address.base!, step.bits).key} ${address.start.key}`,
      () => this.origin(access),
    );
    const travelled = step.isZero
      ? undefined
      : copy.shared.once(`travel ${step.key}`, () => {
          const { index } = this.frame;
          const stride = expander.expand(step);
          return builder.mul(builder.zextOrTrunc(index, stride.type), stride, 'offset');
        });
    const current = travelled ? lanes.offsetPointer(builder, first, travelled, pointer.type) : first;
    const within = step.times(BigInt(copy.firstLane + lane)).plus(extraBytes);
    return lanes.offsetPointer(builder, current, expander.expand(within), pointer.type);
  }

  private consecutive(access: MemoryAccess, copy: BodyCopy, stored: Value | undefined, mask: Value | undefined): void {
    const { lanes, builder } = this.frame;
    const falls = access.address.step.signed! < 0n;
    const inMemoryOrder = (vector: Value): Value => (falls ? lanes.reverse(builder, vector) : vector);
    const pointer = this.address(access, copy, falls ? lanes.width - 1 : 0);
    const align = alignmentAtOffset(this.alignmentOf(access), access.size);
    const value = stored && inMemoryOrder(stored);
    const result = mask
      ? this.masked(access, stored ? 'store' : 'load', pointer, align, value, inMemoryOrder(mask))
      : this.plain(access, lanes.typeOf(access.type), pointer, align, value);
    if (!stored) copy.define(access.instruction, inMemoryOrder(result));
  }

  private indexed(access: MemoryAccess, copy: BodyCopy, stored: Value | undefined, mask: Value): void {
    const { lanes, builder } = this.frame;
    const { address, instruction } = access;
    const pointers = address.isAffine
      ? lanes.offsetPointer(
          builder,
          this.address(access, copy, 0),
          copy.shared.multiplesOf(address.step),
          lanes.typeOf(instruction.pointer.type),
        )
      : copy.vectorOf(instruction.pointer);
    const operation = lanes.width === 1 ? (stored ? 'store' : 'load') : stored ? 'scatter' : 'gather';
    const result = this.masked(access, operation, pointers, this.alignmentOf(access), stored, mask);
    if (!stored) copy.define(instruction, result);
  }

  private grouped(group: AccessGroup, copy: BodyCopy): void {
    const { lanes, builder } = this.frame;
    const { anchor, members, factor } = group;
    const { field } = members.find(({ access }) => access === anchor)!;
    const lowestLane = anchor.address.step.signed! < 0n ? lanes.width - 1 : 0;
    const pointer = this.address(anchor, copy, lowestLane, -BigInt(field) * anchor.size);
    const align = alignmentAtOffset(this.alignmentOf(anchor), anchor.size);
    const type = vectorType(anchor.type, factor * lanes.width);
    if (anchor.isWrite) {
      const fields = members.toSorted((first, second) => first.field - second.field);
      const joined = this.concatenate(fields.map(({ access }) => copy.vectorOf(access.instruction.operands[0])));
      const records = builder.shuffle(joined, undefined, interleavingMask(group, lanes.width), 'interleaved.vec');
      builder.store(records, pointer, align);
      return;
    }
    const records = builder.load(type, pointer, align, 'wide.vec');
    for (const member of members) {
      copy.define(
        member.access.instruction,
        builder.shuffle(records, undefined, fieldLanes(group, member.field, lanes.width), 'strided.vec'),
      );
    }
  }

  private concatenate(vectors: readonly Value[]): Value {
    if (vectors.length === 1) return vectors[0];
    const { builder, lanes } = this.frame;
    const half = 2 ** Math.ceil(Math.log2(vectors.length) - 1);
    const [frontLength, length] = [half * lanes.width, vectors.length * lanes.width];
    const [front, back] = [this.concatenate(vectors.slice(0, half)), this.concatenate(vectors.slice(half))];
    const padding = Array.from({ length: frontLength }, (_, lane) => (frontLength + lane < length ? lane : -1));
    const padded = back.type === front.type ? back : builder.shuffle(back, undefined, padding);
    return builder.shuffle(
      front,
      padded,
      Array.from({ length }, (_, lane) => lane),
    );
  }

  private plain(
    access: MemoryAccess,
    type: Type,
    pointer: Value,
    align: number,
    stored: Value | undefined,
  ): Instruction {
    const { builder } = this.frame;
    const name = type.kind === 'vector' ? 'wide.load' : '';
    return this.annotate(
      stored ? builder.store(stored, pointer, align) : builder.load(type, pointer, align, name),
      access,
    );
  }

  /** At width 1 the operands become vectors of one lane, which the code generator turns back into a branch. */
  private masked(
    access: MemoryAccess,
    operation: string,
    address: Value,
    align: number,
    stored: Value | undefined,
    mask: Value,
  ): Value {
    const { builder, lanes } = this.frame;
    const type = vectorType(access.type, lanes.width);
    const asVector = (value: Value): Value =>
      lanes.width > 1 ? value : builder.insertElement(poison(vectorType(value.type, 1)), value, 0);
    const pointer = address.type.kind === 'vector' ? address : builder.pointerCast(address, type);
    const name = `llvm.masked.${operation}`;
    const overloads = [type, pointer.type];
    // From LLVM 22 on the alignment is an attribute. That release still reads the argument, but not both forms at once.
    const declared = builder.module.getFunction([name, ...overloads.map(mangleType)].join('.'));
    const alignment = declared?.args.length === 3 ? [] : [constantInt(i32, align)];
    const call = stored
      ? builder.intrinsic(name, overloads, voidType, [asVector(stored), pointer, ...alignment, asVector(mask)])
      : builder.intrinsic(
          name,
          overloads,
          type,
          [pointer, ...alignment, asVector(mask), poison(type)],
          `wide.masked.${operation}`,
        );
    if (alignment.length === 0) {
      call.argumentAttributes = [
        ...(stored ? [AttributeSet.empty] : []),
        AttributeSet.of({ name: 'align', value: String(align) }),
      ];
    }
    this.annotate(call, access);
    return stored || lanes.width > 1 ? call : builder.extractElement(call, 0);
  }

  private annotate(written: Instruction, { instruction }: MemoryAccess): Instruction {
    for (const { kind, node } of instruction.attachments)
      if (this.keptMetadata.includes(kind)) written.setMetadata(kind, node);
    return written;
  }
}
