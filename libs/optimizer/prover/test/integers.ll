; a fold that is wrong for one 64-bit value
; => counter-example: %x = i64 1311768467463790320
define i1 @before(i64 %x) {
  %m = mul i64 %x, 3
  %r = icmp eq i64 %m, 3935305402391370960
  ret i1 %r
}
define i1 @after(i64 %x) {
  ret i1 false
}

; a sum in bits
; => proved
define i32 @before(i32 noundef %x, i32 noundef %y) {
  %r = add i32 %x, %y
  ret i32 %r
}
define i32 @after(i32 noundef %x, i32 noundef %y) {
  %a = and i32 %x, %y
  %o = or i32 %x, %y
  %r = add i32 %a, %o
  ret i32 %r
}

; a flag may be dropped
; => proved
define i8 @before(i8 %x) {
  %r = add nsw i8 %x, 1
  ret i8 %r
}
define i8 @after(i8 %x) {
  %r = add i8 1, %x
  ret i8 %r
}

; a flag may not be added
; => counter-example: %x = i8 127
define i8 @before(i8 %x) {
  %r = add i8 %x, 1
  ret i8 %r
}
define i8 @after(i8 %x) {
  %r = add nsw i8 %x, 1
  ret i8 %r
}

; nsw decides a comparison
; => proved
define i1 @before(i32 %x) {
  %a = add nsw i32 %x, 1
  %r = icmp sgt i32 %a, %x
  ret i1 %r
}
define i1 @after(i32 %x) {
  ret i1 true
}

; a signed division is no shift
; => counter-example
define i32 @before(i32 %x) {
  %r = sdiv i32 %x, 4
  ret i32 %r
}
define i32 @after(i32 %x) {
  %r = ashr i32 %x, 2
  ret i32 %r
}

; an exact one is
; => proved
define i32 @before(i32 %x) {
  %r = sdiv exact i32 %x, 4
  ret i32 %r
}
define i32 @after(i32 %x) {
  %r = ashr i32 %x, 2
  ret i32 %r
}

; a division is not hoisted
; => counter-example: undefined behaviour
define i8 @before(i8 %x, i8 %y) {
  %z = icmp eq i8 %y, 0
  br i1 %z, label %no, label %yes
no:
  ret i8 0
yes:
  %r = udiv i8 %x, %y
  ret i8 %r
}
define i8 @after(i8 %x, i8 %y) {
  %r = udiv i8 %x, %y
  %z = icmp eq i8 %y, 0
  %s = select i1 %z, i8 0, i8 %r
  ret i8 %s
}

; a select stops poison, and `and` does not
; => counter-example: poison
define i1 @before(i1 %a, i1 %b) {
  %r = select i1 %a, i1 %b, i1 false
  ret i1 %r
}
define i1 @after(i1 %a, i1 %b) {
  %r = and i1 %a, %b
  ret i1 %r
}

; a branch becomes a select
; => proved
define i32 @before(i1 %c, i32 %x, i32 %y) {
  br i1 %c, label %a, label %b
a:
  br label %b
b:
  %r = phi i32 [ %x, %a ], [ %y, %0 ]
  ret i32 %r
}
define i32 @after(i1 %c, i32 %x, i32 %y) {
  %r = select i1 %c, i32 %x, i32 %y
  ret i32 %r
}

; a select does not become a branch
; => counter-example: undefined behaviour
define i32 @before(i1 %c, i32 %x, i32 %y) {
  %r = select i1 %c, i32 %x, i32 %y
  ret i32 %r
}
define i32 @after(i1 %c, i32 %x, i32 %y) {
  br i1 %c, label %a, label %b
a:
  ret i32 %x
b:
  ret i32 %y
}

; a switch becomes a comparison
; => proved
define i1 @before(i8 %x) {
  switch i8 %x, label %no [ i8 4, label %yes i8 5, label %yes ]
yes:
  ret i1 true
no:
  ret i1 false
}
define i1 @after(i8 %x) {
  %a = and i8 %x, -2
  %r = icmp eq i8 %a, 4
  ret i1 %r
}

; an assumption is used
; => proved
declare void @llvm.assume(i1)
define i32 @before(i32 %x) {
  %c = icmp ult i32 %x, 8
  call void @llvm.assume(i1 %c)
  %r = and i32 %x, 7
  ret i32 %r
}
define i32 @after(i32 %x) {
  ret i32 %x
}

; a rotation
; => proved
declare i32 @llvm.fshl.i32(i32, i32, i32)
define i32 @before(i32 %x) {
  %l = shl i32 %x, 5
  %h = lshr i32 %x, 27
  %r = or i32 %l, %h
  ret i32 %r
}
define i32 @after(i32 %x) {
  %r = call i32 @llvm.fshl.i32(i32 %x, i32 %x, i32 5)
  ret i32 %r
}

; a reduction
; => proved
declare i16 @llvm.vector.reduce.add.v2i16(<2 x i16>)
define i16 @before(<2 x i16> %v) {
  %a = extractelement <2 x i16> %v, i32 0
  %b = extractelement <2 x i16> %v, i32 1
  %r = add i16 %b, %a
  ret i16 %r
}
define i16 @after(<2 x i16> %v) {
  %r = call i16 @llvm.vector.reduce.add.v2i16(<2 x i16> %v)
  ret i16 %r
}

; lane 0 is the high half on a big-endian target
; => counter-example
target datalayout = "E"
define i16 @before(i32 %x) {
  %v = bitcast i32 %x to <2 x i16>
  %r = extractelement <2 x i16> %v, i32 0
  ret i16 %r
}
define i16 @after(i32 %x) {
  %r = trunc i32 %x to i16
  ret i16 %r
}
