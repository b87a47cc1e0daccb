/**
 * Makes target machines with all of clang's options. LLVM's C interface gives a machine the default `TargetOptions`,
 * and has no way to change them. So LLVM builds that structure from command-line options, as it does for `llc`, and
 * the target's constructor is handed it in place of the default. Nothing here knows the structure's layout, and a
 * worker trusts a target only once a probe has come out as those options say.
 */
import koffi from 'koffi';
import { JobFailure, type Target } from '../job';
import { backEndOf } from '../target';
import type { Handle, Library } from './c-api';

const RELOCATION_MODELS = ['default', 'static', 'pic', 'dynamic-no-pic', 'ropi', 'rwpi', 'ropi-rwpi'];
const CODE_MODELS = ['default', 'jit', 'tiny', 'small', 'kernel', 'medium', 'large'];

/** The first is the probe's evidence, and the merge leaves its table out where it is not wanted. */
const ALWAYS = ['-addrsig', '-enable-no-trapping-fp-math'];
const PROBE = { unit: 'define void @probe() {\n  ret void\n}\n', evidence: '.llvm_addrsig' };

/** In words. Several times what `TargetOptions` or a `Triple` takes. */
const ROOM = 256;
/** The registry's entry for a target is a few names and a list of constructors. This many words reach the machine's. */
const ENTRY_WORDS = 16;
/** A machine's constructor takes this many words, and the address of the options as one of them. */
const CONSTRUCTOR = { words: 11, options: 6 };

type Word = number | bigint;

export class Machines {
  private readonly plain: Handle;
  /** With these, a call site's debug information holds its arguments. */
  private readonly describingCalls: Handle;
  private readonly constructorType = koffi.proto('void *', Array<string>(CONSTRUCTOR.words).fill('uint64_t'));
  private readonly backEnds = new Map<string, JobFailure | undefined>();
  private options: Handle;

  /** `llvmOptions` hold for the whole process. `generate` makes an object of a unit. */
  constructor(
    private readonly library: Library,
    llvmOptions: readonly string[],
    private readonly generate: (unit: string, machine: Handle) => Buffer,
  ) {
    const block = koffi.struct({ words: koffi.array('uint64_t', ROOM) });
    const optionsFromFlags = library.bind('_ZN4llvm7codegen33InitTargetOptionsFromCodeGenFlagsERKNS_6TripleE', block, [
      'void *',
    ]);
    const optionsAfter = (flags: readonly string[]): Handle => {
      library.api.ParseCommandLineOptions(flags.length + 1, ['defuse', ...flags], '');
      const options = koffi.alloc(block, 1);
      // Zeros are the unknown triple, which adds no defaults of its own.
      koffi.encode(options, block, optionsFromFlags(new BigUint64Array(ROOM)));
      return options;
    };
    library.bind('_ZN4llvm7codegen20RegisterCodeGenFlagsC1Ev', 'void', ['void *'])(new BigUint64Array(1));
    this.plain = optionsAfter([...ALWAYS, ...llvmOptions]);
    this.describingCalls = optionsAfter(['-emit-call-site-info']);
  }

  /** The caller disposes of it. */
  create(target: Target, subject: string, describesCalls: boolean): Handle {
    const { triple, cpu, features, codeGenLevel, relocation, codeModel } = target;
    const { library } = this;
    const backEnd = backEndOf(triple);
    const models = [RELOCATION_MODELS.indexOf(relocation), CODE_MODELS.indexOf(codeModel)];
    if (!backEnd || models.includes(-1)) throw new JobFailure('rejected', subject, `no target machine for ${triple}`);
    const isNew = !this.backEnds.has(backEnd);
    if (isNew) library.initialise(backEnd, ['TargetInfo', 'TargetMC', 'AsmPrinter', 'AsmParser']);
    const entry = this.entryOf(triple, subject);
    const make = (options: Handle): Handle => {
      this.options = options;
      return library.api.CreateTargetMachine(entry, triple, cpu, features, codeGenLevel, models[0], models[1]);
    };
    if (isNew) {
      const isSound = this.register(backEnd) && this.proves(make(this.plain));
      const failure = new JobFailure('unavailable', subject, 'its target machine does not take options');
      this.backEnds.set(backEnd, isSound ? undefined : failure);
    }
    const failure = this.backEnds.get(backEnd);
    if (failure) throw failure;
    return make(describesCalls ? this.describingCalls : this.plain);
  }

  private entryOf(triple: string, subject: string): Handle {
    const [entry, message]: [Handle][] = [[null], [null]];
    if (this.library.api.GetTargetFromTriple(triple, entry, message))
      throw new JobFailure('rejected', subject, this.library.takeMessage(message[0]));
    return entry[0];
  }

  /** Registering a back end's machines sets one word in each of its entries, which is therefore the constructor. */
  private register(backEnd: string): boolean {
    const { api } = this.library;
    const entries: Handle[] = [];
    for (let entry = api.GetFirstTarget(); entry; entry = api.GetNextTarget(entry)) entries.push(entry);
    const wordsOf = (entry: Handle): BigUint64Array => koffi.decode(entry, 'uint64_t', ENTRY_WORDS) as BigUint64Array;
    const before = entries.map(wordsOf);
    this.library.initialise(backEnd, ['Target']);
    return entries.every((entry, index) => {
      const changed = [...wordsOf(entry).entries()].filter(([at, word]) => word !== before[index][at]);
      if (changed.length === 1) this.intercept(entry, changed[0][0] * BigUint64Array.BYTES_PER_ELEMENT);
      return changed.length <= 1;
    });
  }

  private intercept(entry: Handle, offset: number): void {
    const original = koffi.decode(entry, offset, 'void *') as Handle;
    const construct = (...words: Word[]): Handle =>
      koffi.call(original, this.constructorType, ...words.with(CONSTRUCTOR.options, koffi.address(this.options)));
    koffi.encode(entry, offset, 'void *', koffi.register(construct, koffi.pointer(this.constructorType)));
  }

  private proves(machine: Handle): boolean {
    const object = this.generate(PROBE.unit, machine);
    this.library.api.DisposeTargetMachine(machine);
    return object.includes(PROBE.evidence);
  }
}
