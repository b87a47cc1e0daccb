/** What the author of a pass gets. */
export {
  // Reading, printing and checking
  describeInstruction, describeValue, IrError, limits, parseModule, printFunction, printModule, verifyFunction, verifyModule,
  // Passes and analyses
  defineAnalysis, definePass, runPassOnText,
  // Building and matching
  Builder, cloneBlocks, m, match,
  // Modules and functions
  Argument, AttributeSet, BasicBlock, DataLayout, GlobalAlias, GlobalValue, GlobalVariable, IrFunction, IrModule, Value,
  // Instructions
  AllocaInst, AtomicInst, BinaryInst, BranchInst, CallInst, CastInst, CompareInst, ExtractElementInst, ExtractValueInst,
  fastMathFlags, Flag, GetElementPtrInst, InsertElementInst, InsertValueInst, Instruction, inversePredicate, LoadInst,
  MemoryInst, OtherInst, PhiInst, poisonFlags, ReturnInst, SelectInst, ShuffleVectorInst, StoreInst, swappedPredicate,
  SwitchInst, UnaryInst,
  // Constants
  allOnes, BlockAddress, Constant, ConstantAggregate, constantBool, ConstantExpression, ConstantFloat, constantFloat,
  constantFloatFromBits, ConstantInt, constantInt, constantLanes, ConstantSplat, constantSplat, ConstantString, ConstantVector,
  constantVector, ConstantZero, InlineAsm, poison, PoisonValue, undef, UndefValue, zero,
  // Types
  arrayType, bfloatType, doubleType, floatType, functionType, halfType, i1, i16, i32, i64, i8, integerType, structType,
  vectorType, voidType,
  // Metadata
  MetadataNode, MetadataString, MetadataValue, ValueMetadata,
} from '@defuse/ir';
export type {
  Analyses, Analysis, ArrayType, Attribute, BinaryOpcode, CapturesOf, CastOpcode, Change, Dialect, FloatPredicate, FloatType,
  FunctionType, IntegerPredicate, IntegerType, Metadata, Opcode, Parameter, Pass, PassContext, PassResult, Pattern, PointerType,
  Predicate, Remark, StructType, Type, Use, VectorType,
} from '@defuse/ir';
export {
  alias, assumptions, cannotBePoison, countTrips, dominatorTree, hasSideEffects, isSafeToSpeculate, locationOf, LoopEvolution, loops,
  mayReadFrom, mayReadMemory, mayWriteMemory, mayWriteTo, targetCosts, valueFacts,
  constantFolding, defineFold, refuse, runFolds,
} from '@defuse/analysis';
export type { AliasResult, DominatorTree, Fold, IntegerRange, KnownBits, Loop, TripCount, ValueFacts } from '@defuse/analysis';
export { defineExternalPass, type ExternalPass } from '@defuse/pipeline';
