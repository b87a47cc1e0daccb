import type { Random } from '@defuse/testing';

/** A loop whose body is written several times over, as an unroller leaves it. Now and then one copy differs slightly. */
export function generateUnrolledLoop(name: string, random: Random): string {
  const factor = random.pick([2, 2, 3, 4, 4, 8]);
  const type = random.pick(['i8', 'i32', 'i64']);
  const direction = random.pick([1, 1, 1, -1]);
  const [source, sourceOffset] = [random.pick(['%a', '%b', '%b']), random.pick([0, 0, 1, -1, -9])];
  const [operation, accumulation] = [random.pick(['add', 'sub', 'xor']), random.pick(['add', 'xor', 'mul'])];
  const other = random.pick(['previous', 'index', 'constant']);
  const [stores, odd] = [random.chance(0.8), random.chance(0.3) ? random.between(0, factor - 1) : -1];
  const flaw = random.pick(['offset', 'operation', 'operand', 'order', 'condition', 'side']);
  const condition = random.pick([undefined, undefined, 'data', 'index', 'invariant']);
  const body: string[] = [];
  let [previous, total, block] = ['%previous', '%total', 'loop'];
  for (let copy = 0; copy < factor; copy++) {
    const has = (kind: string): boolean => copy === odd && flaw === kind;
    const operands = [
      `%loaded${copy}`,
      has('operand') ? '9' : other === 'previous' ? previous : other === 'index' ? `%narrow${copy}` : '7',
    ];
    const tested = condition === 'data' ? `%loaded${copy}` : condition === 'index' ? `%narrow${copy}` : '%narrow.x';
    const sides = [`label %then${copy}`, `label %join${copy}`];
    const opening = [
      `%test${copy} = icmp sgt ${type} ${tested}, ${has('condition') ? 40 : 2}`,
      `br i1 %test${copy}, ${(has('side') ? sides.reverse() : sides).join(', ')}`,
      `then${copy}:`,
    ];
    const closing = [
      `br label %join${copy}`,
      `join${copy}:`,
      `%joined${copy} = phi ${type} [ %total${copy}, %then${copy} ], [ ${total}, %${block} ]`,
    ];
    body.push(
      `%i${copy} = add i64 %i, ${copy * direction}`,
      `%narrow${copy} = ${type === 'i64' ? 'bitcast' : 'trunc'} i64 %i${copy} to ${type}`,
      `%j${copy} = add i64 %i${copy}, ${sourceOffset + (has('offset') ? 1 : 0)}`,
      `%from${copy} = getelementptr ${type}, ptr ${source}, i64 %j${copy}`,
      `%loaded${copy} = load ${type}, ptr %from${copy}, align 1`,
      `%value${copy} = ${has('operation') ? 'or' : operation} ${type} ${(has('order') ? operands.reverse() : operands).join(', ')}`,
      ...(condition ? opening : []),
      `%total${copy} = ${accumulation} ${type} ${total}, %value${copy}`,
      `%to${copy} = getelementptr ${type}, ptr %a, i64 %i${copy}`,
      ...(stores ? [`store ${type} %value${copy}, ptr %to${copy}, align 1`] : []),
      ...(condition ? closing : []),
    );
    [previous, total] = [`%loaded${copy}`, condition ? `%joined${copy}` : `%total${copy}`];
    if (condition) block = `join${copy}`;
  }
  const leaving = random.pick([
    previous,
    total,
    `%narrow${factor - 1}`,
    '%narrow0',
    `%value${random.between(0, factor - 1)}`,
  ]);
  return `define i64 @${name}(ptr %a, ptr %b, ptr %c, i64 %n, i64 %x) {
entry:
  %trips = udiv i64 %n, ${factor}
  %bound = mul i64 %trips, ${factor * direction}
  %narrow.x = ${type === 'i64' ? 'bitcast' : 'trunc'} i64 %x to ${type}
  %empty = icmp eq i64 %trips, 0
  br i1 %empty, label %skip, label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %${block} ]
  %left = phi i64 [ %trips, %entry ], [ %left.next, %${block} ]
  %total = phi ${type} [ 1, %entry ], [ ${total}, %${block} ]
  ${other === 'previous' ? `%previous = phi ${type} [ 3, %entry ], [ ${previous}, %${block} ]` : ''}
  ${body.join('\n  ')}
  %next = add i64 %i, ${factor * direction}
  %left.next = add i64 %left, -1
  %done = ${random.pick(['icmp eq i64 %next, %bound', 'icmp eq i64 %left.next, 0'])}
  br i1 %done, label %exit, label %loop
exit:
  %scaled = mul ${type} ${total}, 33
  %mixed = add ${type} %scaled, ${leaving}
  %result = ${type === 'i64' ? 'bitcast' : 'zext'} ${type} %mixed to i64
  ret i64 %result
skip:
  ret i64 -1
}
`;
}
