import { spellFlags } from '../flags';
import type { Instruction } from '../instruction';
import type {
  AllocaInst,
  AtomicInst,
  CallInst,
  CompareInst,
  ExtractValueInst,
  GetElementPtrInst,
  MemoryInst,
  OtherInst,
  PhiInst,
  ShuffleVectorInst,
  SwitchInst,
} from '../instructions';
import type { DebugRecord } from '../metadata';
import { quote } from '../names';
import { binaryOpcodeSet, castOpcodeSet } from '../opcodes';
import { i32, type PointerType, voidType, withScalar } from '../types';
import { ValuePrinter } from './value-printer';

const continuation = '\n          ';

function spellAlign(align: number | undefined): string {
  return align === undefined ? '' : `, align ${align}`;
}

function spellOrdering({ ordering, syncScope }: MemoryInst): string {
  if (ordering === undefined) return '';
  return syncScope === undefined ? ` ${ordering}` : ` syncscope(${quote(syncScope)}) ${ordering}`;
}

export class InstructionPrinter extends ValuePrinter {
  /** Without indentation and debug records. */
  instruction(instruction: Instruction): string {
    const result = instruction.type === voidType ? '' : `${this.operand(instruction)} = `;
    const text = result + this.operation(instruction);
    return instruction.attachments.length === 0 ? text : text + this.attachments(instruction.attachments, ', ');
  }

  protected record({ kind, operands, call }: DebugRecord): string {
    return call
      ? this.instruction(call)
      : `  #dbg_${kind}(${operands.map((operand) => this.metadata(operand)).join(', ')})`;
  }

  private operation(instruction: Instruction): string {
    const { opcode, operands, type } = instruction;
    const head = instruction.flags === 0 ? opcode : opcode + spellFlags(instruction.flags);
    switch (opcode) {
      case 'load':
      case 'store': {
        const access = instruction as MemoryInst;
        const kind = opcode + (access.ordering ? ' atomic' : '') + (access.volatile ? ' volatile' : '');
        const first = opcode === 'load' ? type.toString() : this.typed(operands[0]);
        return `${kind} ${first}, ${this.typed(operands[operands.length - 1])}${spellOrdering(access)}${spellAlign(access.align)}`;
      }
      case 'call':
      case 'invoke':
      case 'callbr':
        return this.call(instruction as CallInst, head);
      case 'br':
        return `br ${this.typedList(operands)}`;
      case 'getelementptr':
        return `${head} ${(instruction as GetElementPtrInst).sourceType.toString()}, ${this.typedList(operands)}`;
      case 'icmp':
      case 'fcmp':
        return `${head} ${(instruction as CompareInst).predicate} ${this.typed(operands[0])}, ${this.operand(operands[1])}`;
      case 'alloca': {
        const {
          keywords,
          allocatedType,
          count,
          align,
          type: { addressSpace },
        } = instruction as AllocaInst;
        const space = addressSpace === 0 ? '' : `, addrspace(${addressSpace})`;
        return `alloca${keywords} ${allocatedType}${count ? `, ${this.typed(count)}` : ''}${spellAlign(align)}${space}`;
      }
      case 'phi': {
        const blocks = (instruction as PhiInst).blocks;
        return `${head} ${type} ${operands.map((value, at) => `[ ${this.operand(value)}, ${this.operand(blocks[at])} ]`).join(', ')}`;
      }
      case 'ret':
        return operands.length === 0 ? 'ret void' : `ret ${this.typed(operands[0])}`;
      case 'switch': {
        const cases = (instruction as SwitchInst).cases.map(
          ({ value, block }) => `    ${this.typed(value)}, ${this.typed(block)}\n`,
        );
        return `switch ${this.typed(operands[0])}, ${this.typed(operands[1])} [\n${cases.join('')}  ]`;
      }
      case 'select':
      case 'fneg':
      case 'freeze':
      case 'extractelement':
      case 'insertelement':
      case 'resume':
        return `${head} ${this.typedList(operands)}`;
      case 'shufflevector':
        return `${head} ${this.typedList(operands)}, ${this.mask(instruction as ShuffleVectorInst)}`;
      case 'extractvalue':
      case 'insertvalue':
        return `${head} ${this.typedList(operands)}, ${(instruction as ExtractValueInst).indices.join(', ')}`;
      case 'fence':
      case 'cmpxchg':
      case 'atomicrmw':
        return this.atomic(instruction as AtomicInst);
    }
    if (binaryOpcodeSet.has(opcode)) return `${head} ${this.typed(operands[0])}, ${this.operand(operands[1])}`;
    if (castOpcodeSet.has(opcode)) return `${head} ${this.typed(operands[0])} to ${type.toString()}`;
    return this.other(instruction as OtherInst);
  }

  private mask(shuffle: ShuffleVectorInst): string {
    const { maskElements, type } = shuffle;
    const unused = this.module.dialect.hasPoisonInMasks ? 'poison' : 'undef';
    const maskType = withScalar(type, i32);
    if (maskElements.every((lane) => lane === 0)) return `${maskType} zeroinitializer`;
    if (maskElements.every((lane) => lane === -1)) return `${maskType} ${unused}`;
    if (maskElements.length < type.length && this.module.dialect.hasSplatConstants)
      return `${maskType} splat (i32 ${maskElements[0]})`;
    return `${maskType} <${shuffle.mask.map((lane) => `i32 ${lane === -1 ? unused : lane}`).join(', ')}>`;
  }

  private atomic(access: AtomicInst): string {
    const words = [
      access.opcode,
      access.weak && 'weak',
      access.volatile && 'volatile',
      access.operation,
      this.typedList(access.operands),
    ];
    const failure = access.failureOrdering ? ` ${access.failureOrdering}` : '';
    return words.filter(Boolean).join(' ') + spellOrdering(access) + failure + spellAlign(access.align);
  }

  private call(call: CallInst, head: string): string {
    const { functionType, callee, operands } = call;
    let text = call.tail ? `${call.tail} ${head}` : head;
    if (call.callingConvention !== '') text += ` ${call.callingConvention}`;
    text += call.resultAttributes.toString();
    const addressSpace = (callee.type as PointerType).addressSpace;
    if (addressSpace !== 0 || this.module.dataLayout.programAddressSpace !== 0) text += ` addrspace(${addressSpace})`;
    text += ` ${(functionType.variadic ? functionType : functionType.result).toString()} ${this.operand(callee)}(`;
    for (let index = 0; index < call.argumentCount; index++) {
      const attributes = call.argumentAttributes[index]?.toString() ?? '';
      text += `${index === 0 ? '' : ', '}${operands[index].type.toString()}${attributes} ${this.operand(operands[index])}`;
    }
    if (call.forwardsVariadicArguments) text += call.argumentCount === 0 ? '...' : ', ...';
    text += `)${call.attributes.toString()}`;
    const bundles = call.bundles;
    if (bundles.length > 0)
      text += ` [ ${bundles.map(({ tag, inputs }) => `${quote(tag)}(${this.typedList(inputs)})`).join(', ')} ]`;
    if (call.opcode === 'call') return text;
    const [normal, ...others] = operands.slice(-1 - call.destinationCount, -1);
    const rest = call.opcode === 'invoke' ? `unwind ${this.typedList(others)}` : `[${this.typedList(others)}]`;
    return `${text}${continuation}to ${this.typed(normal)} ${rest}`;
  }

  private other({ opcode, operands, keywords, type }: OtherInst): string {
    const [first, ...others] = operands;
    const unwind = (): string =>
      ` unwind ${keywords.includes('caller') ? 'to caller' : this.typedList(others.splice(-1))}`;
    switch (opcode) {
      case 'indirectbr':
        return `indirectbr ${this.typed(first)}, [${this.typedList(others)}]`;
      case 'va_arg':
        return `va_arg ${this.typed(first)}, ${type}`;
      case 'landingpad': {
        let clause = 0;
        const clauses = keywords.map((keyword) =>
          keyword === 'cleanup' ? keyword : `${keyword} ${this.typed(operands[clause++])}`,
        );
        return [`landingpad ${type}`, ...clauses].join(continuation);
      }
      case 'catchpad':
      case 'cleanuppad':
        return `${opcode} within ${this.operand(first)} [${this.typedList(others)}]`;
      case 'catchret':
        return `catchret from ${this.operand(first)} to ${this.typedList(others)}`;
      case 'cleanupret':
        return `cleanupret from ${this.operand(first)}${unwind()}`;
      case 'catchswitch': {
        const target = unwind();
        return `catchswitch within ${this.operand(first)} [${this.typedList(others)}]${target}`;
      }
      default:
        return opcode;
    }
  }
}
