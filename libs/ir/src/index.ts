export { type Attribute, AttributeSet } from './attributes';
export { BasicBlock } from './block';
export {
  allOnes, BlockAddress, Constant, ConstantAggregate, constantBool, ConstantExpression, constantExpression, ConstantFloat,
  constantFloat, constantFloatFromBits, ConstantInt, constantInt, constantLanes, ConstantSplat, constantSplat, ConstantString,
  ConstantVector, constantVector, ConstantZero, InlineAsm, integerOrSplat, isUndefOrPoison, poison, PoisonValue, undef,
  UndefValue, zero,
} from './constants';
export { DataLayout } from './data-layout';
export { fastMathFlags, Flag, poisonFlags } from './flags';
export { convertFloatBits, floatBitsOfInteger, floatBitsOfNumber, numberOfFloatBits } from './floats';
export { Argument, GlobalAlias, GlobalValue, GlobalVariable, IrFunction, type Linkage } from './globals';
export { Instruction } from './instruction';
export {
  AllocaInst, AtomicInst, type AtomicOrdering, BinaryInst, BranchInst, CallInst, CastInst, CompareInst, ExtractElementInst,
  ExtractValueInst, GetElementPtrInst, InsertElementInst, InsertValueInst, LoadInst, MemoryInst, type OperandBundle, OtherInst,
  PhiInst, ReturnInst, SelectInst, ShuffleVectorInst, StoreInst, SwitchInst, UnaryInst,
} from './instructions';
export { mangleType } from './intrinsics';
export {
  DebugRecord, type Metadata, type MetadataAttachment, MetadataNode, MetadataString, MetadataValue, ValueMetadata,
} from './metadata';
export { type Dialect, type GlobalDefinition, IrModule } from './module';
export {
  type BinaryOpcode, type CastOpcode, castOpcodes, type CompareOpcode, floatBinaryOpcodes, type FloatPredicate, floatPredicates,
  integerBinaryOpcodes, type IntegerPredicate, integerPredicates, inversePredicate, isCommutative, isDivision, type Opcode,
  type Predicate, swappedPredicate,
} from './opcodes';
export {
  type Analyses, type Analysis, AnalysisCache, type Change, defineAnalysis, definePass, isPass, type Parameter,
  type ParameterTable, type ParameterValues, type Pass, type PassContext, PassError, type Remark, requirePassName,
  UserError,
} from './pass';
export {
  amxType, ArrayType, arrayType, bfloatType, doubleType, type FloatFormat, FloatType, floatType, fp128Type, fp80Type,
  FunctionType, functionType, halfType, i1, i16, i32, i64, i8, IntegerType, integerType, isFixedVector, labelType, memberType,
  metadataType, PointerType, pointerType, primitiveBits, SimpleType, StructType, structType, TargetType, tokenType, type Type,
  VectorType, vectorType, voidType, withScalar,
} from './types';
export { Use, Value } from './values';
export { Builder, cloneBlocks, type Operand } from './builder';
export { type CapturesOf, m, match, type Pattern } from './matchers';
export {
  type GivenParameters, passAppliesTo, type PassOutcome, type PassResult, requireValid, runPass, runPassOnText,
} from './run-pass';
export * from './text';
export { parseModule } from './text/module-parser';
export { describeInstruction, describeValue, printFunction, printModule } from './text/printer';
export { IrError, limits } from './text/source';
export { verifyAndForget, verifyFunction, verifyModule } from './verifier';
