/** Calls: of intrinsics, of functions whose bodies run in place, and of what lies outside. */
import { promisesOf } from '@defuse/interpreter';
import {
  AllocaInst,
  type AttributeSet,
  type CallInst,
  InlineAsm,
  type IrFunction,
  MetadataValue,
  type Type,
  type Value,
} from '@defuse/ir';
import { input, plus } from '../logic/operators';
import { no } from '../logic/terms';
import { unsupported } from '../unsupported';
import { accessesMemory, isPrivate, memoryIntrinsic } from './accesses';
import { withFastMath } from './computations';
import { computingIntrinsic } from './intrinsics';
import { defined, type Lanes, laneTypes } from './lanes';
import { attributeTags, conventionOf, enforce, metadataTags, spellMetadata } from './promises';
import type { Run } from './run';

/** The function that makes the call. */
export interface Caller {
  readonly run: Run;
  lanesOf(value: Value): Lanes;
  /** Undefined where the callee is running already. */
  inline(callee: IrFunction, args: readonly Lanes[]): Lanes | undefined;
}

/** These tie the caller's frame or its compilation to the call, so they are no events. */
const unmodelledIntrinsics =
  /^(stack(save|restore)|va_\w+|coro\..*|local\w+|eh\..*|objectsize|is\.constant|vscale|\w+address|set\.(rounding|fp\w+)|constrained\..*)$/;

/** The type without what its pointers point to, so that the two functions may be of different dialects. */
export function spellLanes(type: Type): string {
  const lanes = laneTypes(type).map((lane) => (lane.kind === 'pointer' ? 'ptr' : String(lane)));
  return `${type.kind}(${lanes.join()})`;
}

function attributesOf(own: AttributeSet, result: AttributeSet, args: readonly AttributeSet[]): string[] {
  const placed = (set: AttributeSet, place: string): string[] => attributeTags(set).map((tag) => tag + place);
  return [
    ...placed(own, ''),
    ...placed(result, ' on the result'),
    ...args.flatMap((set, index) => placed(set, ` on argument ${index + 1}`)),
  ];
}

function declaredTags(callee: IrFunction | undefined): string[] {
  return callee
    ? attributesOf(
        callee.attributes,
        callee.resultAttributes,
        callee.args.map(({ attributes }) => attributes),
      )
    : [];
}

function tagsOf(run: Run, call: CallInst): string[] {
  const sharesLocals = (): boolean =>
    call.fn?.instructions.some((one) => one instanceof AllocaInst && !isPrivate(one)) ?? true;
  return [
    ...attributesOf(call.attributes, call.resultAttributes, call.argumentAttributes),
    ...metadataTags(run, call),
    // Nothing here catches, so the caller's promise is one about each call.
    ...(run.side === 'before' && call.fn?.attributes.has('nounwind') ? ['nounwind'] : []),
    ...(call.tail === 'tail' && sharesLocals() ? ['tail'] : []),
  ];
}

/**
 * The nth call gets the same answer in both functions, and leaves the same memory. That is one of the things that the
 * callee may do, so long as the new function's call refines the original's.
 */
function outsideCall({ run, lanesOf }: Caller, call: CallInst, args: readonly Lanes[]): Lanes {
  const { callee, calledFunction, type } = call;
  if (call.hasAttribute('returns_twice')) unsupported('a call that returns twice');
  const isNamed = calledFunction !== undefined || callee instanceof InlineAsm;
  const values = call.args.filter((argument) => !(argument instanceof MetadataValue));
  const name =
    callee instanceof InlineAsm
      ? `asm ${JSON.stringify([callee.assembly, callee.constraints, ...callee.keywords])}`
      : (calledFunction?.reference ?? 'a pointer');
  const signature = call.args.map((argument, index) =>
    argument instanceof MetadataValue
      ? spellMetadata(run, argument.metadata)
      : `${spellLanes(argument.type)} ${conventionOf(call.argumentAttributes[index])}`,
  );
  const { functionType, callingConvention, resultAttributes } = call;
  const convention = [
    callingConvention,
    calledFunction?.callingConvention,
    conventionOf(resultAttributes),
    functionType.variadic && functionType.parameters.length,
  ];
  const target = isNamed ? [] : [defined(run.definite(lanesOf(callee)[0]))];
  const { callCount, reached, memory } = run.path;
  run.events.push({
    ...run.path,
    what: `a call of ${name} ${[spellLanes(type), ...signature, ...convention].join()}`,
    tags: [...tagsOf(run, call), ...declaredTags(calledFunction)].map((tag) => `a call of ${name} with ${tag}`),
    lanes: [...target, ...args.flat()],
    types: [...(isNamed ? [] : [callee.type]), ...values.flatMap((argument) => laneTypes(argument.type))],
  });
  const era = plus(callCount, 1);
  run.path = { reached, callCount: era, memory: { kind: 'call', previous: memory, era } };
  const { world } = run;
  if (call.hasAttribute('noreturn') || /^llvm\.(ubsan)?trap$/.test(call.intrinsicName ?? '')) run.continueIf(no);
  else if (!world.isForExample) run.continueIf(input('returns', 0, era));
  const lanes = laneTypes(type).map((lane, index) =>
    world.inputLane(run, `result ${index} ${spellLanes(lane)}`, lane, [era], world.isForExample),
  );
  world.answers.push({ reached, callCount: era, lanes });
  return withFastMath(run, type, call.flags, lanes);
}

/** A call that is no event has no partner in the original, so in the new function it may promise only what its callee does. */
function requireNoPromiseOfItsOwn(run: Run, call: CallInst): void {
  if (run.side === 'before') return;
  const callee = call.calledFunction as IrFunction;
  const implied = call.intrinsicName
    ? /^(tail$|nounwind|willreturn|nofree|nosync|nocapture|captures|!(?!fpmath))/
    : /^$/;
  const declared = declaredTags(callee);
  const own = tagsOf(run, call).find((tag) => !implied.test(tag) && !declared.includes(tag));
  if (own) unsupported(`a call of ${callee.reference} with ${own}`);
}

function inlinedCall(caller: Caller, call: CallInst, args: readonly Lanes[]): Lanes | undefined {
  const { run } = caller;
  const callee = call.calledFunction;
  if (!run.plan.inlines || !callee || callee.isDeclaration || callee.isInterposable || callee.functionType.variadic)
    return undefined;
  if (call.callingConvention !== callee.callingConvention)
    unsupported('a call with another convention than its callee');
  requireNoPromiseOfItsOwn(run, call);
  const lanes = caller.inline(callee, args);
  return lanes && withFastMath(run, call.type, call.flags, lanes);
}

export function callResult(caller: Caller, call: CallInst): Lanes {
  const { run, lanesOf } = caller;
  const { calledFunction, type } = call;
  if (call.opcode !== 'call') unsupported(`the instruction ${call.opcode}`);
  if (call.hasAttribute('strictfp')) unsupported('strictfp');
  const name = call.intrinsicName?.replace(/^llvm\.(experimental\.)?/, '').replace('reduce.v2.', 'reduce.') ?? '';
  if (unmodelledIntrinsics.test(name)) unsupported(`@${call.intrinsicName}`);
  if (call.bundles.length > 0 && name !== 'assume') unsupported('an operand bundle');
  const args = call.args.map((argument, index) => {
    if (argument instanceof MetadataValue) return [];
    // On these arguments `align` describes a copy or an access, and is no promise about the pointer.
    const ignoresAlign = accessesMemory(name) || call.argumentHasAttribute(index, 'byval');
    return [call.argumentAttributes[index], calledFunction?.args[index]?.attributes].reduce(
      (lanes, set) => enforce(run, { ...promisesOf([set]), ...(ignoresAlign && { align: 1 }) }, argument.type, lanes),
      lanesOf(argument),
    );
  });
  const bundled = call.bundles.flatMap(({ inputs }) => inputs.map((one) => lanesOf(one)));
  const known = accessesMemory(name)
    ? memoryIntrinsic(run, call, name, args)
    : name
      ? computingIntrinsic(run, call, name, args, bundled)
      : undefined;
  if (known) requireNoPromiseOfItsOwn(run, call);
  const result = known ?? inlinedCall(caller, call, args) ?? outsideCall(caller, call, args);
  return [
    promisesOf([call.resultAttributes]),
    promisesOf([calledFunction?.resultAttributes]),
    promisesOf([], call),
  ].reduce((lanes, promises) => enforce(run, promises, type, lanes), result);
}
