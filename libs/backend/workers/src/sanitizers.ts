/** Which sanitizers can be split, and how a worker is told to add AddressSanitizer's checks. */
import type { Invocation } from '@defuse/driver';

/** The front end writes these checks itself. They are those of `undefined`, `integer` and `nullability`. */
const IN_THE_IR = new Set(
  `alignment array-bounds bool builtin enum float-cast-overflow float-divide-by-zero function
  implicit-bitfield-conversion implicit-integer-sign-change implicit-signed-integer-truncation
  implicit-unsigned-integer-truncation integer-divide-by-zero nonnull-attribute null nullability-arg nullability-assign
  nullability-return object-size pointer-overflow return returns-nonnull-attribute shift-base shift-exponent
  signed-integer-overflow unreachable unsigned-integer-overflow unsigned-shift-base vla-bound vptr`.split(/\s+/),
);
/** How the pass registers globals differs from release to release. */
const ADDRESS_RELEASES = [14, 19, 22];

export function sanitizerObstacle(invocation: Invocation, major: number): string | undefined {
  const { sanitizers } = invocation;
  if (sanitizers.length === 0) return undefined;
  const other = sanitizers.find((name) => name !== 'address' && !IN_THE_IR.has(name));
  if (other) return `sanitizers such as ${other} work on the whole module`;
  if (!/^x86_64-.*linux/.test(invocation.value('-triple') ?? '')) return 'sanitizers are split only for x86-64 Linux';
  if (invocation.language === 'ir') return 'sanitizers are split only for C and C++';
  if (!sanitizers.includes('address')) return undefined;
  if (!ADDRESS_RELEASES.includes(major)) return 'AddressSanitizer is split only with clang 14, 19 and 22';
  const hasDefaults =
    invocation.has('-fsanitize-address-use-after-scope') &&
    invocation.has('-fsanitize-address-globals-dead-stripping') === major > 14 &&
    !invocation.options.some(({ name }) => name.endsWith('-use-odr-indicator')) &&
    !invocation.values('-mllvm').some((option) => option.includes('asan'));
  return hasDefaults ? undefined : 'AddressSanitizer is split only with its default settings';
}

export interface AddressSanitizer {
  readonly pass: string;
  /** LLVM's options for all units, and for those of functions, which leave the variables to the data's. */
  readonly options: readonly string[];
  readonly functionOptions: readonly string[];
}

export function addressSanitizerOf(invocation: Invocation, major: number): AddressSanitizer | undefined {
  if (!invocation.sanitizers.includes('address')) return undefined;
  const recovers = invocation.values('-fsanitize-recover').some((list) => list.split(',').includes('address'));
  return {
    pass: major > 14 ? 'asan' : 'require<asan-globals-md>,asan-module',
    options: [
      '-asan-use-after-scope',
      ...(major > 14 ? [] : ['-asan-globals-live-support=0']),
      ...(recovers ? ['-asan-recover'] : []),
    ],
    functionOptions: ['-asan-globals=0'],
  };
}
