; misses shuffle-after-operation: the operation defines a lane that the shuffle leaves undef
define <4 x i32> @cleared_upper_half(<2 x i32>* %p) {
  %x = load <2 x i32>, <2 x i32>* %p
  %w = shufflevector <2 x i32> %x, <2 x i32> poison, <4 x i32> <i32 0, i32 1, i32 undef, i32 undef>
  %r = and <4 x i32> %w, <i32 255, i32 255, i32 0, i32 0>
  ret <4 x i32> %r
}

; fires shuffle-after-operation
; leaves load add shufflevector
define <4 x i32> @sum_stays_undef(<2 x i32>* %p) {
  %x = load <2 x i32>, <2 x i32>* %p
  %w = shufflevector <2 x i32> %x, <2 x i32> undef, <4 x i32> <i32 0, i32 1, i32 undef, i32 undef>
  %r = add <4 x i32> %w, <i32 1, i32 2, i32 3, i32 4>
  ret <4 x i32> %r
}

; fires constant-folding
; leaves store
; shows <i64 8589934593, i64 3>
define void @open_lane_does_not_spread(<2 x i64>* %p) {
  %w = shufflevector <3 x i32> <i32 1, i32 2, i32 3>, <3 x i32> undef, <4 x i32> <i32 0, i32 1, i32 2, i32 undef>
  %b = bitcast <4 x i32> %w to <2 x i64>
  store <2 x i64> %b, <2 x i64>* %p
  ret void
}

; fires extract-of-insert
; leaves
; shows ret i32 0
define i32 @open_lane_is_cleared(<4 x i32>* %p) {
  %x = load <4 x i32>, <4 x i32>* %p
  %w = shufflevector <4 x i32> %x, <4 x i32> undef, <4 x i32> <i32 1, i32 0, i32 undef, i32 undef>
  %e = extractelement <4 x i32> %w, i32 3
  %r = and i32 %e, 0
  ret i32 %r
}

; fires shuffle-of-inserts
; leaves insertelement store
; shows i32 7, i32 undef>
define void @open_lane_of_inserts(i32 %s, <4 x i32>* %p) {
  %a = insertelement <3 x i32> <i32 5, i32 6, i32 7>, i32 %s, i32 0
  %w = shufflevector <3 x i32> %a, <3 x i32> undef, <4 x i32> <i32 0, i32 1, i32 2, i32 undef>
  store <4 x i32> %w, <4 x i32>* %p
  ret void
}
