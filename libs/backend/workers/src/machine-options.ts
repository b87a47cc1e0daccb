/** What clang puts into a target machine's options, spelled as for `llc`. A worker makes its machines from these. */
import type { Invocation } from '@defuse/driver';

/** The options of `clang -cc1` that switch something on. */
const SWITCHES: Readonly<Record<string, string>> = {
  '-ffunction-sections': '-function-sections',
  '-fdata-sections': '-data-sections',
  '-fno-unique-section-names': '-unique-section-names=false',
  '-fno-use-init-array': '-use-ctors',
  '-fno-zero-initialized-in-bss': '-nozero-initialized-in-bss',
  '-fstack-size-section': '-stack-size-section',
  '-enable-tlsdesc': '-enable-tlsdesc',
  '-mrelax-all': '-mc-relax-all',
};

/** Clang takes these from the options of the language, which IR as its input does not have. */
const LANGUAGE_SWITCHES: Readonly<Record<string, string>> = {
  '-menable-no-infs': '-enable-no-infs-fp-math',
  '-menable-no-nans': '-enable-no-nans-fp-math',
  '-menable-unsafe-fp-math': '-enable-unsafe-fp-math',
  '-funsafe-math-optimizations': '-enable-unsafe-fp-math',
};

/** Those whose value is passed on. */
const VALUES: Readonly<Record<string, string>> = {
  '-falign-loops': '-align-loops',
  '-mtls-size': '-tls-size',
  '-meabi': '-meabi',
};

const DERIVED = ['-fp-contract', '-thread-model', '-float-abi', '-relax-elf-relocations', '-x86-relax-relocations'];

const NAMES = new Set(
  [...[SWITCHES, LANGUAGE_SWITCHES, VALUES].flatMap(Object.values<string>), ...DERIVED].map(
    (option) => option.split('=')[0],
  ),
);

/** None of them names a file or prints. */
export function isMachineOption(option: string): boolean {
  return NAMES.has(option.replace(/=\w+$/, ''));
}

/** Whether the linker may turn a load from the GOT into an address. Both spellings and the default have changed. */
function relaxation(invocation: Invocation, release: number): string {
  const relaxes = release < 16 ? invocation.has('--mrelax-relocations') : !invocation.has('-mrelax-relocations=no');
  return `${release < 19 ? '-relax-elf-relocations' : '-x86-relax-relocations'}=${relaxes}`;
}

export function machineOptionsOf(invocation: Invocation, release: number): string[] {
  const isSource = invocation.language !== 'ir';
  const switches = Object.entries(isSource ? { ...SWITCHES, ...LANGUAGE_SWITCHES } : SWITCHES);
  const options = new Set(switches.filter(([name]) => invocation.has(name)).map(([, option]) => option));
  for (const [name, option] of Object.entries(VALUES)) {
    const value = invocation.value(name);
    if (value !== undefined) options.add(`${option}=${value}`);
  }
  if (isSource && invocation.value('-ffp-contract') === 'fast') options.add('-fp-contract=fast');
  if (isSource && invocation.value('-mthread-model') === 'single') options.add('-thread-model=single');
  const floatAbi = invocation.value('-mfloat-abi');
  if (floatAbi) options.add(`-float-abi=${floatAbi === 'hard' ? 'hard' : 'soft'}`);
  return [...options, relaxation(invocation, release)];
}
