/**
 * What each option of `clang -cc1` means for a function-level build. The driver has already turned the user's
 * command line into these. An option that is listed nowhere makes the file compile whole, and uncached.
 */

function words(list: string): Set<string> {
  return new Set(list.trim().split(/\s+/));
}

export const SEARCH_PATH = words(`
  -I -iquote -isystem -idirafter -internal-isystem -internal-externc-isystem -c-isystem -cxx-isystem
  -objc-isystem -objcxx-isystem`);

export const FORCED_INCLUDE = words('-include -imacros -include-pch');

const FRONT_END_WITH_VALUE = words(`
  -D -U -x -o -main-file-name -resource-dir -isysroot -dependency-file -MT -pic-level -tune-cpu -ferror-limit
  -stack-protector -stack-protector-buffer-size -fvisibility -ftype-visibility -ftemplate-depth -fconstexpr-depth
  -fconstexpr-steps -fbracket-depth -foperator-arrow-depth -fmacro-backtrace-limit -ftemplate-backtrace-limit
  -fconstexpr-backtrace-limit -fspell-checking-limit -fdiagnostics-format -fdiagnostics-show-category -ftabstop
  -function-alignment -ftrapv-handler -source-date-epoch -dumpdir -mfpmath -fexec-charset`);

const BACK_END_WITH_VALUE = words(`
  -triple -target-cpu -target-feature -target-abi -mfloat-abi -mrelocation-model -mllvm`);

const OTHER_WITH_VALUE = words(`
  -load -plugin -add-plugin -split-dwarf-file -split-dwarf-output -stack-usage-file -opt-record-file
  -opt-record-format -opt-record-passes -serialize-diagnostic-file -header-include-file -dependency-dot
  -coverage-notes-file -coverage-data-file -dwarf-debug-flags -record-command-line -mthread-model -meabi
  -iprefix -iwithprefix -iwithprefixbefore -iwithsysroot -iframework -F -ivfsoverlay -remap-file
  -mlink-bitcode-file -mlink-builtin-bitcode -aux-triple -msmall-data-limit -internal-iframework`);

export function takesValue(option: string): boolean {
  return [SEARCH_PATH, FORCED_INCLUDE, FRONT_END_WITH_VALUE, BACK_END_WITH_VALUE, OTHER_WITH_VALUE].some((set) =>
    set.has(option),
  );
}

/** Spelled without `-f` or `-fno-`, and without a value. All their effect is in the IR or the diagnostics. */
const FRONT_END_FEATURES = words(`
  access-control addrsig aligned-allocation allow-half-arguments-and-returns ansi-escape-codes apple-pragma-pack
  approx-func asm assume-nothrow-exception-dtor assume-sane-operator-new assume-unique-vtables asm-blocks autolink
  bitfield-type-align blocks bracket-depth builtin c++-static-destructors caret-diagnostics cf-protection char8_t
  check-new clang-abi-compat color-diagnostics common complete-member-pointers constant-cfstrings
  convergent-functions coroutines coroutines-ts coverage-compilation-dir coverage-prefix-map cx-limited-range
  cxx-exceptions cxx-modules declspec delayed-template-parsing delete-null-pointer-checks denormal-fp-math
  denormal-fp-math-f32 deprecated-macro digraphs direct-access-external-data discard-value-names
  dollars-in-identifiers dwarf2-cfi-asm elide-constructors elide-type exceptions excess-precision fast-math
  file-reproducible finite-loops finite-math-only fixed-point float16-excess-precision bfloat16-excess-precision
  fp-contract fp-eval-method fp-exception-behavior freestanding gnu-inline-asm gnu-keywords gnu89-inline gnuc-version
  half-no-semantic-interposition ident implicit-modules inline inline-functions inline-hint-functions input-charset
  jump-tables keep-static-consts lax-vector-conversions macro-prefix-map math-errno max-type-align
  merge-all-constants message-length ms-compatibility ms-compatibility-version ms-extensions ms-anonymous-structs
  native-half-arguments-and-returns native-half-type new-alignment openmp openmp-simd openmp-version operator-names
  optimize-sibling-calls pack-struct pascal-strings pcc-struct-return pch-instantiate-templates pch-timestamp
  pch-validate-input-files-content validate-pch plt pointer-tbaa protect-parens reciprocal-math reg-struct-return
  relaxed-template-template-args rounding-math rtti rtti-data semantic-interposition short-enums show-column
  show-source-location show-overloads signed-char signed-wchar signed-zeros sized-deallocation skip-odr-check-in-gmf
  spell-checking stack-clash-protection strict-enums strict-flex-arrays strict-float-cast-overflow strict-return
  strict-vtable-pointers template-depth constexpr-depth constexpr-steps template-backtrace-limit
  constexpr-backtrace-limit macro-backtrace-limit threadsafe-statics tls-model trapv trigraphs type-visibility
  trivial-auto-var-init unsafe-math-optimizations unwind-tables use-cxa-atexit use-line-directives verbose-asm
  visibility visibility-inlines-hidden visibility-inlines-hidden-static-local-var warn-stack-size wchar wchar-type
  wrapv wrapv-pointer writable-strings zero-call-used-regs lifetime-safety force-emit-vtables
  visibility-global-new-delete visibility-global-new-delete-hidden experimental-library complex-arithmetic
  extend-variable-liveness`);

const FRONT_END = words(`
  -disable-free -clear-ast-before-backend -disable-llvm-verifier -discard-value-names -pic-is-pie -pthread -w -MP -MV
  -sys-header-deps -module-file-deps -nostdsysteminc -nostdinc++ -nobuiltininc -undef -pedantic -pedantic-errors
  -relaxed-aliasing -no-struct-path-tbaa -no-pointer-tbaa -mconstructor-aliases -menable-no-infs -menable-no-nans
  -menable-unsafe-fp-math -mreassociate -cl-no-signed-zeros -disable-red-zone -mstackrealign -no-implicit-float
  -mms-bitfields -mskip-rax-setup -static-define -no-opaque-pointers -opaque-pointers -disable-O0-optnone
  -mbranch-target-enforce -mno-fmv -mlong-double-64 -mlong-double-80 -mlong-double-128 -mdisable-tail-calls
  -mguarded-control-stack -mbranch-protection-pauth-lr -Qn`);

const FRONT_END_PATTERN =
  /^-(?:[WDU].*|I[^=$].*|std=.*|-?stdlib=.*|fno-builtin-.*|f(?:no-)?diagnostics-(?!show-hotness|hotness).*|mframe-pointer=.*|complex-range=.*|mprefer-vector-width=.*|msign-return-address.*|mregparm.*|mvscale-m(?:in|ax)=\d+|-dependent-lib=.*)$/;

/** They shape the pipeline, the target machine or the merge, and are part of every key. */
const BACK_END_PATTERN =
  /^-(?:O[0-4sz]?|Ofast|Og|vectorize-(?:loops|slp)|f(?:no-)?unroll-loops|f(?:function|data)-sections|fno-unique-section-names|mcmodel=\w+|msoft-float|-?mrelax-(?:relocations|all)|mnoexecstack|enable-tlsdesc|fno-use-init-array|fno-experimental-relative-c\+\+-abi-vtables)$/;

const DEBUG_PATTERN =
  /^-(?:debug-info-kind=.*|dwarf-version=.*|debugger-tuning=gdb|fdebug-compilation-dir=.*|fdebug-prefix-map=.*|gno-column-info|gkey-instructions|fno-dwarf-directory-asm|dwarf-debug-flags|gsimple-template-names=.*|gtemplate-alias|gomit-unreferenced-methods|gno-inline-line-tables)$/;

const OTHER_DWARF = 'its debug information has a form that only the compiler writes';
const LLVM_OPTION_FOR_DWARF = /^--?(?:generate-(?:arange-section|type-units)|accel-tables|minimize-addr-in-v5|.*dwarf)/;

/** They work on the whole module, and read and write no file that we do not know of. */
const WHOLE_MODULE: readonly (readonly [RegExp, string])[] = [
  [/^-f(?:no-)?sanitize(?!.*list=)/, 'sanitizers work on the whole module'],
  [
    /^-f(?:profile-instrument(?:-path)?=|coverage-mapping$|profile-update=)/,
    'profile instrumentation works on the whole module',
  ],
  [/^-f(?:lto(?:=.*|-unit)?|(?:no-)?split-lto-unit)$/, 'link-time optimisation defers code generation'],
  [/^-debugger-tuning=/, 'its debug information is tuned for one debugger'],
  [/^-g(?:gnu-)?pubnames$/, 'its debug information has name tables'],
  [/^-(?:-?compress-debug-sections.*|gdwarf64|gstrict-dwarf|debug-info-macro|fdebug-info-for-profiling)$/, OTHER_DWARF],
];

/** Names a file that the compiler reads, after `=`. */
export const NAMES_A_LIST = /^-fsanitize.*list=(.*)$/;

/** An `-mllvm` option that prints, or that reads or writes a file. */
const LLVM_OPTION_WITH_EFFECTS =
  /^--?(?:print|debug|stats|time-|view-|dot-|opt-bisect|pass-remarks|help|version)|file|path|[/]/;

export type Meaning =
  | { readonly kind: 'front-end' | 'back-end' | 'debug' | 'unknown' }
  | { readonly kind: 'whole-module'; readonly reason: string };

export function meaningOf(option: string, value: string | undefined): Meaning {
  if (option === '-mllvm') {
    if (LLVM_OPTION_WITH_EFFECTS.test(value ?? '')) return { kind: 'unknown' };
    return LLVM_OPTION_FOR_DWARF.test(value ?? '')
      ? { kind: 'whole-module', reason: OTHER_DWARF }
      : { kind: 'back-end' };
  }
  // A path under `=` or `$SYSROOT` is resolved inside the compiler, and a header map redirects names.
  if (SEARCH_PATH.has(option)) return { kind: /^[=$]|\.hmap$/.test(value ?? '') ? 'unknown' : 'front-end' };
  if (BACK_END_WITH_VALUE.has(option) || BACK_END_PATTERN.test(option)) return { kind: 'back-end' };
  if (DEBUG_PATTERN.test(option)) return { kind: 'debug' };
  const feature = /^-f(?:no-)?([^=]+)/.exec(option)?.[1] ?? '';
  const sets = [FORCED_INCLUDE, FRONT_END_WITH_VALUE, FRONT_END];
  if (sets.some((set) => set.has(option)) || FRONT_END_FEATURES.has(feature) || FRONT_END_PATTERN.test(option))
    return { kind: 'front-end' };
  const whole = WHOLE_MODULE.find(([pattern]) => pattern.test(NAMES_A_LIST.test(option) ? '-fsanitize' : option));
  return whole ? { kind: 'whole-module', reason: whole[1] } : { kind: 'unknown' };
}
