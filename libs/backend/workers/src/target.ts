/** What a worker's libLLVM can be told about a compile, and what it cannot. */
import type { Target } from './job';
import { machineOptionsOf } from './machine-options';
import { addressSanitizerOf } from './sanitizers';
import type { Invocation, Toolchain } from '@defuse/driver';

export const SUPPORTED_LLVM = { oldest: 14, newest: 22 } as const;

/** LLVM's name for the back end, for the processors whose objects the merge knows. */
export function backEndOf(triple: string): 'X86' | 'AArch64' | 'ARM' | undefined {
  if (triple.startsWith('x86_64-') && !triple.endsWith('x32')) return 'X86';
  if (triple.startsWith('aarch64-') && !triple.endsWith('ilp32')) return 'AArch64';
  return /^(?:arm|thumb)(?:v[\w.]+)?-/.test(triple) ? 'ARM' : undefined;
}

export function isElf(triple: string): boolean {
  return !/-(?:apple|darwin|macos|ios|windows|mingw|cygwin|uefi|aix|zos|macho|coff)|^(?:wasm|spir|nvptx|dxil)/.test(
    triple,
  );
}

/** Why the target machine that a worker makes would not be the one that clang makes, if it would not. */
export function targetObstacle(invocation: Invocation): string | undefined {
  const triple = invocation.value('-triple') ?? '';
  if (!backEndOf(triple)) return `the target ${triple} is not supported`;
  // These turn on emulated thread-local storage or another exception model by default.
  if (/android|openbsd|ohos|netbsd|-scei-/.test(triple)) return `the target ${triple} is not supported`;
  const abi = invocation.value('-target-abi');
  if (abi !== undefined && abi !== 'aapcs' && abi !== 'aapcs-linux') return `the ABI ${abi} is not supported`;
  return undefined;
}

export function targetOf(invocation: Invocation, toolchain: Toolchain): Target {
  const { level } = invocation;
  const given = invocation.values('-mllvm');
  // A pipeline given as text gets the inliner's settings for -O2.
  const inliner = level === '3' ? ['-inlinedefault-threshold=250', '-locally-hot-callsite-threshold=525'] : [];
  const isGiven = (option: string): boolean => given.some((other) => other.includes(option.split('=')[0]));
  const sanitizer = addressSanitizerOf(invocation, toolchain.major);
  return {
    toolchain: toolchain.identity,
    llvmOptions: [
      ...given,
      ...inliner.filter((option) => !isGiven(option)),
      ...machineOptionsOf(invocation, toolchain.major),
      ...(sanitizer ? [...sanitizer.options, ...sanitizer.functionOptions] : []),
    ],
    triple: invocation.value('-triple') ?? '',
    cpu: invocation.value('-target-cpu') ?? '',
    features: invocation.values('-target-feature').join(),
    codeGenLevel: level === '0' ? 0 : level === '1' ? 1 : level === '3' ? 3 : 2,
    relocation: invocation.value('-mrelocation-model') ?? 'pic',
    codeModel: invocation.value('-mcmodel') ?? 'default',
  };
}
