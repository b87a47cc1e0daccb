import { AttributeSet } from '../attributes';
import type { BasicBlock } from '../block';
import { Constant, ConstantInt, constantLanes, InlineAsm, isUndefOrPoison } from '../constants';
import { IrFunction } from '../globals';
import type { Instruction } from '../instruction';
import {
  aggregateMemberType,
  AllocaInst,
  AtomicInst,
  type AtomicOrdering,
  BinaryInst,
  BranchInst,
  CallInst,
  CastInst,
  CompareInst,
  elementPointerType,
  ExtractElementInst,
  ExtractValueInst,
  GetElementPtrInst,
  InsertElementInst,
  InsertValueInst,
  LoadInst,
  type MemoryInst,
  type OperandBundle,
  OtherInst,
  PhiInst,
  ReturnInst,
  SelectInst,
  ShuffleVectorInst,
  StoreInst,
  SwitchInst,
  UnaryInst,
} from '../instructions';
import { MetadataValue } from '../metadata';
import { type BinaryOpcode, binaryOpcodeSet, type CastOpcode, castOpcodeSet, type OtherOpcode } from '../opcodes';
import {
  type FunctionType,
  functionType,
  i1,
  i32,
  metadataType,
  structType,
  tokenType,
  type Type,
  voidType,
} from '../types';
import type { Value } from '../values';
import { ConstantParser } from './constant-parser';
import { atomicOperations, inlineAsmKeywords, orderings } from './keywords';
import { Token } from './lexer';
import { keyOfToken } from './module-index';

/** One instruction, from its opcode up to its metadata attachments. The verifier checks the operands' types. */
export abstract class InstructionParser extends ConstantParser {
  /** At `%name`. */
  protected abstract readBlock(): BasicBlock;

  private readTypedValue(): Value {
    return this.readValue(this.readValueType());
  }

  private readNextTypedValue(): Value {
    this.expect(Token.comma);
    return this.readTypedValue();
  }

  private readLabel(): BasicBlock {
    this.expectWord('label');
    return this.readBlock();
  }

  /** Takes a comma that more operands follow, and leaves one that an attachment follows. */
  private acceptOperandComma(): boolean {
    if (this.token !== Token.comma) return false;
    const { start, previousEnd } = this;
    if (this.input.charCodeAt(start + 2) === Token.exclamation) return false;
    this.next();
    if ((this.token as number) !== Token.metadataName) return true;
    this.seek(start).previousEnd = previousEnd;
    return false;
  }

  protected readInstruction(): Instruction {
    const opcode = this.word;
    const start = this.start;
    if (opcode === '') this.unexpected('an instruction');
    this.next();
    switch (opcode) {
      case 'load':
      case 'store':
        return this.readAccess(opcode);
      case 'call':
      case 'invoke':
      case 'callbr':
        return this.readCall(opcode);
      case 'br':
        return this.readBranch();
      case 'getelementptr':
        return this.readElementPointerInstruction(start);
      case 'icmp':
      case 'fcmp': {
        const flags = this.readFlags();
        const predicate = this.readPredicate(opcode);
        const left = this.readTypedValue();
        this.expect(Token.comma);
        return new CompareInst(opcode, predicate, left, this.readValue(left.type), flags);
      }
      case 'alloca':
        return this.readAlloca();
      case 'phi':
        return this.readPhi();
    }
    if (binaryOpcodeSet.has(opcode)) {
      const flags = this.readFlags();
      const left = this.readTypedValue();
      this.expect(Token.comma);
      return new BinaryInst(opcode as BinaryOpcode, left, this.readValue(left.type), flags);
    }
    if (castOpcodeSet.has(opcode)) {
      const flags = this.readFlags();
      const source = this.readTypedValue();
      this.expectWord('to');
      return new CastInst(opcode as CastOpcode, source, this.readValueType(), flags);
    }
    return this.readRarerInstruction(opcode, start);
  }

  private readRarerInstruction(opcode: string, start: number): Instruction {
    switch (opcode) {
      case 'tail':
      case 'musttail':
      case 'notail': {
        this.expectWord('call');
        const call = this.readCall('call');
        call.tail = opcode;
        return call;
      }
      case 'ret': {
        const type = this.readType();
        return new ReturnInst(type === voidType ? undefined : this.readValue(type));
      }
      case 'select': {
        const flags = this.readFlags();
        return new SelectInst(this.readTypedValue(), this.readNextTypedValue(), this.readNextTypedValue(), flags);
      }
      case 'fneg':
      case 'freeze': {
        const flags = this.readFlags();
        return new UnaryInst(opcode, this.readTypedValue(), flags);
      }
      case 'switch':
        return this.readSwitch();
      case 'extractelement':
        return new ExtractElementInst(this.readTypedValue(), this.readNextTypedValue());
      case 'insertelement':
        return new InsertElementInst(this.readTypedValue(), this.readNextTypedValue(), this.readNextTypedValue());
      case 'shufflevector':
        return this.readShuffle(start);
      case 'extractvalue':
      case 'insertvalue':
        return this.readAggregateAccess(opcode, start);
      case 'fence':
      case 'cmpxchg':
      case 'atomicrmw':
        return this.readAtomic(opcode);
      default:
        return this.readOther(opcode as OtherOpcode, start);
    }
  }

  private readBranch(): Instruction {
    if (this.word === 'label') return new BranchInst(this.readLabel());
    const condition = this.readTypedValue();
    this.expect(Token.comma);
    const whenTrue = this.readLabel();
    this.expect(Token.comma);
    return new BranchInst(condition, whenTrue, this.readLabel());
  }

  private readSwitch(): Instruction {
    const condition = this.readTypedValue();
    this.expect(Token.comma);
    const instruction = new SwitchInst(condition, this.readLabel());
    this.expect(Token.openBracket);
    while (!this.accept(Token.closeBracket)) {
      const start = this.start;
      const value = this.readTypedConstant();
      if (!(value instanceof ConstantInt)) this.fail('a case needs an integer constant', start);
      this.expect(Token.comma);
      instruction.addCase(value, this.readLabel());
    }
    return instruction;
  }

  private readPhi(): Instruction {
    const flags = this.readFlags();
    const phi = new PhiInst(this.readValueType(), flags);
    if (this.token !== Token.openBracket) return phi;
    do {
      this.expect(Token.openBracket);
      const value = this.readValue(phi.type);
      this.expect(Token.comma);
      phi.addIncoming(value, this.readBlock());
      this.expect(Token.closeBracket);
    } while (this.acceptOperandComma());
    return phi;
  }

  private readElementPointerInstruction(start: number): Instruction {
    const flags = this.readFlags();
    const sourceType = this.readType();
    const pointer = this.readNextTypedValue();
    const indices: Value[] = [];
    while (this.acceptOperandComma()) indices.push(this.readTypedValue());
    if (!elementPointerType(sourceType, pointer, indices)) {
      this.fail(`these getelementptr indices do not lead from ${pointer.type} into ${sourceType}`, start);
    }
    return new GetElementPtrInst(sourceType, pointer, indices, flags);
  }

  private readShuffle(start: number): Instruction {
    const left = this.readTypedValue();
    if (left.type.kind !== 'vector') this.fail(`shufflevector needs vectors, not ${left.type}`, start);
    const right = this.readNextTypedValue();
    this.expect(Token.comma);
    const maskStart = this.start;
    const mask = this.readTypedValue();
    const refuse = (): never =>
      this.fail('a mask must be a constant vector of i32, scalable only if the operands are', maskStart);
    if (mask.type.kind !== 'vector' || mask.type.element !== i32 || mask.type.scalable !== left.type.scalable)
      return refuse();
    const splat = mask instanceof Constant ? mask.splatValue : undefined;
    const elementOf = (lane: Constant): number =>
      isUndefOrPoison(lane) ? -1 : lane instanceof ConstantInt ? Number(lane.value) : refuse();
    return new ShuffleVectorInst(
      left,
      right,
      splat
        ? { length: mask.type.length, element: elementOf(splat) }
        : (constantLanes(mask) ?? refuse()).map(elementOf),
    );
  }

  private readAggregateAccess(opcode: 'extractvalue' | 'insertvalue', start: number): Instruction {
    const aggregate = this.readTypedValue();
    const element = opcode === 'insertvalue' ? this.readNextTypedValue() : undefined;
    const indices: number[] = [];
    this.expect(Token.comma);
    do indices.push(this.readUnsigned('an index'));
    while (this.acceptOperandComma());
    if (!aggregateMemberType(aggregate.type, indices))
      this.fail(`${aggregate.type} has no member ${indices.join(', ')}`, start);
    return element ? new InsertValueInst(aggregate, element, indices) : new ExtractValueInst(aggregate, indices);
  }

  private readAlloca(): Instruction {
    const keywords =
      (this.acceptWord('inalloca') ? ' inalloca' : '') + (this.acceptWord('swifterror') ? ' swifterror' : '');
    const type = this.readValueType();
    let count: Value | undefined;
    let align: number | undefined;
    let addressSpace: number | undefined;
    while (this.acceptOperandComma()) {
      if (this.acceptWord('align')) align = this.readAlignment();
      else if (this.word === 'addrspace') addressSpace = this.readAddressSpace();
      else if (count || align) this.unexpected("'align' or 'addrspace'");
      else count = this.readTypedValue();
    }
    const alloca = new AllocaInst(this.module.pointerTo(type, addressSpace), type, count, align);
    alloca.keywords = keywords;
    return alloca;
  }

  private readOrdering(): AtomicOrdering {
    return (this.acceptOneOf(orderings) as AtomicOrdering | undefined) ?? this.unexpected('a memory ordering');
  }

  private readScopeAndOrdering(access: MemoryInst): void {
    if (this.acceptWord('syncscope')) {
      this.expect(Token.openParen);
      access.syncScope = this.readString();
      this.expect(Token.closeParen);
    }
    access.ordering = this.readOrdering();
  }

  private readAccessAlignment(access: MemoryInst): MemoryInst {
    // LLVM's own spelling, which most lines of a module have, is skipped without making tokens of it.
    if (this.token === Token.comma && this.input.startsWith(' align ', this.end))
      access.align = this.seek(this.end + 7).readAlignment();
    else if (this.acceptOperandComma()) {
      this.expectWord('align');
      access.align = this.readAlignment();
    }
    return access;
  }

  private readAccess(opcode: 'load' | 'store'): Instruction {
    const atomic = this.text === 'atomic' && this.acceptWord('atomic');
    const volatile = this.text === 'volatile' && this.acceptWord('volatile');
    const access =
      opcode === 'load'
        ? new LoadInst(this.readValueType(), this.readNextTypedValue())
        : new StoreInst(this.readTypedValue(), this.readNextTypedValue());
    if (volatile) access.volatile = true;
    if (atomic) this.readScopeAndOrdering(access);
    return this.readAccessAlignment(access);
  }

  private readAtomic(opcode: AtomicInst['opcode']): Instruction {
    const weak = opcode === 'cmpxchg' && this.acceptWord('weak');
    const volatile = opcode !== 'fence' && this.acceptWord('volatile');
    const operation =
      opcode === 'atomicrmw'
        ? (this.acceptOneOf(atomicOperations) ?? this.unexpected('an atomic operation'))
        : undefined;
    const operands = opcode === 'fence' ? [] : [this.readTypedValue(), this.readNextTypedValue()];
    if (opcode === 'cmpxchg') operands.push(this.readNextTypedValue());
    const type =
      opcode === 'fence' ? voidType : opcode === 'cmpxchg' ? structType([operands[1].type, i1]) : operands[1].type;
    const access = Object.assign(new AtomicInst(opcode, type, operands, 'monotonic'), { weak, volatile, operation });
    this.readScopeAndOrdering(access);
    if (opcode === 'cmpxchg') access.failureOrdering = this.readOrdering();
    return opcode === 'fence' ? access : this.readAccessAlignment(access);
  }

  private readArgument(): Value {
    const type = this.readValueType();
    return type === metadataType ? new MetadataValue(this.readMetadata()) : this.readValue(type);
  }

  /** The callee's type is known only after the arguments, so it is skipped and then read. */
  private skipCallee(): void {
    if (this.token !== Token.word)
      return this.token < Token.local || this.token > Token.globalNumber ? this.unexpected('a callee') : this.next();
    if (this.acceptWord('asm')) {
      while (this.acceptOneOf(inlineAsmKeywords));
      this.readString();
      this.expect(Token.comma);
      this.readString();
    } else if (this.text === 'dso_local_equivalent' || this.text === 'no_cfi') {
      this.next();
      this.next();
    } else if (['null', 'undef', 'poison', 'zeroinitializer'].includes(this.text)) this.next();
    else {
      while (this.token === Token.word)
        if (this.text === 'inrange') this.seek(this.end).readParenthesised();
        else this.next();
      if (this.token !== Token.openParen) this.unexpected('a callee');
      this.readParenthesised();
    }
  }

  private readCallee(type: FunctionType, addressSpace: number): Value {
    const pointer = this.module.pointerTo(type, addressSpace);
    if (this.acceptWord('asm')) {
      const keywords: string[] = [];
      for (let keyword; (keyword = this.acceptOneOf(inlineAsmKeywords));) keywords.push(keyword);
      const assembly = this.readString();
      this.next();
      return new InlineAsm(pointer, assembly, this.readString(), keywords);
    }
    if (this.token === Token.global && this.text.startsWith('llvm.') && !this.scope.globals.has(keyOfToken(this))) {
      // Since LLVM 19 an intrinsic needs no declaration, and it is given none when the module is printed.
      return new IrFunction(this.module, this.text, type, addressSpace);
    }
    return this.readValue(pointer);
  }

  private readBundles(): OperandBundle[] | undefined {
    if (!this.accept(Token.openBracket)) return undefined;
    return this.readList(Token.closeBracket, () => {
      const tag = this.readString();
      this.expect(Token.openParen);
      return { tag, inputs: this.readList(Token.closeParen, () => this.readArgument()) };
    });
  }

  private readDestinations(opcode: CallInst['opcode']): BasicBlock[] | undefined {
    if (opcode === 'call') return undefined;
    this.expectWord('to');
    const normal = this.readLabel();
    if (opcode === 'invoke') {
      this.expectWord('unwind');
      return [normal, this.readLabel()];
    }
    this.expect(Token.openBracket);
    return [normal, ...this.readList(Token.closeBracket, () => this.readLabel())];
  }

  private readCall(opcode: CallInst['opcode']): CallInst {
    const flags = this.readFlags();
    const callingConvention = this.readCallingConvention();
    const resultAttributes = this.readAttributes();
    const addressSpace = this.readAddressSpace() ?? this.module.dataLayout.programAddressSpace;
    const written = this.readType();
    const calleeStart = this.start;
    this.skipCallee();
    this.expect(Token.openParen);
    const args: Value[] = [];
    const argumentAttributes: AttributeSet[] = [];
    let forwards = false;
    if (this.token !== Token.closeParen) {
      do {
        if ((forwards = this.accept(Token.ellipsis))) break;
        const type = this.readValueType();
        argumentAttributes.push(type === metadataType ? AttributeSet.empty : this.readAttributes());
        args.push(type === metadataType ? new MetadataValue(this.readMetadata()) : this.readValue(type));
      } while (this.accept(Token.comma));
    }
    if (this.token !== Token.closeParen) this.unexpected("',' or ')'");
    const resume = this.end;
    const type = written.kind === 'function' ? written : this.impliedType(written, args, this.seek(calleeStart).text);
    const callee = this.seek(calleeStart).readCallee(type, addressSpace);
    const attributes = this.seek(resume).readAttributes();
    const call = new CallInst(type, callee, args, {
      opcode,
      bundles: this.readBundles(),
      destinations: this.readDestinations(opcode),
    });
    call.flags = flags;
    call.callingConvention = callingConvention;
    call.resultAttributes = resultAttributes;
    call.argumentAttributes = argumentAttributes;
    call.attributes = attributes;
    call.forwardsVariadicArguments = forwards;
    return call;
  }

  /** Nearly always it is the type of the function of that name, which saves interning it again. */
  private impliedType(result: Type, args: readonly Value[], calleeName: string): FunctionType {
    const known = this.module.getFunction(calleeName)?.functionType;
    const same = known?.result === result && !known.variadic && known.parameters.length === args.length;
    if (same && args.every((argument, index) => argument.type === known.parameters[index])) return known;
    return functionType(
      result,
      args.map((argument) => argument.type),
    );
  }

  /** `unwind to caller` gives no block. */
  private readUnwindTarget(): BasicBlock[] {
    this.expectWord('unwind');
    if (!this.acceptWord('to')) return [this.readLabel()];
    this.expectWord('caller');
    return [];
  }

  private readPad(keyword: 'within' | 'from'): Value {
    this.expectWord(keyword);
    return this.readValue(tokenType);
  }

  private readBracketed<T>(readItem: () => T): T[] {
    this.expect(Token.openBracket);
    return this.readList(Token.closeBracket, readItem);
  }

  private readOther(opcode: OtherOpcode, start: number): Instruction {
    switch (opcode) {
      case 'unreachable':
        return new OtherInst(opcode);
      case 'resume':
        return new OtherInst(opcode, voidType, [this.readTypedValue()]);
      case 'indirectbr':
      case 'va_arg': {
        const operand = this.readTypedValue();
        this.expect(Token.comma);
        if (opcode === 'va_arg') return new OtherInst(opcode, this.readValueType(), [operand]);
        return new OtherInst(opcode, voidType, [operand, ...this.readBracketed(() => this.readLabel())]);
      }
      case 'landingpad': {
        const type = this.readValueType();
        const keywords = this.acceptWord('cleanup') ? ['cleanup'] : [];
        const clauses: Value[] = [];
        while (this.word === 'catch' || this.word === 'filter') {
          keywords.push(this.text);
          this.next();
          clauses.push(this.readTypedConstant());
        }
        return new OtherInst(opcode, type, clauses, keywords);
      }
      case 'catchpad':
      case 'cleanuppad':
        return new OtherInst(opcode, tokenType, [
          this.readPad('within'),
          ...this.readBracketed(() => this.readArgument()),
        ]);
      case 'catchret': {
        const pad = this.readPad('from');
        this.expectWord('to');
        return new OtherInst(opcode, voidType, [pad, this.readLabel()]);
      }
      case 'catchswitch':
      case 'cleanupret': {
        const isSwitch = opcode === 'catchswitch';
        const operands = isSwitch
          ? [this.readPad('within'), ...this.readBracketed(() => this.readLabel())]
          : [this.readPad('from')];
        const target = this.readUnwindTarget();
        return new OtherInst(
          opcode,
          isSwitch ? tokenType : voidType,
          [...operands, ...target],
          target.length === 0 ? ['caller'] : [],
        );
      }
      default:
        return this.fail(`'${opcode}' is not an instruction`, start);
    }
  }
}
