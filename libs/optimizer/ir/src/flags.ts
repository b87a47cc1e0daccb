/** The bits of `Instruction.flags` and `ConstantExpression.flags`, in the order in which the IR spells them. */
export const Flag = {
  inbounds: 1 << 0,
  nusw: 1 << 1,
  nuw: 1 << 2,
  nsw: 1 << 3,
  exact: 1 << 4,
  disjoint: 1 << 5,
  nneg: 1 << 6,
  samesign: 1 << 7,
  reassoc: 1 << 8,
  nnan: 1 << 9,
  ninf: 1 << 10,
  nsz: 1 << 11,
  arcp: 1 << 12,
  contract: 1 << 13,
  afn: 1 << 14,
} as const;

/** All that `fast` stands for. */
export const fastMathFlags = Flag.reassoc | Flag.nnan | Flag.ninf | Flag.nsz | Flag.arcp | Flag.contract | Flag.afn;

/** The flags that make a result poison when their promise is broken. */
export const poisonFlags = (Flag.reassoc - 1) | Flag.nnan | Flag.ninf;

const spellings = new Map<number, string>();

/** Each flag with a space before it. */
export function spellFlags(flags: number): string {
  if (flags === 0) return '';
  let spelling = spellings.get(flags);
  if (spelling === undefined) {
    const fast = (flags & fastMathFlags) === fastMathFlags;
    const listed = Object.entries(Flag).filter(([, bit]) => flags & bit && !(fast && bit & fastMathFlags));
    spelling = listed.map(([name]) => ` ${name}`).join('') + (fast ? ' fast' : '');
    spellings.set(flags, spelling);
  }
  return spelling;
}
