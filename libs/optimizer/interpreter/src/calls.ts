/** Calls: of intrinsics, of functions with a body, and of what lies outside the module. */
import { type CallInst, InlineAsm, IrFunction, MetadataString, MetadataValue } from '@defuse/ir';
import { armIntrinsic } from './arm-intrinsics';
import type { Step, StepContext } from './compiled-function';
import { fastMathFilter } from './computations';
import { type Intrinsic, type IntrinsicSite, scalarIntrinsic } from './intrinsics';
import { type Datum, type Lane, nothing, Pointer } from './lanes';
import type { Machine } from './machine';
import { memoryIntrinsic } from './memory-intrinsics';
import { byValueType, enforcement, promisesOf } from './promises';
import type { Shapes } from './shapes';
import { Stop, undefinedBehaviour, unsupported } from './stops';
import { vectorIntrinsic } from './vector-intrinsics';
import { x86Intrinsic } from './x86-intrinsics';

function intrinsicOf(shapes: Shapes, call: CallInst, fullName: string): Intrinsic | undefined {
  const name = fullName.replace(/^llvm\.(experimental\.)?/, '').replace('reduce.v2.', 'reduce.');
  const site: IntrinsicSite = { name, call, shapes };
  return (
    scalarIntrinsic(site) ?? vectorIntrinsic(site) ?? memoryIntrinsic(site) ?? armIntrinsic(site) ?? x86Intrinsic(site)
  );
}

/** A call that the surroundings answer. Metadata arguments are spelled into the callee. */
function outsideCall(
  shapes: Shapes,
  call: CallInst,
): (machine: Machine, callee: string, args: readonly Datum[]) => Datum {
  const values = call.args.filter((argument) => !(argument instanceof MetadataValue));
  const texts = call.args.flatMap((argument) =>
    argument instanceof MetadataValue && argument.metadata instanceof MetadataString
      ? [` ${argument.metadata.text}`]
      : [],
  );
  const result = call.type.kind === 'void' ? undefined : shapes.of(call.type);
  const exits = call.hasAttribute('noreturn') || /^llvm\.(ubsan)?trap$/.test(call.intrinsicName ?? '');
  return (machine, callee, given) => {
    const args = values.map((value, index) => {
      // The callee sees the contents of a byval argument, and not its address.
      const copied = byValueType([call.argumentAttributes[index]], value.type);
      const shape = shapes.of(copied ?? value.type);
      return { shape, datum: copied ? machine.load(given[index] as Lane, shape, 1) : given[index] };
    });
    const answer = machine.surroundings.call(
      { instruction: call, callee: callee + texts.join(''), args, result },
      machine,
    );
    if (exits) throw new Stop('exited', `it calls ${callee}, which does not return`);
    return answer;
  };
}

function dispatch(
  context: StepContext,
  call: CallInst,
): (machine: Machine, args: readonly Datum[], frame: readonly Datum[]) => Datum {
  const { program } = context;
  const { callee, intrinsicName } = call;
  const known = intrinsicName && intrinsicOf(program.shapes, call, intrinsicName);
  if (known) return known;
  const outside = outsideCall(program.shapes, call);
  if (callee instanceof InlineAsm)
    return (machine, args) => outside(machine, `asm "${callee.assembly}", "${callee.constraints}"`, args);
  if (intrinsicName) {
    return (machine, args) => {
      if (!intrinsicName.endsWith('trap')) machine.choices.guess ??= `what @${callee.name} does`;
      return outside(machine, `@${callee.name}`, args);
    };
  }
  const slot = context.slotOf(callee);
  return (machine, args, frame) => {
    const target = machine.withProvenance(machine.choices.definite(frame[slot] as Lane, 'a callee'));
    if (!(target instanceof Pointer)) return undefinedBehaviour('a call of an address that holds no function');
    const fn = program.globalAt(target.object);
    if (!(fn instanceof IrFunction) || fn.isDeclaration || fn.isInterposable) {
      return outside(
        machine,
        target.offset === 0 ? target.object.name : `${target.object.name} + ${target.offset}`,
        args,
      );
    }
    if (fn.functionType !== call.functionType) unsupported(`a call of @${fn.name} with another type than its own`);
    return program.compiled(fn).call(machine, args);
  };
}

/** The operand bundles of `llvm.assume` promise what attributes of the same names would. */
function assumedBundles(context: StepContext, call: CallInst): Step[] {
  return call.bundles.flatMap(({ tag, inputs }): Step[] => {
    if (!/^(nonnull|noundef|align|dereferenceable)$/.test(tag) || inputs.length === 0) return [];
    const slots = inputs.map((input) => context.slotOf(input));
    const shape = context.program.shapes.of(inputs[0].type);
    const step: Step = (frame, machine) => {
      const [amount = 0n, offset = 0n] = slots
        .slice(1)
        .map((slot) => machine.choices.definite(frame[slot] as Lane, 'an assumed size') as bigint);
      const subject = frame[slots[0]];
      const promises = {
        ...promisesOf([]),
        noundef: true,
        nonnull: tag === 'nonnull',
        align: (tag === 'align' && Number(amount)) || 1,
        dereferenceable: tag === 'dereferenceable' ? Number(amount) : 0,
      };
      const shifted = subject instanceof Pointer ? new Pointer(subject.object, subject.address - offset) : subject;
      return enforcement(promises, shape, 'an assumed value')?.(machine, shifted) ?? nothing;
    };
    return [step];
  });
}

export function callStep(context: StepContext, call: CallInst): Step {
  if (call.opcode === 'callbr') return unsupported('the instruction callbr');
  const { shapes } = context.program;
  const target = call.calledFunction;
  const invoke = dispatch(context, call);
  const passed = call.args.flatMap((argument, index) => {
    if (argument instanceof MetadataValue) return [];
    const promises = promisesOf([
      call.argumentAttributes[index],
      target?.isDeclaration ? target.args[index]?.attributes : undefined,
    ]);
    // On these arguments `align` describes a copy or an access, and is no promise about the pointer.
    const ignoresAlign = call.intrinsicName !== undefined || call.argumentHasAttribute(index, 'byval');
    const enforce = enforcement(
      ignoresAlign ? { ...promises, align: 1 } : promises,
      shapes.of(argument.type),
      'an argument',
    );
    return [{ slot: context.slotOf(argument), enforce }];
  });
  const assumed = call.isIntrinsic('llvm.assume') ? assumedBundles(context, call) : [];
  const resultPromises = promisesOf([call.resultAttributes, target?.resultAttributes], call);
  const enforceResult =
    call.type.kind === 'void' ? undefined : enforcement(resultPromises, shapes.of(call.type), 'the result of a call');
  const filter = call.intrinsicName ? undefined : fastMathFilter(shapes, call.type, call.flags);
  return (frame, machine) => {
    for (const step of assumed) step(frame, machine);
    const args = passed.map(({ slot, enforce }) => (enforce ? enforce(machine, frame[slot]) : frame[slot]));
    let result = invoke(machine, args, frame);
    if (filter) result = filter(machine.choices, result);
    return enforceResult ? enforceResult(machine, result) : result;
  };
}
