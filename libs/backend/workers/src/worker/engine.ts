/** Runs jobs on one libLLVM, each in a context of its own. */
import { encodeSimplified, extractPiece, unquote } from '@defuse/units';
import { JobFailure, type Job, type SimplifyJob, type Target, type VerifyJob, type Violation } from '../job';
import { backEndOf } from '../target';
import { Library, type Handle, type LlvmApi } from './c-api';
import { recordCallArguments } from './call-sites';

const RELOCATION_MODELS = ['default', 'static', 'pic', 'dynamic-no-pic', 'ropi', 'rwpi', 'ropi-rwpi'];
const CODE_MODELS = ['default', 'jit', 'tiny', 'small', 'kernel', 'medium', 'large'];
const [FUNCTION_INDEX, OBJECT_FILE, WARNING, RETURN_STATUS] = [-1, 1, 1, 2];

/** LLVM copies these from a function into its target machine, where the next unit would find them. */
const STICKS_TO_THE_MACHINE = /-fp-math"="true"|override-stack-alignment/;

function describesCalls(job: Job): boolean {
  return job.stage === 'generate' && job.unit.includes('DIFlagAllCallsDescribed') && job.unit.includes('FullDebug');
}

export class Engine {
  private readonly library: Library;
  private readonly api: LlvmApi;
  private readonly machines = new Map<string, Handle>();
  private readonly passOptions: Handle;
  private readonly handler: Handle;
  private diagnostics: string[] = [];

  constructor(path: string, llvmOptions: readonly string[]) {
    this.library = new Library(path);
    const api = (this.api = this.library.api);
    if (llvmOptions.length > 0) api.ParseCommandLineOptions(llvmOptions.length + 1, ['defuse', ...llvmOptions], '');
    this.passOptions = api.CreatePassBuilderOptions();
    this.handler = this.library.diagnosticHandler((diagnostic) => {
      if (api.GetDiagInfoSeverity(diagnostic) > WARNING) return;
      this.diagnostics.push(this.library.takeMessage(api.GetDiagInfoDescription(diagnostic)));
    });
  }

  run(job: Job): Buffer {
    const { api } = this;
    const context = api.ContextCreate();
    const isShared = job.stage === 'print' || !STICKS_TO_THE_MACHINE.test(job.unit);
    let machine: Handle;
    this.diagnostics = [];
    try {
      api.ContextSetDiagnosticHandler(context, this.handler, null);
      if (job.stage === 'print') {
        api.ContextSetDiscardValueNames(context, 1);
        return Buffer.from(this.print(this.parse(job, context, job.bitcode)));
      }
      if (job.stage === 'verify') return Buffer.from(JSON.stringify(this.violationIn(job, context)));
      // The text parser refuses a context that discards names.
      const module = this.parse(job, context, Buffer.from(job.unit));
      api.ContextSetDiscardValueNames(context, 1);
      machine = isShared ? this.sharedMachine(job) : this.createMachine(job);
      const pipeline = job.stage === 'simplify' ? this.prepareImports(job, context, module) : job.pipeline;
      const error = pipeline === '' ? null : api.RunPasses(module, pipeline, machine, this.passOptions);
      if (error) throw new JobFailure('rejected', job.subject, api.GetErrorMessage(error));
      const bytes =
        job.stage === 'generate'
          ? this.emit(job, machine, module)
          : encodeSimplified(extractPiece(this.print(module), job.roots, job.known));
      if (this.diagnostics.length > 0) throw new JobFailure('diagnostic', job.subject, this.diagnostics[0]);
      return bytes;
    } finally {
      api.ContextDispose(context);
      if (machine && !isShared) api.DisposeTargetMachine(machine);
    }
  }

  private parse(job: Job, context: Handle, bytes: Uint8Array): Handle {
    const [module, message]: [Handle][] = [[null], [null]];
    const buffer = this.api.CreateMemoryBufferWithMemoryRangeCopy(bytes, bytes.length, 'unit');
    if (this.api.ParseIRInContext(context, buffer, module, message)) {
      throw new JobFailure('rejected', job.subject, this.library.takeMessage(message[0]).split('\n')[0]);
    }
    return module[0];
  }

  private violationIn(job: VerifyJob, context: Handle): Violation | null {
    const { api } = this;
    let module: Handle;
    try {
      // With this flag the reader itself verifies, and ends the process at a fault.
      module = this.parse(job, context, Buffer.from(job.unit.replace('!"Debug Info Version"', '!"Unread Version"')));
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

  private emit(job: Job, machine: Handle, module: Handle): Buffer {
    const [message, buffer]: [Handle][] = [[null], [null]];
    if (this.api.TargetMachineEmitToMemoryBuffer(machine, module, OBJECT_FILE, message, buffer)) {
      throw new JobFailure('rejected', job.subject, this.library.takeMessage(message[0]));
    }
    return this.library.takeBuffer(buffer[0]);
  }

  private sharedMachine(job: Job): Handle {
    const key = JSON.stringify([job.target, describesCalls(job)]);
    if (!this.machines.has(key)) this.machines.set(key, this.createMachine(job));
    return this.machines.get(key);
  }

  private createMachine(job: Job): Handle {
    const { triple, cpu, features, codeGenLevel, relocation, codeModel }: Target = job.target;
    const backEnd = backEndOf(triple);
    const models = [RELOCATION_MODELS.indexOf(relocation), CODE_MODELS.indexOf(codeModel)];
    if (!backEnd || models.includes(-1))
      throw new JobFailure('rejected', job.subject, `no target machine for ${triple}`);
    this.library.initialise(backEnd);
    const [target, message]: [Handle][] = [[null], [null]];
    if (this.api.GetTargetFromTriple(triple, target, message)) {
      throw new JobFailure('rejected', job.subject, this.library.takeMessage(message[0]));
    }
    const machine = this.api.CreateTargetMachine(target[0], triple, cpu, features, codeGenLevel, models[0], models[1]);
    if (describesCalls(job)) recordCallArguments(this.api, machine, job.target.release ?? 0);
    return machine;
  }
}
