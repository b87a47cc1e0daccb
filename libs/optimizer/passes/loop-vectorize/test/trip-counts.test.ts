/** The loop analyses against brute force, on 8-bit counters, which wrap soon. */
import { countTrips, type Expression, LoopEvolution, loops } from '@defuse/analysis';
import { AnalysisCache, parseModule } from '@defuse/ir';
import { Random } from '@defuse/testing';

const signed = (value: number): number => (value << 24) >> 24;
const holds: Record<string, (left: number, right: number) => boolean> = {
  ne: (left, right) => left !== right,
  eq: (left, right) => left === right,
  ult: (left, right) => left < right,
  ule: (left, right) => left <= right,
  ugt: (left, right) => left > right,
  uge: (left, right) => left >= right,
};

function compare(predicate: string, left: number, right: number): boolean {
  return predicate[0] === 's'
    ? holds[`u${predicate.slice(1)}`](signed(left), signed(right))
    : holds[predicate](left, right);
}

function evaluate({ offset, terms }: Expression, values: Record<string, number>): number {
  let sum = Number(offset);
  for (const { atom, factor } of terms) {
    if (atom.kind === 'value') {
      sum += Number(factor) * values[atom.value.name];
      continue;
    }
    const [first, second] = atom.operands.map((operand) => evaluate(operand, values));
    const extreme = (): number =>
      compare(`${atom.kind[0]}lt`, first, second) === atom.kind.endsWith('min') ? first : second;
    sum += Number(factor) * (atom.kind === 'udiv' ? Math.floor(first / second) : extreme());
  }
  return sum & 255;
}

test.each(['ne', 'ult', 'ule', 'ugt', 'uge', 'slt', 'sle', 'sgt', 'sge'])(
  'a count under %s is right wherever its requirements hold',
  (predicate) => {
    const random = new Random(1);
    const sample = (): number =>
      (random.chance(0.5) ? random.pick([0, 128, 256]) + random.between(-4, 4) : random.between(0, 255)) & 255;
    let compared = 0;
    for (const step of [1, 2, 3, 7].map((stride) => (predicate[1] === 'g' ? -stride : stride))) {
      for (const isGuarded of [false, true]) {
        const fn = parseModule(`define void @f(i8 %start, i8 %bound, i1 %anyway) {
entry:
  %enters = icmp ${predicate} i8 %start, %bound
  br i1 ${isGuarded ? '%enters' : '%anyway'}, label %loop, label %exit
loop:
  %i = phi i8 [ %start, %entry ], [ %next, %loop ]
  %next = add i8 %i, ${step}
  %more = icmp ${predicate} i8 %next, %bound
  br i1 %more, label %loop, label %exit
exit:
  ret void
}`).getFunction('f')!;
        const analyses = new AnalysisCache(fn);
        const count = countTrips(new LoopEvolution(analyses.get(loops)[0], analyses));
        if (typeof count === 'string') throw new Error(count);
        for (let trial = 0; trial < 300; trial++) {
          const values = { start: sample(), bound: sample() };
          const isMet = count.requirements.every((one) =>
            compare(one.predicate, evaluate(one.left, values), evaluate(one.right, values)),
          );
          if (!isMet || (isGuarded && !compare(predicate, values.start, values.bound))) continue;
          let backedges = 0;
          while (backedges < 300 && compare(predicate, (values.start + (backedges + 1) * step) & 255, values.bound))
            backedges++;
          if (evaluate(count.backedges, values) !== backedges)
            throw new Error(JSON.stringify({ ...values, step, isGuarded, backedges }));
          compared++;
        }
      }
    }
    expect(compared).toBeGreaterThan(1000);
  },
);
