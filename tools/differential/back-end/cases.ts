/** Sets of flags under which a file must be split, and must come out as clang's. */

export interface Case {
  readonly name: string;
  readonly flags: readonly string[];
  /** The oldest release of clang that has these flags. */
  readonly since: number;
}

const define = (name: string, flags: string, since = 14, assembly?: string): Case => ({
  name,
  flags: [...flags.split(/\s+/), ...(assembly ? [`-DASSEMBLY=${JSON.stringify(assembly)}`] : [])],
  since,
});

const KERNEL = `-O2 -DNO_FLOATS -std=gnu11 -nostdinc -fshort-wchar -funsigned-char -fno-common -fno-PIE -fno-strict-aliasing
  -fno-asynchronous-unwind-tables -fno-delete-null-pointer-checks -fstack-protector-strong -ftrivial-auto-var-init=pattern
  -fno-stack-clash-protection -fno-strict-overflow -fno-stack-check -fno-builtin-wcslen -fintegrated-as
  -Wframe-larger-than=2048 -Wa,--fatal-warnings`;
const X86_KERNEL = `${KERNEL} -mno-sse -mno-mmx -mno-sse2 -mno-avx -mno-80387 -mno-fp-ret-in-387 -fcf-protection=branch
  -fno-jump-tables -falign-loops=1 -falign-functions=16 -mstack-alignment=8 -mskip-rax-setup -mtune=generic -mno-red-zone
  -mcmodel=kernel -mretpoline-external-thunk -pg -mfentry`;
const PROPERTY_NOTE =
  '.pushsection .note.gnu.property,"a"\n.p2align 3\n.long 4,16,5\n.asciz "GNU"\n.long 0xc0008002,4,2,0\n.popsection';

export const CASES: readonly Case[] = [
  define(
    "Debian's hardening",
    `-O2 -g -fPIC -fstack-protector-strong -fstack-clash-protection -fcf-protection -D_FORTIFY_SOURCE=2 -Wformat
    -Werror=format-security -Wdate-time -ffile-prefix-map=/build=. -Wwrite-strings`,
  ),
  define(
    "Debian's hardening on AArch64",
    '-O2 --target=aarch64-linux-gnu -fstack-protector-strong -mbranch-protection=standard',
  ),
  define('an older kernel', X86_KERNEL),
  define(
    'a kernel',
    `${X86_KERNEL} -mindirect-branch-cs-prefix -mfunction-return=thunk-extern -mharden-sls=all -fstrict-flex-arrays=3
    -fpatchable-function-entry=16,16 -fzero-call-used-regs=used-gpr -mstack-protector-guard-reg=gs
    -mstack-protector-guard-symbol=__ref_stack_chk_guard`,
    19,
  ),
  define(
    'a kernel on AArch64',
    `${KERNEL} --target=aarch64-linux-gnu -mgeneral-regs-only -fno-unwind-tables -mbranch-protection=pac-ret+bti -ffixed-x18
    -fpatchable-function-entry=4,2 -mstack-protector-guard=sysreg -mstack-protector-guard-reg=sp_el0
    -mstack-protector-guard-offset=1432 -fno-omit-frame-pointer -mtls-size=32`,
  ),
  define('fusion and notes in assembly', '-O2 -mfma -ffp-contract=fast -fcf-protection', 14, PROPERTY_NOTE),
  define('no optimisation', '-O0 -fcf-protection -pg -fno-addrsig'),
  define('profiling', '-O2 -pg -fno-plt -fPIC -Wa,-mrelax-relocations=no -fno-addrsig'),
  define('sections', '-O2 -xc++ -ffunction-sections -fdata-sections -fstack-size-section -fno-zero-initialized-in-bss'),
  define('sections of one name', '-O2 -xc++ -ffunction-sections -fdata-sections -fno-unique-section-names'),
  define('comdats of one name', '-Os -xc++ -fno-unique-section-names -fno-use-init-array'),
  define('aligned loops', '-O3 -falign-loops=64 -fdata-sections -mretpoline -fPIC -fno-semantic-interposition'),
  define('TLS descriptors', '-O2 -fPIC -mtls-dialect=gnu2', 19),
  define('attributes in assembly', '-O2 --target=armv7-none-eabi -DNO_FLOATS', 14, '.eabi_attribute 28, 3'),
  define(
    'firmware',
    '-Os --target=arm-none-eabi -mcpu=cortex-m7 -mfloat-abi=hard -mthread-model single -meabi gnu -ffunction-sections -fstack-size-section',
  ),
  define('fast arithmetic on Arm', '-O2 --target=arm-linux-gnueabihf -mcpu=cortex-a15 -ffast-math -mfloat-abi=softfp'),
];
