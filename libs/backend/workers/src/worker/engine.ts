/** Runs jobs on one libLLVM, each in a context of its own. */
import { CALLED_ONLY, encodeSimplified, extractPiece, unquote } from '@defuse/units';
import { JobFailure, type GenerateJob, type Job, type SimplifyJob, type VerifyJob, type Violation } from '../job';
import { dropConstructor, nameModule, nameSlots } from './address-sanitizer';
import { Library, type Handle, type LlvmApi } from './c-api';
import { Machines } from './machines';

const [FUNCTION_INDEX, OBJECT_FILE, WARNING, RETURN_STATUS, INTERNAL] = [-1, 1, 1, 2, 8];

/** LLVM copies these from a unit into its target machine, where the next unit would find them. */
const STICKS_TO_THE_MACHINE = ['-fp-math"="true"', '\n@llvm.used = '];
/** The first function without the matching attribute would take such an option back. */
const RELAXES_MATH = /^-enable-[\w-]+-fp-math$/;
/** A machine keeps the first value that it meets. */
const STACK_ALIGNMENT = /!"override-stack-alignment", i32 \d+/g;
const FULL_DEBUG = /^!\d+ = distinct !DICompileUnit\(.*emissionKind: FullDebug/m;
const DESCRIBED_CALLS = /^!\d+ = distinct !DISubprogram\(.*DIFlagAllCallsDescribed/m;

function describesCalls({ stage, unit }: SimplifyJob | GenerateJob): boolean {
  return (
    stage === 'generate' &&
    unit.includes('DIFlagAllCallsDescribed') &&
    DESCRIBED_CALLS.test(unit) &&
    FULL_DEBUG.test(unit)
  );
}

export class Engine {
  private readonly library: Library;
  private readonly api: LlvmApi;
  private readonly machines: Machines;
  private readonly sharedMachines = new Map<string, Handle>();
  private readonly relaxesMath: boolean;
  private readonly passOptions: Handle;
  private readonly handler: Handle;
  private diagnostics: string[] = [];

  constructor(path: string, llvmOptions: readonly string[]) {
    this.library = new Library(path);
    const api = (this.api = this.library.api);
    this.machines = new Machines(this.library, llvmOptions, (unit, machine) => this.generateProbe(unit, machine));
    this.relaxesMath = llvmOptions.some((option) => RELAXES_MATH.test(option));
    this.passOptions = api.CreatePassBuilderOptions();
    this.handler = this.library.diagnosticHandler((diagnostic) => {
      if (api.GetDiagInfoSeverity(diagnostic) > WARNING) return;
      this.diagnostics.push(this.library.takeMessage(api.GetDiagInfoDescription(diagnostic)));
    });
  }

  run(job: Job): Buffer {
    const { api } = this;
    const context = api.ContextCreate();
    const isShared =
      job.stage === 'print' || !(this.relaxesMath || STICKS_TO_THE_MACHINE.some((text) => job.unit.includes(text)));
    let machine: Handle;
    this.diagnostics = [];
    try {
      api.ContextSetDiagnosticHandler(context, this.handler, null);
      if (job.stage === 'print') {
        api.ContextSetDiscardValueNames(context, 1);
        return Buffer.from(this.print(this.parse(job.subject, context, job.bitcode)));
      }
      if (job.stage === 'verify') return Buffer.from(JSON.stringify(this.violationIn(job, context)));
      // The text parser refuses a context that discards names.
      const module = this.parse(job.subject, context, Buffer.from(job.unit));
      const sanitizer = job.stage === 'generate' ? job.sanitizer : undefined;
      api.ContextSetDiscardValueNames(context, 1);
      machine = isShared ? this.sharedMachine(job) : this.machines.create(job.target, job.subject, describesCalls(job));
      const pipeline =
        job.stage === 'simplify' ? this.prepareImports(job, context, module) : this.withAddressAnalysis(job, module);
      const runPasses = (passes: string): void => {
        const error = passes === '' ? null : api.RunPasses(module, passes, machine, this.passOptions);
        if (error) throw new JobFailure('rejected', job.subject, api.GetErrorMessage(error));
      };
      runPasses(pipeline);
      if (sanitizer?.isData) nameModule(this.library, module);
      if (sanitizer) nameSlots(this.library, context, module);
      if (sanitizer) runPasses(sanitizer.pass);
      if (sanitizer && !sanitizer.isData) {
        dropConstructor(this.library, module);
        runPasses('globaldce');
      }
      if (job.stage === 'generate' && job.unit.includes(CALLED_ONLY)) this.restoreStatics(module);
      const bytes =
        job.stage === 'generate'
          ? this.emit(job.subject, machine, module)
          : encodeSimplified(extractPiece(this.print(module), job.roots, job.known));
      if (this.diagnostics.length > 0) throw new JobFailure('diagnostic', job.subject, this.diagnostics[0]);
      return bytes;
    } finally {
      api.ContextDispose(context);
      if (machine && !isShared) api.DisposeTargetMachine(machine);
    }
  }

  private parse(subject: string, context: Handle, bytes: Uint8Array): Handle {
    const [module, message]: [Handle][] = [[null], [null]];
    const buffer = this.api.CreateMemoryBufferWithMemoryRangeCopy(bytes, bytes.length, 'unit');
    if (this.api.ParseIRInContext(context, buffer, module, message)) {
      throw new JobFailure('rejected', subject, this.library.takeMessage(message[0]).split('\n')[0]);
    }
    return module[0];
  }

  private violationIn(job: VerifyJob, context: Handle): Violation | null {
    const { api } = this;
    let module: Handle;
    try {
      // With this flag the reader itself verifies, and ends the process at a fault.
      module = this.parse(
        job.subject,
        context,
        Buffer.from(job.unit.replaceAll('!"Debug Info Version"', '!"Unread Version"')),
      );
    } catch (error) {
      return { message: (error as JobFailure).message };
    }
    const report: [Handle] = [null];
    const isBroken = api.VerifyModule(module, RETURN_STATUS, report);
    const message = this.library.takeMessage(report[0]).split('\n', 2).join('\n').trimEnd();
    if (!isBroken) return null;
    let fn = api.GetFirstFunction(module);
    while (fn && (api.IsDeclaration(fn) || !api.VerifyFunction(fn, RETURN_STATUS))) fn = api.GetNextFunction(fn);
    return { message, functionName: fn ? api.GetValueName(fn) : undefined };
  }

  private print(module: Handle): string {
    return this.library.takeMessage(this.api.PrintModuleToString(module));
  }

  /** Returns the pipeline to run. */
  private prepareImports(job: SimplifyJob, context: Handle, module: Handle): string {
    const { api } = this;
    const mark = (names: readonly string[], word: string): void => {
      const attribute = api.CreateEnumAttribute(context, api.GetEnumAttributeKindForName(word, word.length), 0);
      for (const name of names) {
        const imported = api.GetNamedFunction(module, Buffer.from(`${unquote(name)}\0`, 'latin1'));
        if (!imported) throw new JobFailure('rejected', job.subject, `the unit lacks ${name}`);
        api.AddAttributeAtIndex(imported, FUNCTION_INDEX, attribute);
      }
    };
    // Imports are simplified already. As `optnone` without `noinline`, they are skipped by every pass yet inlined.
    mark(job.imports, 'optnone');
    if (job.wrappers.length === 0) return job.pipeline;
    mark(job.wrappers, 'alwaysinline');
    return `always-inline,${job.pipeline}`;
  }

  /**
   * `globalopt` finds the globals whose addresses the unit does not use, which keeps them out of its table of
   * significant addresses. It would also run constructors ahead of those in other units.
   */
  private withAddressAnalysis({ pipeline }: GenerateJob, module: Handle): string {
    return pipeline === '' || this.api.GetNamedGlobal(module, 'llvm.global_ctors') ? pipeline : `globalopt,${pipeline}`;
  }

  /** Until the passes have run, a static is external, so that none of them takes it for unused. */
  private restoreStatics(module: Handle): void {
    const { api } = this;
    for (let fn = api.GetFirstFunction(module); fn; fn = api.GetNextFunction(fn)) {
      if (api.GetStringAttributeAtIndex(fn, FUNCTION_INDEX, CALLED_ONLY, CALLED_ONLY.length))
        api.SetLinkage(fn, INTERNAL);
    }
  }

  private generateProbe(unit: string, machine: Handle): Buffer {
    const context = this.api.ContextCreate();
    try {
      return this.emit('the probe', machine, this.parse('the probe', context, Buffer.from(unit)));
    } finally {
      this.api.ContextDispose(context);
    }
  }

  private emit(subject: string, machine: Handle, module: Handle): Buffer {
    const [message, buffer]: [Handle][] = [[null], [null]];
    if (this.api.TargetMachineEmitToMemoryBuffer(machine, module, OBJECT_FILE, message, buffer)) {
      throw new JobFailure('rejected', subject, this.library.takeMessage(message[0]));
    }
    return this.library.takeBuffer(buffer[0]);
  }

  private sharedMachine(job: SimplifyJob | GenerateJob): Handle {
    const isDescribing = describesCalls(job);
    const key = JSON.stringify([job.target, isDescribing, job.unit.match(STACK_ALIGNMENT)]);
    if (!this.sharedMachines.has(key))
      this.sharedMachines.set(key, this.machines.create(job.target, job.subject, isDescribing));
    return this.sharedMachines.get(key);
  }
}
