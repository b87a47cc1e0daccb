/**
 * Which pragmas a preamble may hold. A precompiled header keeps the effect that they had on its own declarations, but
 * only some of the state that they leave. So each must be known to leave none, or to have been ended.
 */
import { partsOfDirective } from '@defuse/c-source';
import { isDirective, walk, type Statement } from './statements';

/** They speak of one statement, one declaration or one file's text. */
const LOCAL =
  /^(?:unused|message|(?:GCC )?(?:no)?unroll(?:_and_jam)?|GCC warning|clang (?:loop|assume_nonnull|unsafe_buffer_usage))\b/;
/** They are for other compilers, or for options that rule a preamble out. */
const IGNORED =
  /^(?:$|(?:omp|acc|warning|(?:end)?region|interface|implementation|ivdep|(?:nv|diag)_\w+|GCC (?:ivdep|novector|target|optimize|(?:push|pop|reset)_options))\b)/;
/** Severities are kept, for each place and for what follows. The stack of earlier ones is not. */
const SEVERITY = /^(?:GCC|clang) diagnostic (?:ignored|warning|error|fatal) /;
const FLOATING_POINT = /^(?:STDC (?:FP_CONTRACT|FENV_ACCESS|FENV_ROUND|CX_LIMITED_RANGE)|clang fp|float_control)\b/;

/** State that one form of a pragma begins and another ends. Where it `nests`, each beginning needs an end of its own. */
const REGIONS = [
  { name: 'diagnostic', begins: /^(?:GCC|clang) diagnostic push/, ends: /^(?:GCC|clang) diagnostic pop/, nests: true },
  { name: 'GCC visibility', begins: /^GCC visibility push/, ends: /^GCC visibility pop/, nests: true },
  {
    name: 'clang attribute',
    begins: /^clang attribute (?:\w+ \. )?push/,
    ends: /^clang attribute (?:\w+ \. )?pop/,
    nests: true,
  },
  { name: 'pack', begins: /^pack \( push(?: , \w+)? \)/, ends: /^pack \( pop \)/, nests: true },
  {
    name: 'float_control',
    begins: /^float_control \((?: .*,)? push \)/,
    ends: /^float_control \( pop \)/,
    nests: true,
  },
  { name: 'pack(n)', begins: /^pack \( \d+ \)/, ends: /^pack \( \)/, within: 'pack' },
  { name: 'clang optimize', begins: /^clang optimize off/, ends: /^clang optimize on/ },
  { name: 'ms_struct', begins: /^ms_struct on/, ends: /^ms_struct (?:off|reset)/ },
];

export interface Pragmas {
  /** The severity of some warning stays set for what follows. */
  readonly leavesSeverity: boolean;
}

function* pragmasIn(statements: readonly Statement[]): Generator<[pragma: string, isInBody: boolean]> {
  for (const [{ head, body }] of walk(statements)) {
    for (const tokens of [head, body]) {
      for (const token of tokens) {
        if (isDirective(token) && token.startsWith('#pragma'))
          yield [partsOfDirective(token).slice(1).join(' '), tokens === body];
      }
    }
  }
}

/** `statements` are of the preprocessor's output, where `_Pragma` has become `#pragma`. A string is a refusal. */
export function readPragmas(statements: readonly Statement[]): Pragmas | string {
  const depths = new Map<string | undefined, number>();
  const isOpen = (name: string | undefined): boolean => (depths.get(name) ?? 0) > 0;
  let leavesSeverity = false;
  for (const [pragma, isInBody] of pragmasIn(statements)) {
    const region = REGIONS.find(({ begins, ends }) => begins.test(pragma) || ends.test(pragma));
    // Floating-point modes go back at the end of a block, and all but the method of evaluation with their stack.
    const isUndone = isInBody || (isOpen('float_control') && !pragma.includes('eval_method'));
    if (region) {
      const { name, begins, nests, within } = region;
      const depth = nests ? (depths.get(name) ?? 0) : 0;
      if (!isOpen(within)) depths.set(name, Math.max(0, depth + (begins.test(pragma) ? 1 : -1)));
    } else if (SEVERITY.test(pragma)) {
      leavesSeverity ||= !isOpen('diagnostic');
    } else if (!LOCAL.test(pragma) && !IGNORED.test(pragma) && !(FLOATING_POINT.test(pragma) && isUndone)) {
      return `a preamble would lose #pragma ${/^(?:(?:GCC|clang|STDC) )?\S+/.exec(pragma)?.[0]}`;
    }
  }
  const open = REGIONS.find(({ name }) => isOpen(name));
  return open ? `the leading includes leave #pragma ${open.name} open` : { leavesSeverity };
}
