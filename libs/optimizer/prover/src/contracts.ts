/** The attributes of a function and its parameters that have no formula. The new function must be seen to keep them. */
import {
  AllocaInst,
  Argument,
  type AttributeSet,
  CallInst,
  ConstantExpression,
  GlobalVariable,
  Instruction,
  type IrFunction,
  LoadInst,
  ReturnInst,
  StoreInst,
  type Value,
} from '@defuse/ir';
import { accessesMemory, effectOfUse, finalUses } from './semantics/accesses';
import { spellLanes } from './semantics/calls';
import { attributeTags, conventionOf } from './semantics/promises';

type Effect = 'read' | 'write';

/** What the older attributes say in the words of `memory(…)`. */
const olderMemoryAttributes: Readonly<Record<string, string | undefined>> = {
  readnone: 'none',
  readonly: 'read',
  writeonly: 'write',
  argmemonly: 'argmem: readwrite',
  inaccessiblememonly: 'none',
  inaccessiblemem_or_argmemonly: 'argmem: readwrite',
};

const memoryEffectsOf = (tag: string): string | undefined =>
  /^memory\((.*)\)$/.exec(tag)?.[1] ?? olderMemoryAttributes[tag];

function rootsOf(pointer: Value): Value[] {
  const [all, roots] = [new Set([pointer]), [] as Value[]];
  for (const one of all) {
    const { opcode = '', operands = [] } = one instanceof Instruction || one instanceof ConstantExpression ? one : {};
    const sources = /^(getelementptr|bitcast)$/.test(opcode)
      ? [operands[0]]
      : opcode === 'select'
        ? operands.slice(1)
        : opcode === 'phi'
          ? operands
          : [];
    if (sources.length === 0) roots.push(one);
    for (const source of sources) all.add(source);
  }
  return roots;
}

/** The calls that may do more than the prover's own intrinsics do. */
function opaqueCalls(fn: IrFunction): CallInst[] {
  const isPlain = (call: CallInst): boolean =>
    call.intrinsicName !== undefined &&
    (accessesMemory(call.intrinsicName.slice(5)) || call.isIntrinsic('llvm.assume'));
  return fn.instructions.filter((one) => one instanceof CallInst).filter((call) => !isPlain(call));
}

function callHas(call: CallInst, accepts: (tag: string) => boolean): boolean {
  return [call.attributes, call.calledFunction?.attributes].flatMap(attributeTags).some(accepts);
}

function keepsMemoryEffects(fn: IrFunction, effects: string, isEventFree: boolean): boolean {
  const entries = effects.split(',').map((entry) => entry.split(':').map((word) => word.trim()));
  const allows = (place: string, effect: Effect): boolean =>
    (entries.find(([name]) => name === place)?.[1] ?? entries.find((entry) => entry.length === 1)?.[0] ?? '').includes(
      effect,
    );
  const isAllowed = (root: Value, effect: Effect): boolean => {
    if (root instanceof AllocaInst || (root instanceof GlobalVariable && root.isConstant)) return true;
    if (root instanceof Argument) return allows('argmem', effect);
    return allows('other', effect) && (root instanceof GlobalVariable || allows('argmem', effect));
  };
  const isQuiet = (call: CallInst): boolean =>
    (isEventFree && call.intrinsicName !== undefined) ||
    callHas(call, (tag) => memoryEffectsOf(tag) === 'none' && !tag.startsWith('inacc'));
  return (
    opaqueCalls(fn).every(isQuiet) &&
    fn.instructions.every((user) =>
      user.operands.every((operand, index) => {
        const isAccess = user instanceof LoadInst || user instanceof StoreInst || user instanceof CallInst;
        const effect =
          isAccess &&
          operand.type.scalar.kind === 'pointer' &&
          !(user instanceof CallInst && operand === user.callee) &&
          effectOfUse({ user, index });
        return (effect !== 'read' && effect !== 'write') || rootsOf(operand).every((root) => isAllowed(root, effect));
      }),
    )
  );
}

function keepsFunctionTag(fn: IrFunction, tag: string, isEventFree: boolean): boolean {
  const effects = memoryEffectsOf(tag);
  if (effects !== undefined) return keepsMemoryEffects(fn, effects, isEventFree);
  if (!/^(nounwind|nofree|nosync|norecurse|nocallback|willreturn|mustprogress)$/.test(tag)) return false;
  const needed = { mustprogress: 'willreturn', norecurse: 'nocallback' }[tag] ?? tag;
  return isEventFree || opaqueCalls(fn).every((call) => callHas(call, (other) => other === needed));
}

function keepsParameterTag(argument: Argument, tag: string): boolean {
  if (tag === 'returned')
    return argument.parent.instructions.every((one) => !(one instanceof ReturnInst) || one.value === argument);
  const forbidden = {
    nocapture: [],
    'captures(none)': [],
    nofree: [],
    readonly: ['write'],
    writeonly: ['read'],
    readnone: ['read', 'write'],
  }[tag];
  const isAccessTag = tag.startsWith('read') || tag === 'writeonly';
  return (
    forbidden !== undefined &&
    finalUses(argument).every((use) => {
      const effect =
        isAccessTag && (use.user.opcode === 'icmp' || use.user.opcode === 'ret') ? 'none' : effectOfUse(use);
      return effect !== undefined && !(forbidden as string[]).includes(effect);
    })
  );
}

/** Whether a read that the original does not make could break one of the function's attributes. */
export function mayForbidReads(fn: IrFunction): boolean {
  const isOpen = (tag: string): boolean => memoryEffectsOf(tag) !== undefined && !keepsFunctionTag(fn, tag, false);
  return (
    attributeTags(fn.attributes).some(isOpen) ||
    fn.args.some((argument) =>
      ['readnone', 'writeonly'].some((tag) => argument.attributes.has(tag) && !keepsParameterTag(argument, tag)),
    )
  );
}

/** Why callers could not use the one function in place of the other. */
export function signatureChange(before: IrFunction, after: IrFunction): string | undefined {
  const typeOf = ({ returnType, args, functionType }: IrFunction): string =>
    [spellLanes(returnType), ...args.map(({ type }) => spellLanes(type)), functionType.variadic].join(' ');
  const passingOf = ({ callingConvention, resultAttributes, args }: IrFunction): string =>
    [
      callingConvention,
      conventionOf(resultAttributes),
      ...args.map(({ attributes }) => conventionOf(attributes)),
    ].join();
  if (typeOf(before) !== typeOf(after)) return `its type changed from ${before.functionType} to ${after.functionType}`;
  if (passingOf(before) !== passingOf(after)) return 'the way in which its arguments or its result are passed changed';
  const targetOf = ({ module: { dataLayout } }: IrFunction): string =>
    `${dataLayout.isBigEndian} ${dataLayout.pointerBits()} ${dataLayout.indexType()}`;
  return targetOf(before) === targetOf(after)
    ? undefined
    : 'the modules differ in byte order or in the size of pointers';
}

/** An attribute that the original lacks, and that the new function is not seen to keep. `isEventFree` tells that it makes no outside call. */
export function newPromise(
  before: IrFunction | undefined,
  after: IrFunction,
  isEventFree: boolean,
): string | undefined {
  const added = (old: AttributeSet | undefined, set: AttributeSet): string[] =>
    attributeTags(set).filter((tag) => !attributeTags(old).includes(tag));
  const [tag] = [
    ...added(before?.attributes, after.attributes).filter((one) => !keepsFunctionTag(after, one, isEventFree)),
    ...added(before?.resultAttributes, after.resultAttributes),
    ...after.args.flatMap((argument, index) =>
      added(before?.args[index]?.attributes, argument.attributes).filter((one) => !keepsParameterTag(argument, one)),
    ),
  ];
  return tag && `${after.reference} newly promises ${tag}, which is not supported`;
}
