; an argument of a call is refined
; => proved
declare i32 @f(i32)
declare void @g(ptr)
define i32 @before(i32 %x) {
  %a = add i32 %x, %x
  %r = call i32 @f(i32 %a)
  ret i32 %r
}
define i32 @after(i32 %x) {
  %a = shl i32 %x, 1
  %r = call i32 @f(i32 %a)
  ret i32 %r
}

; a call is not dropped
; => counter-example
declare i32 @f(i32)
declare void @g(ptr)
define void @before() {
  %r = call i32 @f(i32 1)
  ret void
}
define void @after() {
  ret void
}

; calls keep their order
; => counter-example
declare i32 @f(i32)
declare void @g(ptr)
define void @before() {
  %a = call i32 @f(i32 1)
  %b = call i32 @f(i32 2)
  ret void
}
define void @after() {
  %b = call i32 @f(i32 2)
  %a = call i32 @f(i32 1)
  ret void
}

; a difference for one answer
; => counter-example: gives i32 1000003
declare i32 @f(i32)
declare void @g(ptr)
define i1 @before() {
  %a = call i32 @f(i32 1)
  %m = mul i32 %a, 7
  %r = icmp eq i32 %m, 7000021
  ret i1 %r
}
define i1 @after() {
  %a = call i32 @f(i32 1)
  ret i1 false
}

; a call may write a local that it is given
; => counter-example
declare i32 @f(i32)
declare void @g(ptr)
define i32 @before() {
  %l = alloca i32
  store i32 1, ptr %l
  call void @g(ptr %l)
  %r = load i32, ptr %l
  ret i32 %r
}
define i32 @after() {
  %l = alloca i32
  store i32 1, ptr %l
  call void @g(ptr %l)
  ret i32 1
}

; and no other
; => proved
declare i32 @f(i32)
declare void @g(ptr)
define i32 @before(ptr %p) {
  %l = alloca i32
  store i32 1, ptr %l
  call void @g(ptr %p)
  %r = load i32, ptr %l
  ret i32 %r
}
define i32 @after(ptr %p) {
  call void @g(ptr %p)
  ret i32 1
}

; a call sees the stores before it
; => counter-example
declare i32 @f(i32)
declare void @g(ptr)
define void @before(ptr %p) {
  store i8 1, ptr %p
  call void @g(ptr null)
  store i8 2, ptr %p
  ret void
}
define void @after(ptr %p) {
  call void @g(ptr null)
  store i8 2, ptr %p
  ret void
}

; a call may not return, so a division stays behind it
; => unknown
declare i32 @f(i32)
declare void @g(ptr)
define i32 @before(i32 %x) {
  call void @g(ptr null)
  %r = udiv i32 1, %x
  ret i32 %r
}
define i32 @after(i32 %x) {
  %r = udiv i32 1, %x
  call void @g(ptr null)
  ret i32 %r
}

; a call may free memory, so no load is added behind it
; => unknown
declare i32 @f(i32)
declare void @g(ptr)
define i8 @before(ptr %p) {
  %r = load i8, ptr %p
  call void @g(ptr %p)
  ret i8 %r
}
define i8 @after(ptr %p) {
  %r = load i8, ptr %p
  call void @g(ptr %p)
  %s = load i8, ptr %p
  ret i8 %r
}

; a call makes no new promise
; => unknown: nounwind
declare i32 @f(i32)
declare void @g(ptr)
define void @before() {
  call void @g(ptr null)
  ret void
}
define void @after() {
  call void @g(ptr null) nounwind
  ret void
}

; a callee is inlined
; => proved
define i32 @next(i32 %x) {
  %r = add i32 %x, 1
  ret i32 %r
}
define i32 @before(i32 %x) {
  %r = call i32 @next(i32 %x)
  ret i32 %r
}
define i32 @after(i32 %x) {
  %r = add i32 %x, 1
  ret i32 %r
}

; noundef is not added to a result
; => counter-example
define i8 @before(i8 %x) {
  ret i8 %x
}
define noundef i8 @after(i8 %x) {
  ret i8 %x
}

; nor to a parameter
; => counter-example
define i8 @before(i8 %x) {
  ret i8 0
}
define i8 @after(i8 noundef %x) {
  ret i8 0
}

; a range that holds is added
; => proved
define i8 @before(i8 %x) {
  %r = and i8 %x, 7
  ret i8 %r
}
define range(i8 0, 8) i8 @after(i8 %x) {
  %r = and i8 %x, 7
  ret i8 %r
}

; one that does not is refuted
; => counter-example
define i8 @before(i8 %x) {
  %r = and i8 %x, 7
  ret i8 %r
}
define range(i8 0, 7) i8 @after(i8 %x) {
  %r = and i8 %x, 7
  ret i8 %r
}

; nonnull is not added
; => counter-example
define ptr @before(ptr %p) {
  ret ptr %p
}
define ptr @after(ptr nonnull %p) {
  ret ptr %p
}

; attributes that can be seen to hold are added
; => proved
define i8 @before(ptr %p) {
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @after(ptr nocapture readonly %p) nounwind willreturn memory(argmem: read) {
  %r = load i8, ptr %p
  ret i8 %r
}

; one that does not hold is not
; => unknown: memory(none)
define i8 @before(ptr %p) {
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @after(ptr %p) memory(none) {
  %r = load i8, ptr %p
  ret i8 %r
}

; a read may break an attribute that both have
; => unknown: may forbid
define void @before(ptr writeonly dereferenceable(1) %p) {
  ret void
}
define void @after(ptr writeonly dereferenceable(1) %p) {
  %r = load i8, ptr %p
  ret void
}

; the way of passing stays
; => unknown: passed changed
define i8 @before(i8 zeroext %x) {
  ret i8 %x
}
define i8 @after(i8 signext %x) {
  ret i8 %x
}

; a local lives as long as a callee may use it
; => unknown: outside its lifetime
declare void @g(ptr)
define void @before() {
  %l = alloca i32
  call void @llvm.lifetime.start.p0(i64 4, ptr %l)
  call void @g(ptr %l)
  call void @llvm.lifetime.end.p0(i64 4, ptr %l)
  ret void
}
define void @after() {
  %l = alloca i32
  call void @g(ptr %l)
  call void @llvm.lifetime.start.p0(i64 4, ptr %l)
  ret void
}

; and keeps what one callee left for the next
; => unknown
declare void @g(ptr)
define void @before() {
  %l = alloca i8
  call void @llvm.lifetime.start.p0(i64 1, ptr %l)
  call void @g(ptr %l)
  call void @g(ptr %l)
  ret void
}
define void @after() {
  %l = alloca i8
  call void @llvm.lifetime.start.p0(i64 1, ptr %l)
  call void @g(ptr %l)
  call void @llvm.lifetime.start.p0(i64 1, ptr %l)
  call void @g(ptr %l)
  ret void
}
