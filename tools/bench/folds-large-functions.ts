/** Single functions of about `size` instructions, each in a shape that would show a fold or an analysis being quadratic. */
const vector = '<4 x i32>';

function chain(size: number, stepSize: number, step: (index: number) => string): string {
  const count = Math.floor(size / stepSize);
  return `define ${vector} @f(${vector} %v0, ${vector} %w, <2 x i32> %narrow, i32 %s0, ptr %p) {
entry:
${Array.from({ length: count }, (_, index) => step(index)).join('\n')}
  ret ${vector} %v${count}
}
declare void @llvm.assume(i1)`;
}

export const largeFunctions: Readonly<Record<string, (size: number) => string>> = {
  'a chain of inserts of extracts': (size) =>
    chain(
      size,
      2,
      (i) => `%e${i} = extractelement ${i % 5 === 0 ? '<2 x i32> %narrow' : `${vector} %w`}, i32 ${i % 2}
      %v${i + 1} = insertelement ${vector} %v${i}, i32 %e${i}, i32 ${i % 3}`,
    ),
  'shuffles between additions': (size) =>
    chain(
      size,
      2,
      (i) => `%t${i} = shufflevector ${vector} %v${i}, ${vector} poison, ${vector} <i32 1, i32 2, i32 3, i32 0>
      %v${i + 1} = add ${vector} %t${i}, <i32 1, i32 2, i32 3, i32 ${i}>`,
    ),
  'lane arithmetic': (size) =>
    chain(
      size,
      4,
      (i) => `%a${i} = extractelement ${vector} %v${i}, i32 ${i % 4}
      %b${i} = extractelement ${vector} %w, i32 ${i % 3}
      %c${i} = xor i32 %a${i}, %b${i}
      %v${i + 1} = insertelement ${vector} %v${i}, i32 %c${i}, i32 ${(i + 1) % 4}`,
    ),
  'loads, stores and assumptions': (size) =>
    chain(
      size,
      6,
      (i) => `%c${i} = icmp ult i32 %s0, 4
      call void @llvm.assume(i1 %c${i})
      %l${i} = load ${vector}, ptr %p
      %i${i} = insertelement ${vector} %l${i}, i32 ${i}, i32 %s0
      store ${vector} %i${i}, ptr %p
      %v${i + 1} = add ${vector} %v${i}, <i32 3, i32 3, i32 3, i32 3>`,
    ),
  'switches that decide each other': (size) =>
    chain(
      size,
      5,
      (i) => `switch i32 ${i === 0 ? '1' : `%s${i}`}, label %no${i} [ i32 1, label %yes${i} ]
      yes${i}: br label %join${i}
      no${i}: br label %join${i}
      join${i}: %s${i + 1} = phi i32 [ 1, %yes${i} ], [ %s0, %no${i} ]
      %v${i + 1} = phi ${vector} [ %v${i}, %yes${i} ], [ %w, %no${i} ]`,
    ),
};
