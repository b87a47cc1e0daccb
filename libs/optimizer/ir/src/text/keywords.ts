import { Flag, fastMathFlags } from '../flags';

function wordSet(words: string): ReadonlySet<string> {
  return new Set(words.trim().split(/\s+/));
}

/** Those whose parentheses hold a type. Before LLVM 12 some had none. */
export const typeAttributes = wordSet('byref byval elementtype inalloca preallocated sret');

/** Every attribute keyword of LLVM 8 to 22. */
export const attributeKeywords = wordSet(`
  ${[...typeAttributes].join(' ')}
  align alignstack allocalign allockind allocptr allocsize alwaysinline argmemonly builtin captures cold convergent
  coro_elide_safe coro_only_destroy_when_complete dead_on_return dead_on_unwind dereferenceable dereferenceable_or_null
  disable_sanitizer_instrumentation fn_ret_thunk_extern hot hybrid_patchable immarg inaccessiblemem_or_argmemonly
  inaccessiblememonly initializes inlinehint inreg jumptable memory minsize mustprogress naked nest noalias nobuiltin
  nocallback nocapture nocf_check nocreateundeforpoison nodivergencesource noduplicate noext nofpclass nofree
  noimplicitfloat noinline nomerge nonlazybind nonnull noprofile norecurse noredzone noreturn nosanitize_bounds
  nosanitize_coverage nosync noundef nounwind null_pointer_is_valid optdebug optforfuzzing optnone optsize
  presplitcoroutine range readnone readonly returned returns_twice safestack sanitize_address sanitize_alloc_token
  sanitize_hwaddress sanitize_memory sanitize_memtag sanitize_numerical_stability sanitize_realtime
  sanitize_realtime_blocking sanitize_thread sanitize_type shadowcallstack signext skipprofile speculatable
  speculative_load_hardening ssp sspreq sspstrong strictfp swiftasync swifterror swiftself uwtable vscale_range
  willreturn writable writeonly zeroext
`);

const conventionShape = /^(?:\w*cc|cc\d+|(?:amdgpu|ptx|spir|aarch64|riscv|avr)_\w+|hhvm_c|intel_ocl_bi)$/;
const conventions = new Map<string, boolean>();

/** Targets add calling conventions with each release, so they are known by their shape. */
export function isCallingConvention(word: string): boolean {
  let known = conventions.get(word);
  if (known === undefined) conventions.set(word, (known = conventionShape.test(word)));
  return known;
}

/** What may stand between a global's linkage and its type. */
export const qualifierKeywords = wordSet(
  'dso_local dso_preemptable default hidden protected dllimport dllexport thread_local unnamed_addr local_unnamed_addr',
);

export const orderings = wordSet('unordered monotonic acquire release acq_rel seq_cst');

export const atomicOperations = wordSet(`
  xchg add sub and nand or xor max min umax umin fadd fsub fmax fmin fmaximum fminimum uinc_wrap udec_wrap usub_cond usub_sat
`);

export const comdatKinds = wordSet('any exactmatch largest nodeduplicate noduplicates samesize');

export const inlineAsmKeywords = wordSet('sideeffect alignstack inteldialect unwind');

export const flagKeywords: ReadonlyMap<string, number> = new Map([...Object.entries(Flag), ['fast', fastMathFlags]]);
