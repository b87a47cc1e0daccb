; a store is forwarded
; => proved
define i32 @before(ptr %p, i32 %x) {
  store i32 %x, ptr %p
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @after(ptr %p, i32 %x) {
  store i32 %x, ptr %p
  ret i32 %x
}

; not past a store that may alias
; => counter-example
define i32 @before(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @after(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  ret i32 1
}

; noalias rules that out
; => proved
define i32 @before(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @after(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  ret i32 1
}

; noalias is not added
; => unknown: newly promises noalias
define void @before(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  ret void
}
define void @after(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  ret void
}

; an argument may point to a global
; => counter-example: &@g
@g = global i32 0
define i32 @before(ptr %p) {
  store i32 1, ptr @g
  store i32 2, ptr %p
  %r = load i32, ptr @g
  ret i32 %r
}
define i32 @after(ptr %p) {
  store i32 1, ptr @g
  store i32 2, ptr %p
  ret i32 1
}

; arguments may overlap in part
; => counter-example
declare void @llvm.assume(i1)
define void @before(ptr %p, ptr %q) {
  %c = icmp ne ptr %p, %q
  call void @llvm.assume(i1 %c)
  store i16 258, ptr %p, align 1
  store i16 772, ptr %q, align 1
  ret void
}
define void @after(ptr %p, ptr %q) {
  store i16 772, ptr %q, align 1
  store i16 258, ptr %p, align 1
  ret void
}

; an overwritten store goes
; => proved
define void @before(ptr %p) {
  store i32 1, ptr %p
  store i32 2, ptr %p
  ret void
}
define void @after(ptr %p) {
  store i32 2, ptr %p
  ret void
}

; a store that is seen stays
; => counter-example: byte 0
define void @before(ptr %p) {
  store i32 2, ptr %p
  ret void
}
define void @after(ptr %p) {
  ret void
}

; no store is added, even of what is there
; => counter-example: does not write it
define i32 @before(ptr %p) {
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @after(ptr %p) {
  %r = load i32, ptr %p
  store i32 %r, ptr %p
  ret i32 %r
}

; a load is not widened
; => counter-example: undefined behaviour
define i32 @before(ptr %p) {
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @after(ptr %p) {
  %v = load <2 x i32>, ptr %p, align 4
  %r = extractelement <2 x i32> %v, i32 0
  ret i32 %r
}

; unless the bytes are known to be there
; => proved
define i32 @before(ptr dereferenceable(8) %p) {
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @after(ptr dereferenceable(8) %p) {
  %v = load <2 x i32>, ptr %p, align 4
  %r = extractelement <2 x i32> %v, i32 0
  ret i32 %r
}

; alignment is not raised
; => counter-example: not aligned
define i32 @before(ptr %p) {
  %r = load i32, ptr %p, align 4
  ret i32 %r
}
define i32 @after(ptr %p) {
  %r = load i32, ptr %p, align 8
  ret i32 %r
}

; inbounds is not added
; => counter-example: poison
define ptr @before(ptr %p) {
  %r = getelementptr i8, ptr %p, i64 4
  ret ptr %r
}
define ptr @after(ptr %p) {
  %r = getelementptr inbounds i8, ptr %p, i64 4
  ret ptr %r
}

; a difference for one value in memory
; => counter-example: i64 81985529216486895
define i1 @before(ptr %p) {
  %a = load i64, ptr %p
  %m = mul i64 %a, 3
  %r = icmp eq i64 %m, 245956587649460685
  ret i1 %r
}
define i1 @after(ptr %p) {
  ret i1 false
}

; a local becomes a register
; => proved
define i32 @before(i1 %c, i32 %x, ptr %p) {
  %l = alloca i32
  %h = alloca ptr
  store ptr %p, ptr %h
  store i32 %x, ptr %l
  br i1 %c, label %a, label %b
a:
  %q = load ptr, ptr %h
  %v = load i32, ptr %q
  store i32 %v, ptr %l
  br label %b
b:
  %r = load i32, ptr %l
  ret i32 %r
}
define i32 @after(i1 %c, i32 %x, ptr %p) {
  br i1 %c, label %a, label %b
a:
  %v = load i32, ptr %p
  br label %b
b:
  %r = phi i32 [ %x, %0 ], [ %v, %a ]
  ret i32 %r
}

; a fresh local is undef
; => proved
define i32 @before() {
  %l = alloca i32
  %r = load i32, ptr %l
  ret i32 %r
}
define i32 @after() {
  ret i32 undef
}

; and not poison
; => counter-example
define i32 @before() {
  %l = alloca i32
  %r = load i32, ptr %l
  ret i32 %r
}
define i32 @after() {
  ret i32 poison
}

; a local is no argument
; => proved
define i1 @before(ptr dereferenceable(4) %p) {
  %l = alloca i32
  %r = icmp eq ptr %l, %p
  ret i1 %r
}
define i1 @after(ptr dereferenceable(4) %p) {
  ret i1 false
}

; a loaded pointer is followed
; => counter-example
define i32 @before(ptr %p) {
  %q = load ptr, ptr %p
  %r = load i32, ptr %q
  ret i32 %r
}
define i32 @after(ptr %p) {
  %q = load ptr, ptr %p
  %e = getelementptr i32, ptr %q, i64 1
  %r = load i32, ptr %e
  ret i32 %r
}

; a constant table is read
; => proved
@t = constant [4 x i8] c"\00\03\06\09"
define i8 @before(i64 noundef %i) {
  %e = getelementptr inbounds [4 x i8], ptr @t, i64 0, i64 %i
  %r = load i8, ptr %e
  ret i8 %r
}
define i8 @after(i64 noundef %i) {
  %n = trunc i64 %i to i8
  %r = mul i8 %n, 3
  ret i8 %r
}

; a copy may become a move
; => proved
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
define void @before(ptr %p, ptr %q, i64 %n) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 %n, i1 false)
  ret void
}
define void @after(ptr %p, ptr %q, i64 %n) {
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %q, i64 %n, i1 false)
  ret void
}

; a move may not become a copy
; => counter-example: overlapping
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
define void @before(ptr %p, ptr %q, i64 %n) {
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %q, i64 %n, i1 false)
  ret void
}
define void @after(ptr %p, ptr %q, i64 %n) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 %n, i1 false)
  ret void
}

; a masked load is not a plain one
; => counter-example: undefined behaviour
declare <2 x i8> @llvm.masked.load.v2i8.p0(ptr, i32, <2 x i1>, <2 x i8>)
define <2 x i8> @before(ptr %p, <2 x i1> %m) {
  %r = call <2 x i8> @llvm.masked.load.v2i8.p0(ptr %p, i32 1, <2 x i1> %m, <2 x i8> poison)
  ret <2 x i8> %r
}
define <2 x i8> @after(ptr %p, <2 x i1> %m) {
  %r = load <2 x i8>, ptr %p, align 1
  ret <2 x i8> %r
}

; a pointer from an integer is not followed
; => unknown: made from an integer
define i8 @before(i64 %a) {
  %p = inttoptr i64 %a to ptr
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @after(i64 %a) {
  ret i8 0
}

; a volatile access has no formula
; => unknown: volatile
define i8 @before(ptr %p) {
  %r = load volatile i8, ptr %p
  %s = add i8 %r, 0
  ret i8 %s
}
define i8 @after(ptr %p) {
  %r = load volatile i8, ptr %p
  ret i8 %r
}

; a promise in metadata is not added
; => unknown: !invariant.load
define i8 @before(ptr %p) {
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @after(ptr %p) {
  %r = load i8, ptr %p, !invariant.load !{}
  ret i8 %r
}

; !range is not added
; => counter-example
define i8 @before(ptr %p) {
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @after(ptr %p) {
  %r = load i8, ptr %p, !range !{i8 0, i8 100}
  ret i8 %r
}

; !nofpclass is not added
; => unknown: !nofpclass
define float @before(ptr %p) {
  %r = load float, ptr %p
  ret float %r
}
define float @after(ptr %p) {
  %r = load float, ptr %p, !nofpclass !{i32 3}
  ret float %r
}

; a pointer that is read through is not null
; => proved
define i8 @before(ptr %p) {
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @after(ptr nonnull %p) {
  %r = load i8, ptr %p
  ret i8 %r
}
