/** Block copies, masked accesses, and the lifetime of local variables. */
import type { CallInst } from '@defuse/ir';
import { cellOf } from './bytes';
import { immediate, type Intrinsic, type IntrinsicSite } from './intrinsics';
import { advance, type Lane, nothing, Pointer } from './lanes';
import type { Machine } from './machine';
import type { VectorShape } from './shapes';
import { undefinedBehaviour, unsupported } from './stops';

function alignAttribute(call: CallInst, index: number): number {
  return Number(call.argumentAttributes[index]?.get('align')?.value ?? 1);
}

function blockOperation({ name, call }: IntrinsicSite): Intrinsic {
  const [targetAlign, sourceAlign] = [alignAttribute(call, 0), alignAttribute(call, 1)];
  return (machine, args) => {
    const [target, source, length] = args as Lane[];
    const size = Number(machine.choices.definite(length, 'a length'));
    if (size === 0) return nothing;
    const to = machine.locate(target, size, targetAlign, 'write');
    if (name.startsWith('memset')) {
      machine.spend(size >> 2);
      const [bytes, cell, { offset }] = [machine.bytesOf(to.object), cellOf(source), to];
      for (let index = 0; index < size; index++) bytes.set(offset + index, cell);
      return nothing;
    }
    const from = machine.locate(source, size, sourceAlign, 'read');
    const distance = from.object === to.object ? Math.abs(from.offset - to.offset) : 0;
    if (name !== 'memmove' && distance > 0 && distance < size)
      undefinedBehaviour('a memcpy between overlapping ranges');
    machine.move(to, from, size);
    return nothing;
  };
}

/** A lane that is masked off touches no memory, so its address may be anything, even poison. */
function maskedAccess({ name, call, shapes }: IntrinsicSite): Intrinsic {
  const kind = name.slice('masked.'.length);
  const isLoad = kind === 'load' || kind === 'gather' || kind === 'expandload';
  const isPacked = kind === 'expandload' || kind === 'compressstore';
  const { element } = shapes.of(isLoad ? call.type : call.args[0].type) as VectorShape;
  if (element.width % 8 !== 0) unsupported(`a masked access of ${element.type} lanes`);
  const pointerIndex = isLoad ? 0 : 1;
  // LLVM 22 moved the alignment from an argument to an attribute of the pointer.
  const hasAlignArgument = call.argumentCount === 4;
  const align = hasAlignArgument ? immediate(call, pointerIndex + 1) || 1 : alignAttribute(call, pointerIndex);
  const maskIndex = pointerIndex + (hasAlignArgument ? 2 : 1);

  const consecutive = (machine: Machine, base: Lane, position: number): Lane => {
    const pointer = machine.choices.definite(base, 'an address');
    const address = typeof pointer === 'bigint' ? pointer : pointer.address;
    if (address % BigInt(align) !== 0n)
      undefinedBehaviour(`a masked access at an address that is not aligned to ${align} bytes`);
    return advance(pointer, BigInt(position * element.storeSize));
  };
  return (machine, args) => {
    const pointers = args[pointerIndex];
    const lanes = [...(args[isLoad ? maskIndex + 1 : 0] as Lane[])];
    let activeCount = 0;
    (args[maskIndex] as Lane[]).forEach((bit, index) => {
      if (!machine.choices.definite(bit, 'a lane of a mask')) return;
      const [address, laneAlign] = Array.isArray(pointers)
        ? [pointers[index] as Lane, align]
        : [consecutive(machine, pointers as Lane, isPacked ? activeCount++ : index), 1];
      if (isLoad) lanes[index] = machine.load(address, element, laneAlign) as Lane;
      else machine.store(address, element, laneAlign, lanes[index]);
    });
    return isLoad ? lanes : nothing;
  };
}

export function memoryIntrinsic(site: IntrinsicSite): Intrinsic | undefined {
  const { name } = site;
  if (/^mem(cpy|set|move)(\.inline)?$/.test(name)) return blockOperation(site);
  if (/^masked\.(load|store|gather|scatter|expandload|compressstore)$/.test(name)) return maskedAccess(site);
  switch (name) {
    case 'lifetime.start':
    case 'lifetime.end':
      return (machine, args) => {
        const pointer = args[args.length - 1];
        if (pointer instanceof Pointer && pointer.object.kind === 'stack') machine.reset(pointer.object);
        return nothing;
      };
    case 'stacksave':
      return (machine) => machine.allocate('a saved stack pointer', 0, 16);
    case 'stackrestore':
      return (machine, [saved]) => {
        const position = saved instanceof Pointer ? machine.stack.objects.indexOf(saved.object) : -1;
        if (position < 0) undefinedBehaviour('a stack pointer is restored that was not saved');
        machine.releaseStack(position + 1);
        return nothing;
      };
    default:
      return undefined;
  }
}
