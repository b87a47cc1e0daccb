; fires scalar-store
; leaves getelementptr store
; shows align 8
define void @store_at_a_constant_lane(ptr %p, i32 %s) {
  %l = load <4 x i32>, ptr %p, align 16
  %n = insertelement <4 x i32> %l, i32 %s, i32 2
  store <4 x i32> %n, ptr %p, align 16
  ret void
}

; fires scalar-store
; leaves getelementptr store
target datalayout = "E"
define void @store_big_endian(ptr %p, i32 %s) {
  %l = load <4 x i32>, ptr %p, align 16
  %n = insertelement <4 x i32> %l, i32 %s, i32 2
  store <4 x i32> %n, ptr %p, align 16
  ret void
}

; fires scalar-store
; leaves freeze and getelementptr store
; shows align 4
define void @masked_index_is_frozen(ptr %p, i32 %s, i32 %i) {
  %k = and i32 %i, 3
  %l = load <4 x i32>, ptr %p, align 16
  %n = insertelement <4 x i32> %l, i32 %s, i32 %k
  store <4 x i32> %n, ptr %p, align 16
  ret void
}

; fires scalar-store
; leaves urem getelementptr store
define void @defined_index_is_not_frozen(ptr %p, i32 %s, i32 noundef %i) {
  %k = urem i32 %i, 4
  %l = load <4 x i32>, ptr %p, align 16
  %n = insertelement <4 x i32> %l, i32 %s, i32 %k
  store <4 x i32> %n, ptr %p, align 16
  ret void
}

; fires scalar-store
; leaves icmp call getelementptr store
define void @assumed_index(ptr %p, i32 %s, i32 %i) {
  %c = icmp ult i32 %i, 4
  call void @llvm.assume(i1 %c)
  %l = load <4 x i32>, ptr %p, align 16
  %n = insertelement <4 x i32> %l, i32 %s, i32 %i
  store <4 x i32> %n, ptr %p, align 16
  ret void
}
declare void @llvm.assume(i1)

; fires scalar-store
; leaves zext getelementptr store
define void @index_that_would_look_negative(ptr %p, i32 %s, i2 noundef %i) {
  %l = load <4 x i32>, ptr %p, align 16
  %n = insertelement <4 x i32> %l, i32 %s, i2 %i
  store <4 x i32> %n, ptr %p, align 16
  ret void
}

; fires scalar-store
; leaves getelementptr store
define void @scalable_store(ptr %p, i32 %s) {
  %l = load <vscale x 4 x i32>, ptr %p, align 16
  %n = insertelement <vscale x 4 x i32> %l, i32 %s, i32 2
  store <vscale x 4 x i32> %n, ptr %p, align 16
  ret void
}

; misses scalar-store: the index is not known to be in range
define void @scalable_lane_may_not_exist(ptr %p, i32 %s) {
  %l = load <vscale x 4 x i32>, ptr %p, align 16
  %n = insertelement <vscale x 4 x i32> %l, i32 %s, i32 4
  store <vscale x 4 x i32> %n, ptr %p, align 16
  ret void
}

; misses scalar-store: the index is not known to be in range
define void @mask_too_wide(ptr %p, i32 %s, i32 %i) {
  %k = and i32 %i, 4
  %l = load <4 x i32>, ptr %p, align 16
  %n = insertelement <4 x i32> %l, i32 %s, i32 %k
  store <4 x i32> %n, ptr %p, align 16
  ret void
}

; misses scalar-store: the index is not known to be in range
define void @assumption_too_weak(ptr %p, i32 %s, i32 %i) {
  %c = icmp ule i32 %i, 4
  call void @llvm.assume(i1 %c)
  %l = load <4 x i32>, ptr %p, align 16
  %n = insertelement <4 x i32> %l, i32 %s, i32 %i
  store <4 x i32> %n, ptr %p, align 16
  ret void
}
declare void @llvm.assume(i1)

; misses scalar-store: the index is not known to be in range
define void @assumption_on_another_path(ptr %p, i32 %s, i32 %i, i1 %b) {
  br i1 %b, label %then, label %join
then:
  %c = icmp ult i32 %i, 4
  call void @llvm.assume(i1 %c)
  br label %join
join:
  %l = load <4 x i32>, ptr %p, align 16
  %n = insertelement <4 x i32> %l, i32 %s, i32 %i
  store <4 x i32> %n, ptr %p, align 16
  ret void
}
declare void @llvm.assume(i1)

; misses scalar-store: the index may be poison
define void @index_in_range_or_poison(ptr %p, i32 %s, i2 %i) {
  %l = load <4 x i32>, ptr %p, align 16
  %n = insertelement <4 x i32> %l, i32 %s, i2 %i
  store <4 x i32> %n, ptr %p, align 16
  ret void
}

; misses scalar-store: a store may write the memory in between
define void @store_in_between(ptr %p, i32 %s, ptr %q) {
  %l = load <4 x i32>, ptr %p, align 16
  store i8 1, ptr %q
  %n = insertelement <4 x i32> %l, i32 %s, i32 2
  store <4 x i32> %n, ptr %p, align 16
  ret void
}

; fires scalar-store
; leaves store getelementptr store
define void @unrelated_store_in_between(ptr %p, i32 %s, ptr noalias %q) {
  %l = load <4 x i32>, ptr %p, align 16
  store i8 1, ptr %q
  %n = insertelement <4 x i32> %l, i32 %s, i32 2
  store <4 x i32> %n, ptr %p, align 16
  ret void
}

; misses scalar-store: a call may write the memory in between
define void @call_in_between(ptr %p, i32 %s) {
  %l = load <4 x i32>, ptr %p, align 16
  call void @g()
  %n = insertelement <4 x i32> %l, i32 %s, i32 2
  store <4 x i32> %n, ptr %p, align 16
  ret void
}
declare void @g()

; fires scalar-store
; leaves call getelementptr store
define void @reading_call_in_between(ptr %p, i32 %s) {
  %l = load <4 x i32>, ptr %p, align 16
  call void @g()
  %n = insertelement <4 x i32> %l, i32 %s, i32 2
  store <4 x i32> %n, ptr %p, align 16
  ret void
}
declare void @g() memory(read)

; misses scalar-store: a fence may write the memory in between
define void @fence_in_between(ptr %p, i32 %s) {
  %l = load <4 x i32>, ptr %p, align 16
  fence seq_cst
  %n = insertelement <4 x i32> %l, i32 %s, i32 2
  store <4 x i32> %n, ptr %p, align 16
  ret void
}

; misses scalar-store: the store may be to another address
define void @another_address(ptr %p, i32 %s, ptr %q) {
  %l = load <4 x i32>, ptr %p, align 16
  %n = insertelement <4 x i32> %l, i32 %s, i32 2
  store <4 x i32> %n, ptr %q, align 16
  ret void
}

; misses scalar-store: the load is volatile
define void @volatile_load(ptr %p, i32 %s) {
  %l = load volatile <4 x i32>, ptr %p, align 16
  %n = insertelement <4 x i32> %l, i32 %s, i32 2
  store <4 x i32> %n, ptr %p, align 16
  ret void
}

; misses scalar-store: the store is volatile
define void @volatile_store(ptr %p, i32 %s) {
  %l = load <4 x i32>, ptr %p, align 16
  %n = insertelement <4 x i32> %l, i32 %s, i32 2
  store volatile <4 x i32> %n, ptr %p, align 16
  ret void
}

; misses scalar-store: the lanes do not have addresses
define void @packed_lanes(ptr %p, i4 %s) {
  %l = load <4 x i4>, ptr %p, align 16
  %n = insertelement <4 x i4> %l, i4 %s, i32 2
  store <4 x i4> %n, ptr %p, align 16
  ret void
}

; misses scalar-store: the lanes do not have addresses
define void @padded_lanes(ptr %p, i24 %s) {
  %l = load <4 x i24>, ptr %p, align 16
  %n = insertelement <4 x i24> %l, i24 %s, i32 2
  store <4 x i24> %n, ptr %p, align 16
  ret void
}

; fires scalar-store
; leaves getelementptr store
; shows i32*
define void @typed_pointers(<4 x i32>* %p, i32 %s) {
  %l = load <4 x i32>, <4 x i32>* %p
  %n = insertelement <4 x i32> %l, i32 %s, i32 0
  store <4 x i32> %n, <4 x i32>* %p
  ret void
}

; fires scalar-loads
; leaves getelementptr load getelementptr load udiv
; shows align 4
target triple = "aarch64-unknown-linux-gnu"
define i32 @two_lanes_of_a_load(ptr %p) {
  %l = load <4 x i32>, ptr %p
  %a = extractelement <4 x i32> %l, i32 1
  %b = extractelement <4 x i32> %l, i32 2
  %r = udiv i32 %a, %b
  ret i32 %r
}

; fires scalar-loads
; leaves freeze urem getelementptr load
target triple = "aarch64-unknown-linux-gnu"
define i32 @load_at_a_frozen_index(ptr %p, i64 %i) {
  %l = load <4 x i32>, ptr %p
  %k = urem i64 %i, 3
  %r = extractelement <4 x i32> %l, i64 %k
  ret i32 %r
}

; misses scalar-loads: the index is not known to be in range
target triple = "aarch64-unknown-linux-gnu"
define i32 @load_at_any_index(ptr %p, i64 %i) {
  %l = load <4 x i32>, ptr %p
  %r = extractelement <4 x i32> %l, i64 %i
  ret i32 %r
}

; misses scalar-loads: the index is not known to be in range
target triple = "aarch64-unknown-linux-gnu"
define i32 @assumption_after_a_call_that_may_not_return(ptr %p, i64 %i) {
  %c = icmp ult i64 %i, 4
  %l = load <4 x i32>, ptr %p
  %r = extractelement <4 x i32> %l, i64 %i
  call void @g()
  call void @llvm.assume(i1 %c)
  ret i32 %r
}
declare void @g()
declare void @llvm.assume(i1)

; misses scalar-loads: a store may write the memory in between
target triple = "aarch64-unknown-linux-gnu"
define i32 @store_before_the_extract(ptr %p, ptr %q) {
  %l = load <4 x i32>, ptr %p
  store i32 0, ptr %q
  %r = extractelement <4 x i32> %l, i32 1
  ret i32 %r
}

; misses scalar-loads
target triple = "aarch64-unknown-linux-gnu"
define i32 @load_with_a_vector_use(ptr %p, ptr %q) {
  %l = load <4 x i32>, ptr %p
  %r = extractelement <4 x i32> %l, i32 1
  store <4 x i32> %l, ptr %q
  ret i32 %r
}

; fires widen-load
; leaves load
target triple = "x86_64-unknown-linux-gnu"
define <4 x i32> @bytes_known_to_be_there(ptr align 16 dereferenceable(16) %p) {
  %l = load <2 x i32>, ptr %p
  %r = shufflevector <2 x i32> %l, <2 x i32> poison, <4 x i32> <i32 0, i32 1, i32 poison, i32 poison>
  ret <4 x i32> %r
}

; misses widen-load: the extra bytes may not be there
target triple = "x86_64-unknown-linux-gnu"
define <4 x i32> @one_byte_short(ptr align 16 dereferenceable(15) %p) {
  %l = load <2 x i32>, ptr %p
  %r = shufflevector <2 x i32> %l, <2 x i32> poison, <4 x i32> <i32 0, i32 1, i32 poison, i32 poison>
  ret <4 x i32> %r
}

; misses widen-load: the extra bytes may not be there
target triple = "x86_64-unknown-linux-gnu"
define <4 x i32> @global_of_unknown_size() {
  %l = load <2 x i32>, ptr @g
  %r = shufflevector <2 x i32> %l, <2 x i32> poison, <4 x i32> <i32 0, i32 1, i32 poison, i32 poison>
  ret <4 x i32> %r
}
%unknown = type opaque
@g = external global %unknown

; misses widen-load: a sanitizer
target triple = "x86_64-unknown-linux-gnu"
define <4 x i32> @sanitized(ptr align 16 dereferenceable(16) %p) sanitize_address {
  %l = load <2 x i32>, ptr %p
  %r = shufflevector <2 x i32> %l, <2 x i32> poison, <4 x i32> <i32 0, i32 1, i32 poison, i32 poison>
  ret <4 x i32> %r
}
