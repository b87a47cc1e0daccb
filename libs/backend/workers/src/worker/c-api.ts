/** The part of libLLVM's C interface that the stages use. */
import koffi from 'koffi';

/** An opaque pointer. */
export type Handle = unknown;
type Out = [Handle];
type TypeSpec = string | ReturnType<typeof koffi.struct>;

export interface LlvmApi {
  ParseCommandLineOptions(count: number, args: readonly string[], overview: string): void;
  ContextCreate(): Handle;
  ContextDispose(context: Handle): void;
  ContextSetDiscardValueNames(context: Handle, discard: number): void;
  ContextSetDiagnosticHandler(context: Handle, handler: Handle, data: null): void;
  GetDiagInfoSeverity(diagnostic: Handle): number;
  GetDiagInfoDescription(diagnostic: Handle): Handle;
  CreateMemoryBufferWithMemoryRangeCopy(data: Uint8Array, size: number, name: string): Handle;
  GetBufferStart(buffer: Handle): Handle;
  GetBufferSize(buffer: Handle): number;
  DisposeMemoryBuffer(buffer: Handle): void;
  ParseIRInContext(context: Handle, buffer: Handle, module: Out, message: Out): number;
  PrintModuleToString(module: Handle): Handle;
  DisposeMessage(message: Handle): void;
  VerifyModule(module: Handle, action: number, message: Out): number;
  VerifyFunction(fn: Handle, action: number): number;
  GetFirstFunction(module: Handle): Handle;
  GetNextFunction(fn: Handle): Handle;
  IsDeclaration(global: Handle): number;
  GetValueName(value: Handle): string;
  GetNamedFunction(module: Handle, name: Uint8Array): Handle;
  GetEnumAttributeKindForName(name: string, length: number): number;
  CreateEnumAttribute(context: Handle, kind: number, value: number): Handle;
  AddAttributeAtIndex(global: Handle, index: number, attribute: Handle): void;
  GetStringAttributeAtIndex(fn: Handle, index: number, key: string, length: number): Handle;
  GetNamedGlobal(module: Handle, name: string): Handle;
  SetLinkage(global: Handle, linkage: number): void;
  DeleteGlobal(global: Handle): void;
  GetEntryBasicBlock(fn: Handle): Handle;
  GetFirstInstruction(block: Handle): Handle;
  GetNextInstruction(instruction: Handle): Handle;
  IsAAllocaInst(value: Handle): Handle;
  GetMDKindIDInContext(context: Handle, name: string, length: number): number;
  GetMetadata(instruction: Handle, kind: number): Handle;
  GetOperand(value: Handle, index: number): Handle;
  GetMDString(value: Handle, length: [number]): Handle;
  SetValueName2(value: Handle, name: Handle, length: number): void;
  GetSourceFileName(module: Handle, length: [number]): Handle;
  SetModuleIdentifier(module: Handle, name: Handle, length: number): void;
  GetFirstTarget(): Handle;
  GetNextTarget(target: Handle): Handle;
  GetTargetFromTriple(triple: string, target: Out, message: Out): number;
  CreateTargetMachine(
    target: Handle,
    triple: string,
    cpu: string,
    features: string,
    level: number,
    relocation: number,
    model: number,
  ): Handle;
  DisposeTargetMachine(machine: Handle): void;
  TargetMachineEmitToMemoryBuffer(machine: Handle, module: Handle, fileType: number, message: Out, buffer: Out): number;
  CreatePassBuilderOptions(): Handle;
  RunPasses(module: Handle, pipeline: string, machine: Handle, options: Handle): Handle;
  GetErrorMessage(error: Handle): string;
}

const [P, OUT] = ['void *', '_Out_ void **'];
const SIGNATURES: Record<keyof LlvmApi, readonly string[]> = {
  ParseCommandLineOptions: ['void', 'int', 'const char **', 'const char *'],
  ContextCreate: [P],
  ContextDispose: ['void', P],
  ContextSetDiscardValueNames: ['void', P, 'int'],
  ContextSetDiagnosticHandler: ['void', P, P, P],
  GetDiagInfoSeverity: ['int', P],
  GetDiagInfoDescription: [P, P],
  CreateMemoryBufferWithMemoryRangeCopy: [P, P, 'size_t', 'const char *'],
  GetBufferStart: [P, P],
  GetBufferSize: ['size_t', P],
  DisposeMemoryBuffer: ['void', P],
  ParseIRInContext: ['int', P, P, OUT, OUT],
  PrintModuleToString: [P, P],
  DisposeMessage: ['void', P],
  VerifyModule: ['int', P, 'int', OUT],
  VerifyFunction: ['int', P, 'int'],
  GetFirstFunction: [P, P],
  GetNextFunction: [P, P],
  IsDeclaration: ['int', P],
  GetValueName: ['const char *', P],
  GetNamedFunction: [P, P, P],
  GetEnumAttributeKindForName: ['unsigned int', 'const char *', 'size_t'],
  CreateEnumAttribute: [P, P, 'unsigned int', 'uint64_t'],
  AddAttributeAtIndex: ['void', P, 'int', P],
  GetStringAttributeAtIndex: [P, P, 'int', 'const char *', 'unsigned int'],
  GetNamedGlobal: [P, P, 'const char *'],
  SetLinkage: ['void', P, 'int'],
  DeleteGlobal: ['void', P],
  GetEntryBasicBlock: [P, P],
  GetFirstInstruction: [P, P],
  GetNextInstruction: [P, P],
  IsAAllocaInst: [P, P],
  GetMDKindIDInContext: ['unsigned int', P, 'const char *', 'unsigned int'],
  GetMetadata: [P, P, 'unsigned int'],
  GetOperand: [P, P, 'unsigned int'],
  GetMDString: [P, P, '_Out_ unsigned int *'],
  SetValueName2: ['void', P, P, 'size_t'],
  GetSourceFileName: [P, P, '_Out_ size_t *'],
  SetModuleIdentifier: ['void', P, P, 'size_t'],
  GetFirstTarget: [P],
  GetNextTarget: [P, P],
  GetTargetFromTriple: ['int', 'const char *', OUT, OUT],
  CreateTargetMachine: [P, P, 'const char *', 'const char *', 'const char *', 'int', 'int', 'int'],
  DisposeTargetMachine: ['void', P],
  TargetMachineEmitToMemoryBuffer: ['int', P, P, 'int', OUT, OUT],
  CreatePassBuilderOptions: [P],
  RunPasses: [P, P, 'const char *', P, P],
  GetErrorMessage: ['const char *', P],
};

export class Library {
  readonly api: LlvmApi;
  private readonly library: ReturnType<typeof koffi.load>;

  constructor(path: string) {
    // Calls run on a stack of koffi's own, and clang gives LLVM 8 MB.
    koffi.config({ ...koffi.config(), sync_stack_size: 16 << 20 });
    this.library = koffi.load(path);
    const bound = Object.entries(SIGNATURES).map(([name, [result, ...parameters]]) => [
      name,
      this.library.func(`${result} LLVM${name}(${parameters.join(', ')})`),
    ]);
    this.api = Object.fromEntries(bound) as LlvmApi;
  }

  initialise(backEnd: string, parts: readonly string[]): void {
    for (const part of parts) this.library.func(`void LLVMInitialize${backEnd}${part}()`)();
  }

  /** A function of LLVM's C++ interface. */
  bind(symbol: string, result: TypeSpec, parameters: TypeSpec[]): (...args: unknown[]) => unknown {
    return this.library.func(symbol, result, parameters);
  }

  diagnosticHandler(handle: (diagnostic: Handle) => void): Handle {
    return koffi.register(handle, koffi.pointer(koffi.proto('void DiagnosticHandler(void *, void *)')));
  }

  /** Reads and frees a string that LLVM made. */
  takeMessage(message: Handle): string {
    const text = koffi.decode(message, 'char', -1) as string;
    this.api.DisposeMessage(message);
    return text;
  }

  /** Copies and frees a memory buffer. */
  takeBuffer(buffer: Handle): Buffer {
    const size = Number(this.api.GetBufferSize(buffer));
    const bytes = Buffer.from(new Uint8Array(koffi.view(this.api.GetBufferStart(buffer), size)));
    this.api.DisposeMemoryBuffer(buffer);
    return bytes;
  }
}
