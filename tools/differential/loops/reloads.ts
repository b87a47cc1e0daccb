/** Random loops `if (f(b[i]) < f(b[best])) best = i`, and near misses of them. */
import type { Random } from '@defuse/testing';

export function generateReloadingLoop(name: string, random: Random): string {
  const [element, index] = [random.pick(['i8', 'i16', 'i32']), random.pick(['i8', 'i32', 'i32'])];
  const nearly = <T>(usual: T, ...others: T[]): T => (random.chance(0.9) ? usual : random.pick(others));
  const [offset, mask] = [random.pick([0, 0, 2]), random.pick([7, 63, -1])];
  const keyAt = (side: string, position: string): string => `
  %${side}.index = add i64 ${position}, ${nearly(offset, 1)}
  %${side}.at = getelementptr ${element}, ptr ${nearly('%b', '%c')}, i64 %${side}.index
  %${side}.loaded = load ${element}, ptr %${side}.at, align 1
  %${side} = ${nearly('and', 'or')} ${element} %${side}.loaded, ${nearly(mask, 15)}`;
  const choices = random.pick([`${index} %narrow, ${index} %best`, `${index} %best, ${index} %narrow`]);
  return `define i64 @${name}(ptr %a, ptr %b, ptr %c, i64 %n, i64 %x) {
entry:
  %count = and i64 %n, ${random.pick([127, 1023])}
  %first = trunc i64 %x to ${index}
  %empty = icmp eq i64 %count, 0
  br i1 %empty, label %skip, label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %best = phi ${index} [ ${random.pick(['0', '%first'])}, %entry ], [ %best.next, %loop ]
  %next = add nuw nsw i64 %i, 1
  %wide = ${random.pick(['sext', 'zext'])} ${index} %best to i64${keyAt('new', '%i')}${keyAt('old', '%wide')}
  %test = icmp ${random.pick(['slt', 'sle', 'ugt', 'uge', 'eq'])} ${element} ${random.pick(['%new, %old', '%old, %new'])}
  %narrow = trunc i64 ${nearly('%i', '%next')} to ${index}
  %best.next = select i1 %test, ${choices}
  ${nearly('', `store ${element} 0, ptr %new.at, align 1`)}
  %done = icmp eq i64 %next, %count
  br i1 %done, label %exit, label %loop
exit:
  %result = zext ${nearly(`${index} %best.next`, `${index} %best`, `${element} %old`)} to i64
  ret i64 %result
skip:
  ret i64 -1
}
`;
}
