; fires moved-lane
; leaves shufflevector
; shows <i32 0, i32 1, i32 2, i32 7>
target triple = "x86_64-unknown-linux-gnu"
define <4 x i32> @lane_of_another_vector(<4 x i32> %x, <4 x i32> %y) {
  %e = extractelement <4 x i32> %y, i32 3
  %r = insertelement <4 x i32> %x, i32 %e, i32 3
  ret <4 x i32> %r
}

; misses moved-lane: different types
target triple = "x86_64-unknown-linux-gnu"
define <4 x i32> @lane_of_a_shorter_vector(<4 x i32> %x, <2 x i32> %y) {
  %e = extractelement <2 x i32> %y, i32 1
  %r = insertelement <4 x i32> %x, i32 %e, i32 3
  ret <4 x i32> %r
}

; fires merged-shuffles
; leaves shufflevector
; shows <i32 2, i32 3, i32 0, i32 1>
target triple = "x86_64-unknown-linux-gnu"
define <4 x i32> @two_rotations(<4 x i32> %x, ptr %p) {
  %a = shufflevector <4 x i32> %x, <4 x i32> poison, <4 x i32> <i32 1, i32 2, i32 3, i32 0>
  %r = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 1, i32 2, i32 3, i32 0>
  ret <4 x i32> %r
}

; misses merged-shuffles: another use
target triple = "x86_64-unknown-linux-gnu"
define <4 x i32> @first_rotation_is_stored(<4 x i32> %x, ptr %p) {
  %a = shufflevector <4 x i32> %x, <4 x i32> poison, <4 x i32> <i32 1, i32 2, i32 3, i32 0>
  store <4 x i32> %a, ptr %p
  %r = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 1, i32 2, i32 3, i32 0>
  ret <4 x i32> %r
}

; fires reduced-permutation
; leaves xor call
target triple = "x86_64-unknown-linux-gnu"
define i8 @sum_in_any_order(<4 x i8> %x) {
  %s = shufflevector <4 x i8> %x, <4 x i8> poison, <4 x i32> <i32 0, i32 2, i32 1, i32 3>
  %n = xor <4 x i8> %s, <i8 5, i8 5, i8 5, i8 5>
  %r = call i8 @llvm.vector.reduce.add.v4i8(<4 x i8> %n)
  ret i8 %r
}
declare i8 @llvm.vector.reduce.add.v4i8(<4 x i8>)

; misses reduced-permutation: each lane once
target triple = "x86_64-unknown-linux-gnu"
define i8 @one_lane_counts_twice(<4 x i8> %x) {
  %s = shufflevector <4 x i8> %x, <4 x i8> poison, <4 x i32> <i32 0, i32 2, i32 2, i32 3>
  %n = xor <4 x i8> %s, <i8 5, i8 5, i8 5, i8 5>
  %r = call i8 @llvm.vector.reduce.add.v4i8(<4 x i8> %n)
  ret i8 %r
}
declare i8 @llvm.vector.reduce.add.v4i8(<4 x i8>)
