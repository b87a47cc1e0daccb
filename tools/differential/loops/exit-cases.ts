/** Every way in which a value can leave a loop, as functions `i64 (ptr a, ptr b, ptr c, i64 n, i64 x)`. */

interface Parts {
  readonly phis?: string;
  readonly body?: string;
  /** Defines `%result`. */
  readonly exit: string;
  /** Defines `%done`. */
  readonly test?: string;
}

const signature = 'define i64 @f(ptr %a, ptr %b, ptr %c, i64 %n, i64 %x)';

/** `a[i] = b[i] + 1`, so that every case also meets overlapping arrays and the end of the page. */
const copyElement = `
  %from = getelementptr inbounds i32, ptr %b, i64 %i
  %loaded = load i32, ptr %from, align 4
  %sum = add i32 %loaded, 1
  %to = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %sum, ptr %to, align 4`;

/** Neither a preheader nor loop-closed phis are given. */
function loop({ phis = '', body = '', exit, test = '%done = icmp eq i64 %i.next, %n' }: Parts): string {
  return `${signature} {
entry:
  %n8 = trunc i64 %n to i8
  %n32 = trunc i64 %n to i32
  %empty = icmp eq i64 %n, 0
  br i1 %empty, label %skip, label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  ${phis}
  ${copyElement}
  %i.next = add nuw i64 %i, 1
  ${body}
  br label %latch
latch:
  ${test}
  br i1 %done, label %exit, label %loop
exit:
  ${exit}
  ret i64 %result
skip:
  ret i64 -1
}`;
}

/** Returns both values, which have one type. */
function both(type: string, first: string, second: string): string {
  const cast = type === 'ptr' ? 'ptrtoint' : type === 'float' ? 'fptosi' : type === 'i64' ? 'bitcast' : 'zext';
  return `%origin = ${type === 'ptr' ? 'ptrtoint ptr %a' : 'zext i1 false'} to i64
  %first = ${cast} ${type} ${first} to i64
  %second = ${cast} ${type} ${second} to i64
  %low = sub i64 %first, %origin
  %gap = sub i64 %second, %origin
  %high = shl i64 %gap, 32
  %result = xor i64 %low, %high`;
}

/** `%v` and `%v.next` both leave the loop. */
function carried(type: string, start: string, next: string, test?: string): string {
  const phis = `%v = phi ${type} [ ${start}, %entry ], [ %v.next, %latch ]`;
  return loop({ phis, body: `%v.next = ${next}`, exit: both(type, '%v', '%v.next'), test });
}

function lagging(type: string, source: string): string {
  const phis = `%lag = phi ${type} [ 5, %entry ], [ ${source}, %latch ]
  %lag2 = phi ${type} [ 9, %entry ], [ %lag, %latch ]`;
  return loop({ phis, exit: both(type, '%lag', '%lag2') });
}

export const exitCases: Readonly<Record<string, string>> = {
  'the counter, before and after its step': loop({ exit: both('i64', '%i', '%i.next') }),
  'a constant count': carried('i32', '32', 'add nsw i32 %v, -2', '%done = icmp eq i32 %v.next, 0'),
  'a pointer': carried('ptr', '%a', 'getelementptr inbounds i32, ptr %v, i64 1'),
  'a falling pointer': carried('ptr', '%a', 'getelementptr i8, ptr %v, i64 -3'),
  'a narrower induction that wraps': carried('i8', '100', 'add i8 %v, 7'),
  'a step that is a parameter': carried('i64', '3', 'sub i64 %v, %x'),
  'a floating induction': carried('float', '2.0', 'fadd reassoc float %v, 3.0'),
  'an 8-bit counter, up to 256 trips': carried('i8', '0', 'add i8 %v, 1', '%done = icmp eq i8 %v.next, %n8'),
  'a falling 8-bit counter': carried('i8', '%n8', 'add i8 %v, -1', '%done = icmp eq i8 %v.next, 0'),
  'a signed 8-bit counter, up to 127': carried('i8', '0', 'add nsw i8 %v, 1', '%done = icmp sge i8 %v.next, %n8'),
  'an induction wider than the counter': loop({
    phis: '%narrow = phi i32 [ 0, %entry ], [ %narrow.next, %latch ]',
    body: '%narrow.next = add i32 %narrow, 1',
    test: '%done = icmp uge i32 %narrow.next, %n32',
    exit: both('i64', '%i', '%i.next'),
  }),
  'phis that lag the counter by one and two': lagging('i64', '%i'),
  'phis that lag a load by one and two': lagging('i32', '%loaded'),
  'a reduction, before and after its last step': carried('i32', '7', 'add i32 %v, %loaded'),
  'computed values': loop({ exit: both('i32', '%loaded', '%sum') }),
  'a value chosen by a branch': loop({
    body: `%negative = icmp slt i32 %loaded, 0
  br i1 %negative, label %then, label %join
then:
  %quotient = udiv i32 -1, %loaded
  br label %join
join:
  %chosen = phi i32 [ %quotient, %then ], [ %sum, %loop ]`,
    exit: both('i32', '%chosen', '%loaded'),
  }),
  'several exit phis of one value, in a shared exit': `${signature} {
entry:
  %empty = icmp eq i64 %n, 0
  br i1 %empty, label %exit, label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  ${copyElement}
  %i.next = add nuw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  %one = phi i64 [ 11, %entry ], [ %i, %loop ]
  %other = phi i64 [ 13, %entry ], [ %i, %loop ]
  ${both('i64', '%one', '%other')}
  ret i64 %result
}`,
  "one loop's exit values as the next loop's starts": loop({
    exit: `br label %again
again:
  %j = phi i64 [ %i, %exit ], [ %j.next, %again ]
  %left = phi i64 [ %i.next, %exit ], [ %left.next, %again ]
  %j.next = add i64 %j, 3
  %left.next = add i64 %left, -1
  %ended = icmp eq i64 %left.next, 0
  br i1 %ended, label %end, label %again
end:
  ${both('i64', '%j', '%left')}`,
  }),
  'a test at the top': `${signature} {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %body ]
  %last = phi i64 [ %x, %entry ], [ %wide, %body ]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %exit
body:
  ${copyElement}
  %wide = zext i32 %sum to i64
  %i.next = add nsw i64 %i, 1
  br label %loop
exit:
  ${both('i64', '%i', '%last')}
  ret i64 %result
}`,
};
