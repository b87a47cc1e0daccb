; an undef lane does not become poison
; => counter-example: element 1
define <2 x i32> @before(i32 %s) {
  %r = insertelement <2 x i32> undef, i32 %s, i32 0
  ret <2 x i32> %r
}
define <2 x i32> @after(i32 %s) {
  %r = insertelement <2 x i32> poison, i32 %s, i32 0
  ret <2 x i32> %r
}

; a poison lane may become undef
; => proved
define <2 x i32> @before(i32 %s) {
  %r = insertelement <2 x i32> poison, i32 %s, i32 0
  ret <2 x i32> %r
}
define <2 x i32> @after(i32 %s) {
  %r = insertelement <2 x i32> undef, i32 %s, i32 0
  ret <2 x i32> %r
}

; two uses of undef may become one
; => proved
define i32 @before(i32 %x) {
  %r = add i32 %x, %x
  ret i32 %r
}
define i32 @after(i32 %x) {
  %r = mul i32 %x, 2
  ret i32 %r
}

; one use may not become two
; => counter-example: undef
define i32 @before(i32 %x) {
  %r = mul i32 %x, 2
  ret i32 %r
}
define i32 @after(i32 %x) {
  %r = add i32 %x, %x
  ret i32 %r
}

; unless the argument is noundef
; => proved
define i32 @before(i32 noundef %x) {
  %r = mul i32 %x, 2
  ret i32 %r
}
define i32 @after(i32 noundef %x) {
  %r = add i32 %x, %x
  ret i32 %r
}

; or frozen
; => proved
define i32 @before(i32 %x) {
  %r = mul i32 %x, 2
  ret i32 %r
}
define i32 @after(i32 %x) {
  %f = freeze i32 %x
  %r = add i32 %f, %f
  ret i32 %r
}

; a divisor that is partly undef is still used once
; => counter-example
define i8 @before(i8 %x) {
  %q = udiv i8 1, %x
  %r = mul i8 %x, 2
  ret i8 %r
}
define i8 @after(i8 %x) {
  %r = add i8 %x, %x
  ret i8 %r
}

; the original finds the undef that gives the result
; => proved
define i32 @before(i32 %x) {
  %r = add i32 %x, undef
  ret i32 %r
}
define i32 @after(i32 %x) {
  ret i32 42
}

; a sum with undef is undef
; => proved
define i32 @before(i32 %x) {
  %r = xor i32 %x, undef
  ret i32 %r
}
define i32 @after(i32 %x) {
  ret i32 undef
}

; an even undef is not undef
; => counter-example
define i32 @before() {
  %r = shl i32 undef, 1
  ret i32 %r
}
define i32 @after() {
  ret i32 undef
}

; a value that depends on undef differs from itself
; => counter-example
define i8 @before() {
  ret i8 0
}
define i8 @after() {
  %u = and i2 undef, 1
  %d = sub i2 %u, %u
  %r = zext i2 %d to i8
  ret i8 %r
}

; a frozen one does not
; => proved
define i8 @before() {
  ret i8 0
}
define i8 @after() {
  %u = freeze i8 undef
  %r = sub i8 %u, %u
  ret i8 %r
}

; freeze is not dropped
; => counter-example
define i8 @before(i8 %x) {
  %r = freeze i8 %x
  ret i8 %r
}
define i8 @after(i8 %x) {
  ret i8 %x
}

; not even of undef alone
; => counter-example
define i8 @before() {
  %r = freeze i8 undef
  ret i8 %r
}
define i8 @after() {
  ret i8 undef
}

; a frozen undef may be any constant
; => proved
define i8 @before() {
  %r = freeze i8 undef
  ret i8 %r
}
define i8 @after() {
  ret i8 77
}

; but the same in each lane
; => unknown: confirms no difference
define <2 x i1> @before() {
  %f = freeze i1 poison
  %a = insertelement <2 x i1> poison, i1 %f, i32 0
  %r = insertelement <2 x i1> %a, i1 %f, i32 1
  ret <2 x i1> %r
}
define <2 x i1> @after() {
  ret <2 x i1> <i1 true, i1 false>
}

; two freezes may become one
; => proved
define i8 @before(i8 %x) {
  %a = freeze i8 %x
  %b = freeze i8 %x
  %r = sub i8 %a, %b
  ret i8 %r
}
define i8 @after(i8 %x) {
  ret i8 0
}

; one may not become two
; => counter-example
define i1 @before(i1 %x) {
  %a = freeze i1 %x
  %b = and i1 %a, false
  ret i1 %b
}
define i1 @after(i1 %x) {
  %a = freeze i1 %x
  %b = freeze i1 %x
  %r = xor i1 %a, %b
  ret i1 %r
}

; freeze moves to an operand
; => proved
define i32 @before(i32 %x) {
  %a = add i32 %x, 1
  %r = freeze i32 %a
  ret i32 %r
}
define i32 @after(i32 %x) {
  %f = freeze i32 %x
  %r = add i32 %f, 1
  ret i32 %r
}

; an undef arm does not make the other certain
; => counter-example: poison
define i8 @before(i1 %c, i8 %x) {
  %r = select i1 %c, i8 %x, i8 undef
  ret i8 %r
}
define i8 @after(i1 %c, i8 %x) {
  ret i8 %x
}

; a branch on undef is undefined
; => proved
define i8 @before() {
  br i1 undef, label %a, label %b
a:
  ret i8 1
b:
  ret i8 2
}
define i8 @after() {
  unreachable
}

; a branch shows that its condition is no undef
; => proved
define i8 @before(i8 %x) {
  %c = icmp eq i8 %x, 5
  br i1 %c, label %a, label %b
a:
  ret i8 5
b:
  ret i8 0
}
define i8 @after(i8 %x) {
  %c = icmp eq i8 %x, 5
  %r = select i1 %c, i8 %x, i8 0
  ret i8 %r
}
