/**
 * The options of `clang -cc1`, with the two answers for each: can its compile be split, and can it be cached.
 *
 * `-name` also stands for `-name=value`, and `-fname`, `-mname` and `-gname` for their `no-` forms. `-name:` may take
 * the next argument as its value. `-name*` stands for all that begin so. The most exact entry counts.
 */

export type Meaning =
  /** Split and cached. All the effect of a `front-end` option is in the IR or the diagnostics. */
  | { readonly kind: 'front-end' | 'back-end' | 'debug' }
  /** Cached. Whether it is split depends on which sanitizers are on, and on the compiler. */
  | { readonly kind: 'sanitizer' }
  /** Cached, and not split. In the table, `OPTION` in a reason stands for the option's name. */
  | { readonly kind: 'whole-module'; readonly reason: string }
  /** Neither. An option that the table lacks has no reason. */
  | { readonly kind: 'unknown'; readonly reason?: string };

type Row = readonly [Meaning, options: string];

const split = (kind: 'front-end' | 'back-end' | 'debug' | 'sanitizer', options: string): Row => [{ kind }, options];
const cachedWhole = (reason: string, options: string): Row => [{ kind: 'whole-module', reason }, options];
const uncached = (reason: string, options: string): Row => [{ kind: 'unknown', reason }, options];

export const OTHER_DWARF = 'its debug information has a form that only the compiler writes';

export const OPTION_TABLE: readonly Row[] = [
  // The preprocessor and the files around it.
  split(
    'front-end',
    `
      -D* -D: -dependency-file: -dumpdir: -fdefine-target-os-macros -fdeprecated-macro -ffile-reproducible
      -fgnuc-version -fmacro-prefix-map -fpch-instantiate-templates -fpch-timestamp -fpch-validate-input-files-content
      -fuse-line-directives -fvalidate-ast-input-files-content -fvalidate-pch -isysroot: -main-file-name:
      -module-file-deps -MP -MT: -MV -nobuiltininc -nostdinc++ -nostdsysteminc -o: -pthread -resource-dir:
      -source-date-epoch: -static-define -stdlib --stdlib -sys-header-deps -U* -U: -undef -x:`,
  ),
  // Diagnostics.
  split(
    'front-end',
    `
      -fansi-escape-codes -fcaret-diagnostics -fcaret-diagnostics-max-lines: -fcolor-diagnostics
      -fconstexpr-backtrace-limit: -fdiagnostics-* -fdiagnostics-format: -fdiagnostics-show-category: -felide-type
      -ferror-limit: -flifetime-safety -fmacro-backtrace-limit: -fmessage-length -frecovery-ast -frecovery-ast-type
      -fsafe-buffer-usage-suggestions -fshow-column -fshow-overloads -fshow-source-location -fspell-checking
      -fspell-checking-limit: -ftabstop: -ftemplate-backtrace-limit: -pedantic -pedantic-errors -w -W*`,
  ),
  // The language, and what reaches code generation as attributes and module flags.
  split(
    'front-end',
    `
      -cl-no-signed-zeros -clear-ast-before-backend -complex-range --dependent-lib -disable-free
      -disable-lifetime-markers -disable-llvm-verifier -disable-noundef-analysis -disable-O0-optnone -disable-red-zone
      -discard-value-names -enable-noundef-analysis -enable-trivial-auto-var-init-zero-* -faapcs-bitfield-load
      -faapcs-bitfield-width -faccess-control -faligned-allocation -fallow-half-arguments-and-returns
      -fapple-pragma-pack -fapprox-func -fasm -fasm-blocks -fassume-nothrow-exception-dtor -fassume-sane-operator-new
      -fassume-unique-vtables -fassumptions -fautolink -fbfloat16-excess-precision -fbitfield-type-align -fblocks
      -fbracket-depth: -fbuiltin -fbuiltin-* -fc++-static-destructors -fcf-protection -fchar8_t -fcheck-new
      -fclang-abi-compat -fcommon -fcomplete-member-pointers -fcomplex-arithmetic -fconcepts-ts -fconst-strings
      -fconstant-cfstrings -fconstexpr-depth: -fconstexpr-steps: -fconvergent-functions -fcoro-aligned-allocation
      -fcoroutines -fcoroutines-ts -fcoverage-compilation-dir -fcoverage-prefix-map -fcx-fortran-rules
      -fcx-limited-range -fcxx-exceptions -fcxx-modules -fdeclspec -fdefault-calling-conv -fdelayed-template-parsing
      -fdelete-null-pointer-checks -fdenormal-fp-math -fdenormal-fp-math-f32 -fdigraphs -fdirect-access-external-data
      -fdiscard-value-names -fdollars-in-identifiers -fdouble-square-bracket-attributes -fdwarf2-cfi-asm
      -felide-constructors -fescaping-block-tail-calls -fexceptions -fexcess-precision -fexec-charset: -fexperimental-late-parse-attributes
      -fexperimental-library -fexperimental-max-bitint-width -fexperimental-new-constant-interpreter
      -fextend-arguments -fextend-variable-liveness -ffast-math -ffine-grained-bitfield-accesses -ffinite-loops
      -ffinite-math-only -ffixed-point -ffloat16-excess-precision -fforce-emit-vtables -fforce-enable-int128
      -ffp-eval-method -ffp-exception-behavior -ffreestanding -fgnu-inline-asm -fgnu-keywords -fgnu89-inline
      -fhalf-no-semantic-interposition -fident -fimplicit-modules -finline -finline-functions -finline-hint-functions
      -finline-max-stacksize -finput-charset -fjump-tables -fkeep-static-consts -fknr-functions
      -flax-vector-conversions -fmath-errno -fmax-type-align -fmerge-all-constants -fms-anonymous-structs
      -fms-compatibility -fms-compatibility-version -fms-extensions -fnative-half-arguments-and-returns
      -fnative-half-type -fnew-alignment -fnew-infallible -fopenmp -fopenmp-simd -fopenmp-version
      -foperator-arrow-depth: -foperator-names -foptimize-sibling-calls -fpack-struct -fpascal-strings
      -fpatchable-function-entry -fpatchable-function-entry-offset -fpatchable-function-entry-section
      -fpcc-struct-return -fplt -fpointer-tbaa -fprotect-parens -frandomize-layout-seed -freciprocal-math
      -freg-struct-return -frelaxed-template-template-args -frounding-math -frtti -frtti-data -fsemantic-interposition
      -fshort-enums -fsigned-char -fsigned-wchar -fsigned-zeros -fsized-deallocation -fskip-odr-check-in-gmf
      -fstack-clash-protection -fstrict-enums -fstrict-flex-arrays -fstrict-float-cast-overflow -fstrict-return
      -fstrict-vtable-pointers -ftemplate-depth: -fthreadsafe-statics -ftls-model -ftrap-function -ftrapv
      -ftrapv-handler: -ftrigraphs -ftrivial-auto-var-init -ftrivial-auto-var-init-max-size -ftype-visibility:
      -function-alignment: -funwind-tables -fuse-cxa-atexit -fverbose-asm -fvisibility-global-new-delete
      -fvisibility-global-new-delete-hidden -fvisibility-inlines-hidden -fvisibility-inlines-hidden-static-local-var
      -fvisibility: -fwarn-stack-size -fwchar -fwchar-type -fwrapv -fwrapv-pointer -fwritable-strings
      -fzero-call-used-regs -inline-asm -malign-double -mbranch-protection-pauth-lr -mbranch-target-enforce
      -mconstructor-aliases -mdisable-tail-calls -mfentry -mfpmath: -mframe-pointer -mfunction-return
      -mguarded-control-stack -mindirect-branch-cs-prefix -mlong-double-128 -mlong-double-64 -mlong-double-80
      -mms-bitfields -mno-fmv -mprefer-vector-width -mreassociate -mrecip -mregparm: -mrtd -msign-return-address
      -msign-return-address-key -mskip-rax-setup -mspeculative-load-hardening -mstack-alignment -mstack-arg-probe -mstack-probe-size
      -mstack-protector-guard -mstack-protector-guard-* -mstackrealign -mtls-direct-seg-refs -mvscale-*
      -new-struct-path-tbaa -no-clear-ast-before-backend -no-disable-free -no-enable-noundef-analysis
      -no-implicit-float -no-opaque-pointers -no-pointer-tbaa -no-struct-path-tbaa -opaque-pointers -pg -pic-is-pie
      -pic-level: -pointer-tbaa -Qn -Qy -record-command-line: -relaxed-aliasing -stack-protector-buffer-size:
      -stack-protector: -std -tune-cpu:`,
  ),
  // They shape the pipeline, the target machine or the merge, and are part of every key.
  split(
    'back-end',
    `
      -enable-tlsdesc -faddrsig -falign-loops -fdata-sections -ffp-contract -ffunction-sections
      -fno-experimental-relative-c++-abi-vtables -fstack-size-section -funique-section-names -funroll-loops
      -funsafe-math-optimizations -fuse-init-array -fzero-initialized-in-bss -massembler-fatal-warnings
      -massembler-no-warn -mcmodel -meabi: -menable-no-infs -menable-no-nans -menable-unsafe-fp-math -mfloat-abi:
      -mllvm: -mnoexecstack -mrelax-all --mrelax-relocations -mrelax-relocations -mrelocation-model: -msoft-float
      -mthread-model: -mtls-size -O* -target-abi: -target-cpu: -target-feature: -triple: -vectorize-loops
      -vectorize-slp`,
  ),
  split(
    'debug',
    `
      -debug-info-kind -debugger-tuning=gdb -dwarf-debug-flags: -dwarf-version -fdebug-compilation-dir
      -fdebug-prefix-map -fdwarf-directory-asm -gcolumn-info -gdwarf32 -ginline-line-tables -gkey-instructions
      -gomit-unreferenced-methods -gsimple-template-names -gtemplate-alias`,
  ),
  split(
    'sanitizer',
    `
      -fsanitize -fsanitize-address-globals-dead-stripping -fsanitize-address-use-after-scope
      -fsanitize-address-use-odr-indicator -fsanitize-ignorelist -fsanitize-memory-param-retval -fsanitize-merge
      -fsanitize-recover -fsanitize-system-ignorelist -fsanitize-trap -fsanitize-undefined-strip-path-components`,
  ),
  cachedWhole(
    'sanitizers with OPTION work on the whole module',
    `
      -falloc-token-* -fallow-runtime-check-skip-hot-cutoff -fexperimental-sanitize-metadata -fsanitize*`,
  ),
  cachedWhole(
    'profile instrumentation works on the whole module',
    `
      -coverage-version -fcoverage-mapping -fcoverage-mcdc -fmcdc-* -fmemory-profile -forder-file-instrumentation
      -fprofile-continuous -fprofile-exclude-files -fprofile-filter-files -fprofile-function-groups
      -fprofile-instrument -fprofile-instrument-path -fprofile-sample-accurate -fprofile-selected-function-group
      -fprofile-update -fpseudo-probe-for-profiling -fsample-profile-use-profi`,
  ),
  cachedWhole(
    'its functions are instrumented',
    `
      -finstrument-function* -fjmc -fsplit-stack -fxray-* -fxray-instruction-threshold=:
      -fxray-instrumentation-bundle=: -fxray-modes=: -mnop-mcount -mrecord-mcount`,
  ),
  cachedWhole(
    'link-time optimisation defers code generation',
    `
      -fembed-bitcode -ffat-lto-objects -flto* -fsplit-lto-unit -funified-lto -funique-source-file-identifier
      -fvirtual-function-elimination -fwhole-program-vtables`,
  ),
  cachedWhole(
    'its debug information is tuned for one debugger',
    `
      -debugger-tuning`,
  ),
  cachedWhole(
    'its debug information has name tables',
    `
      -ggnu-pubnames -gpubnames`,
  ),
  cachedWhole(
    OTHER_DWARF,
    `
      -compress-debug-sections --compress-debug-sections -debug-forward-template-params -debug-info-macro*
      -dwarf-explicit-import -dwarf-ext-refs -fdebug-info-for-profiling -fdebug-ranges-base-address
      -feliminate-unused-debug-types -femit-compact-unwind-non-canonical -femit-dwarf-unwind -fforce-dwarf-frame
      -fsplit-dwarf-inlining -fuse-ctor-homing -gcall-site-info -gcodeview* -gdwarf64 -gembed-source --gsframe
      -gstrict-dwarf -gstructor-decl-linkage-names -object-file-name`,
  ),
  cachedWhole(
    'remarks need the file and its lines',
    `
      -fdiagnostics-hotness-threshold -fdiagnostics-show-hotness -R*`,
  ),
  cachedWhole(
    'OPTION changes the pipeline in a way that only the compiler can',
    `
      -clangir-* -default-function-attr: -disable-llvm-passes -fclangir -fdevirtualize-speculatively -fenable-matrix
      -fexperimental-loop-fusion -fexperimental-new-pass-manager -flegacy-pass-manager -floop-interchange
      -fmatrix-memory-layout -fmerge-functions -freroll-loops -fveclib -llvm-verify-each -mglobal-merge
      -mlimit-float-precision: -mmlir: -moutline -moutline-atomics`,
  ),
  cachedWhole(
    'OPTION asks for sections or symbols that the merge does not keep',
    `
      --crel -emit-llvm-uselists -exception-model: -faarch64-jump-table-hardening -fbasic-block-* -fbinutils-version
      -femulated-tls -fexperimental-call-graph-section -fintegrated-as -fpartition-static-data-sections
      -fpreserve-as-comments -fptrauth-* -fropi -frwpi -fseparate-named-sections -fsplit-machine-functions
      -funique-basic-block-section-names --linker-option -mcmse -mibt-seal -mincremental-linker-compatible
      -mlarge-data-threshold -mmapsyms -msave-temp-labels -msse2avx -no-emit-llvm-uselists -no-integrated-as
      --output-asm-variant`,
  ),
  cachedWhole(
    'OPTION makes the front end count or keep things across the file',
    `
      -building-pch-with-obj -detailed-preprocessing-record -disable-pragma-debug-crash -fallow-pch-*
      -fapply-global-visibility-to-externs -fcomment-block-commands -femit-all-decls -fexperimental-lifetime-safety*
      -finitial-counter-value -fkeep-persistent-storage-variables -fmax-tokens -fparse-all-comments -fpch-codegen
      -fpch-debuginfo -fregister-global-dtors-with-atexit -fretain-comments-from-system-headers -ftemp-file
      -ftrivial-auto-var-init-stop-after -funique-internal-linkage-names -fvisibility-*
      -mdefault-visibility-export-mapping -no-round-trip-args --no-system-header-prefix -relocatable-pch
      -round-trip-args -skip-function-bodies --system-header-prefix`,
  ),
  cachedWhole(
    'OPTION selects an unusual dialect',
    `
      -disable-objc-* -faligned-alloc-unavailable -fallow-editor-placeholders -faltivec-src-compat -fapple-kext
      -fapplication-extension -fasync-exceptions -fblocks-runtime-optional -fborland-extensions
      -fbuiltin-headers-in-system-modules -fc++-abi
      -fcompatibility-qualified-id-block-type-checking -fconcept-satisfaction-caching -fconstant-string-class:
      -fctor-dtor-return-this -fdebugger-* -fdefer-ts -fdisable-block-signature-string
      -fencode-extended-block-signature -fexperimental-bounds-safety -fexperimental-omit-vtable-rtti
      -fexperimental-openacc-macro-override: -fexperimental-relative-c++-abi-vtables
      -fexperimental-strict-floating-point -fexternc-nounwind -fforbid-guard-variables -fignore-exceptions
      -fincremental-extensions -fmath-builtin -fms-* -fnamed-loops -fobjc-* -fopenacc -fopenmp-*
      -fpadding-on-unsigned-fixed-point -fpass-by-value-is-noalias -fpreserve-vec3-type -fraw-string-literals
      -fswift-async-fp -funknown-anytype -fuse-register-sized-bitfield-access -fxl-pragma-pack -fzos-extensions
      -fzvector -static-libclosure -traditional-cpp -vtordisp-mode`,
  ),
  cachedWhole(
    'OPTION is for an accelerator',
    `
      -aux-target-cpu: -aux-target-feature: -aux-triple: -cl-* -cuid -faddress-space-map-mangling -fatomic-* -fcuda-*
      -fdeclare-opencl-builtins -fdx-* -ffake-address-space-map -fgpu-* -fhip-* -fhlsl-* -finclude-default-header
      -fnative-int16-type -foffload-* -fspv-* -fsycl-* --gpu-* -gpulibc --hipstdpar* -hlsl-entry: -mamdgpu-*
      -mcode-object-version -mprintf-kind -munsafe-fp-atomics --no-offload* -nogpulib --offload* -sycl-std`,
  ),
  cachedWhole(
    'OPTION is for another processor or system',
    `
      -cfguard* -darwin-target-variant-sdk-version -darwin-target-variant-triple: -ehcontguard -fauto-import
      -ffuchsia-api-level -fwinx64-* -import-call-optimization -mabi -maix-struct-return -mbackchain
      -mcf-branch-label-scheme -mdouble -mignore-xcoff-visibility -mmacos-version-min -mmemops -mmsa -mnvj -mnvs
      -mpacked-stack -mpackets -mqdsp6-compat -mregnames -msave-reg-params -msmall-data-limit: -mstrict-align
      -msvr4-struct-return -mtocdata -mtp: -mtype-check -mxcoff-roptr -mzos-target -regcall4 -target-linker-version:
      -target-sdk-version -unwindlib`,
  ),
  uncached(
    'it reads a file that the preprocessor does not report',
    `
      -add-plugin: -chain-include: -fallow-pcm-* -fapinotes* -fbasic-block-sections=list -fbuild-session-timestamp
      -fcuda-include-gpubinary: -fdisable-module-hash -fembed-offload-object
      -fexperimental-modules-reduced-bmi -fexperimental-sanitize-metadata-ignorelist
      -fforce-check-cxx20-modules-input-files -fimplicit-module* -fmemory-profile-use -fmodule* -fmodule-feature:
      -fmodules-user-build-path: -fms-secure-hotpatch-functions-file -fopenmp-host-ir-file-path:
      -foverride-record-layout -fpass-plugin -fprebuilt-* -fprofile-* -frandomize-layout-seed-file
      -fswift-version-independent-apinotes -fsystem-module -ftest-module-file-extension -fthinlto-index
      -fxray-always-instrument -fxray-always-instrument=: -fxray-attr-list -fxray-attr-list=: -fxray-never-instrument
      -fxray-never-instrument=: -iapinotes-modules: -load: -mlink-bitcode-file: -mlink-builtin-bitcode-postopt
      -mlink-builtin-bitcode: -pch-through-* -plugin-arg-* -plugin: -preamble-bytes --warning-suppression-mappings`,
  ),
  uncached(
    'it changes where files are sought',
    `
      --embed-dir -F* -F: -iframework: -iframeworkwithsysroot: -index-header-map -internal-iframework: -iprefix:
      -ivfsoverlay: -iwithprefix: -iwithprefixbefore: -iwithsysroot: -MG -remap-file: -vfsoverlay: -working-directory:`,
  ),
  uncached(
    'it writes another file',
    `
      -as-secure-log-file: -coverage-data-file: -coverage-notes-file: -dependency-dot: -diagnostic-log-file:
      -dump-minimization-hints --emit-extension-symbol-graphs --extract-api-ignores -fthin-link-bitcode -ftest-coverage -ftime-trace*
      -fverify-debuginfo-preserve* -header-include-* -header-include-file: -module-dependency-dir: -MQ:
      -opt-record-file: -opt-record-format: -opt-record-passes: --pretty-sgf -save-temps -serialize-diagnostic-file:
      -split-dwarf-file: -split-dwarf-output: -stack-usage-file: -stats-file* --symbol-graph-dir`,
  ),
  uncached(
    'it reports on the run itself',
    `
      -dump-* -error-on-deserialized-decl: -fdebug-pass-manager -fdump-* -fshow-skipped-includes -ftime-report* -H
      -help -mdebug-pass: -print-* --show-includes -v -verify* -version --version`,
  ),
  uncached(
    'it is for another job than compiling',
    `
      -analyze* -arcmt-* -ast-* -C -CC -cfg-add-implicit-dtors -code-completion-* -compiler-options-dump -dD -dE -dI
      -dM -E -emit-* -Eonly -S -fdirectives-only -frewrite-* -extract-api -fix-* -fixit* -fkeep-system-includes -fminimize-whitespace -fsyntax-only
      -init-only -migrate -module-file-info -mt-migrate-directory: -no-code-completion-* -no-finalize-removal
      -no-ns-alloc-error -objcmt-* -P -rewrite-* -setup-static-analyzer -templight-dump -trim-egraph -unoptimized-cfg`,
  ),
];
