; fires canonical-splat
; leaves insertelement shufflevector
; shows <i32 0, i32 0, i32 poison, i32 0>
define <4 x i32> @splat_from_lane_two(i32 %s) {
  %a = insertelement <4 x i32> poison, i32 %s, i32 2
  %r = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 2, i32 2, i32 poison, i32 2>
  ret <4 x i32> %r
}

; misses canonical-splat: the insert has another use
define <4 x i32> @splat_of_a_shared_insert(i32 %s, ptr %p) {
  %a = insertelement <4 x i32> poison, i32 %s, i32 2
  store <4 x i32> %a, ptr %p
  %r = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 2, i32 2, i32 2, i32 2>
  ret <4 x i32> %r
}

; fires identity-shuffle
; leaves
; shows ret <4 x i32> %y
define <4 x i32> @identity_of_the_second_operand(<4 x i32> %x, <4 x i32> %y) {
  %r = shufflevector <4 x i32> %x, <4 x i32> %y, <4 x i32> <i32 4, i32 poison, i32 6, i32 7>
  ret <4 x i32> %r
}

; misses identity-shuffle
define <4 x i32> @identity_but_for_an_undef_lane(<4 x i32> %x) {
  %r = shufflevector <4 x i32> %x, <4 x i32> undef, <4 x i32> <i32 0, i32 1, i32 2, i32 7>
  ret <4 x i32> %r
}

; misses identity-shuffle
define <vscale x 1 x i32> @scalable_splat_is_no_identity(<vscale x 1 x i32> %x) {
  %r = shufflevector <vscale x 1 x i32> %x, <vscale x 1 x i32> poison, <vscale x 1 x i32> zeroinitializer
  ret <vscale x 1 x i32> %r
}

; fires shuffle-of-constant-lanes
; leaves
; shows <i32 4, i32 1>
define <2 x i32> @only_constants(<4 x i32> %x) {
  %r = shufflevector <4 x i32> %x, <4 x i32> <i32 1, i32 2, i32 3, i32 4>, <2 x i32> <i32 7, i32 4>
  ret <2 x i32> %r
}

; misses shuffle-of-constant-lanes
; misses canonical-shuffle
define <2 x i32> @one_variable_lane(<4 x i32> %x) {
  %r = shufflevector <4 x i32> %x, <4 x i32> <i32 1, i32 2, i32 3, i32 4>, <2 x i32> <i32 7, i32 3>
  ret <2 x i32> %r
}

; fires canonical-shuffle
; leaves shufflevector
; shows <4 x i32> poison, <4 x i32> <i32 1, i32 0, i32 3, i32 poison>
define <4 x i32> @one_operand_twice(<4 x i32> %x) {
  %r = shufflevector <4 x i32> %x, <4 x i32> %x, <4 x i32> <i32 5, i32 0, i32 7, i32 poison>
  ret <4 x i32> %r
}

; fires canonical-shuffle
; leaves shufflevector
; shows shufflevector <4 x i32> %x
define <4 x i32> @constant_first(<4 x i32> %x) {
  %r = shufflevector <4 x i32> <i32 1, i32 2, i32 3, i32 4>, <4 x i32> %x, <4 x i32> <i32 5, i32 0, i32 7, i32 1>
  ret <4 x i32> %r
}

; fires shuffle-of-shuffles
; leaves
; shows ret <4 x i32> %x
define <4 x i32> @reversed_twice(<4 x i32> %x) {
  %a = shufflevector <4 x i32> %x, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %r = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  ret <4 x i32> %r
}

; fires shuffle-of-shuffles
; leaves shufflevector
define <4 x i32> @two_vectors_through_two_shuffles(<4 x i32> %x, <4 x i32> %y) {
  %a = shufflevector <4 x i32> %x, <4 x i32> %y, <4 x i32> <i32 0, i32 4, i32 1, i32 5>
  %b = shufflevector <4 x i32> %x, <4 x i32> %y, <4 x i32> <i32 2, i32 6, i32 3, i32 7>
  %r = shufflevector <4 x i32> %a, <4 x i32> %b, <4 x i32> <i32 1, i32 4, i32 3, i32 6>
  ret <4 x i32> %r
}

; misses shuffle-of-shuffles: the lanes do not come from two vectors
define <4 x i32> @three_vectors(<4 x i32> %x, <4 x i32> %y, <4 x i32> %z) {
  %a = shufflevector <4 x i32> %x, <4 x i32> %y, <4 x i32> <i32 1, i32 4, i32 poison, i32 poison>
  %r = shufflevector <4 x i32> %a, <4 x i32> %z, <4 x i32> <i32 1, i32 0, i32 7, i32 6>
  ret <4 x i32> %r
}

; misses shuffle-of-shuffles: the inner shuffle has another use
define <4 x i32> @shared_inner_shuffle(<4 x i32> %x, <4 x i32> %y, ptr %p) {
  %a = shufflevector <4 x i32> %x, <4 x i32> %y, <4 x i32> <i32 0, i32 4, i32 1, i32 5>
  store <4 x i32> %a, ptr %p
  %r = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 1, i32 0, i32 3, i32 2>
  ret <4 x i32> %r
}

; fires shuffle-of-inserts
; leaves insertelement
; shows <4 x i32> %y, i32 %s, i64 3
define <4 x i32> @one_inserted_scalar_into_a_vector(<4 x i32> %x, <4 x i32> %y, i32 %s) {
  %a = insertelement <4 x i32> %x, i32 %s, i32 0
  %r = shufflevector <4 x i32> %a, <4 x i32> %y, <4 x i32> <i32 4, i32 5, i32 6, i32 0>
  ret <4 x i32> %r
}

; misses shuffle-of-inserts
define <4 x i32> @inserted_scalar_and_moved_lanes(<4 x i32> %x, i32 %s) {
  %a = insertelement <4 x i32> %x, i32 %s, i32 0
  %r = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  ret <4 x i32> %r
}

; fires select-shuffle-of-operations
; leaves add
; shows add nsw <4 x i32> %x, <i32 1, i32 6, i32 3, i32 8>
define <4 x i32> @blend_keeps_shared_flags(<4 x i32> %x) {
  %a = add nuw nsw <4 x i32> %x, <i32 1, i32 2, i32 3, i32 4>
  %b = add nsw <4 x i32> %x, <i32 5, i32 6, i32 7, i32 8>
  %r = shufflevector <4 x i32> %a, <4 x i32> %b, <4 x i32> <i32 0, i32 5, i32 2, i32 7>
  ret <4 x i32> %r
}

; fires select-shuffle-of-operations
; leaves mul
; shows <i32 1, i32 6, i32 1, i32 8>
define <4 x i32> @blend_with_the_operand(<4 x i32> %x) {
  %b = mul <4 x i32> %x, <i32 5, i32 6, i32 7, i32 8>
  %r = shufflevector <4 x i32> %x, <4 x i32> %b, <4 x i32> <i32 0, i32 5, i32 2, i32 7>
  ret <4 x i32> %r
}

; fires select-shuffle-of-operations
; leaves mul
; shows mul <4 x i32> %x, <i32 2, i32 6, i32 -2147483648, i32 8>
define <4 x i32> @blend_of_shift_and_product(<4 x i32> %x) {
  %a = shl nsw <4 x i32> %x, <i32 1, i32 2, i32 31, i32 4>
  %b = mul nsw <4 x i32> %x, <i32 5, i32 6, i32 7, i32 8>
  %r = shufflevector <4 x i32> %a, <4 x i32> %b, <4 x i32> <i32 0, i32 5, i32 2, i32 7>
  ret <4 x i32> %r
}

; fires select-shuffle-of-operations
; leaves shufflevector udiv
; shows <i32 1, i32 6, i32 3, i32 8>
define <4 x i32> @blend_leaves_no_poison_divisor(<4 x i32> %x, <4 x i32> %y) {
  %a = udiv <4 x i32> %x, <i32 1, i32 2, i32 3, i32 4>
  %b = udiv <4 x i32> %y, <i32 5, i32 6, i32 7, i32 8>
  %r = shufflevector <4 x i32> %a, <4 x i32> %b, <4 x i32> <i32 0, i32 5, i32 poison, i32 7>
  ret <4 x i32> %r
}

; misses select-shuffle-of-operations: the operations differ
define <4 x i32> @blend_of_overlapping_or_and_sum(<4 x i32> %x) {
  %a = or <4 x i32> %x, <i32 1, i32 2, i32 3, i32 4>
  %b = add <4 x i32> %x, <i32 5, i32 6, i32 7, i32 8>
  %r = shufflevector <4 x i32> %a, <4 x i32> %b, <4 x i32> <i32 0, i32 5, i32 2, i32 7>
  ret <4 x i32> %r
}

; misses select-shuffle-of-operations
define <4 x float> @blend_of_float_and_its_sum(<4 x float> %x) {
  %b = fadd <4 x float> %x, <float 1.0, float 2.0, float 3.0, float 4.0>
  %r = shufflevector <4 x float> %x, <4 x float> %b, <4 x i32> <i32 0, i32 5, i32 2, i32 7>
  ret <4 x float> %r
}

; fires shuffle-into-operands
; leaves insertelement add
define <4 x i32> @absorbed_by_insert_and_constant(i32 %s) {
  %a = insertelement <4 x i32> <i32 5, i32 6, i32 7, i32 8>, i32 %s, i32 0
  %b = add <4 x i32> %a, <i32 1, i32 2, i32 3, i32 4>
  %r = shufflevector <4 x i32> %b, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  ret <4 x i32> %r
}

; misses shuffle-into-operands
define <4 x i32> @open_lane_would_reach_a_divisor(i32 %s) {
  %a = insertelement <4 x i32> <i32 5, i32 6, i32 7, i32 8>, i32 %s, i32 0
  %b = udiv <4 x i32> <i32 1, i32 2, i32 3, i32 4>, %a
  %r = shufflevector <4 x i32> %b, <4 x i32> poison, <4 x i32> <i32 3, i32 poison, i32 1, i32 0>
  ret <4 x i32> %r
}

; fires shuffle-after-operation
; leaves sub shufflevector
define <4 x i32> @same_mask_on_both_sides(<4 x i32> %x, <4 x i32> %y) {
  %a = shufflevector <4 x i32> %x, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %b = shufflevector <4 x i32> %y, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %r = sub <4 x i32> %a, %b
  ret <4 x i32> %r
}

; fires shuffle-after-operation
; leaves icmp shufflevector
; shows <i32 4, i32 3, i32 2, i32 1>
define <4 x i1> @shuffle_and_constant(<4 x i32> %x) {
  %a = shufflevector <4 x i32> %x, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %r = icmp ult <4 x i32> %a, <i32 1, i32 2, i32 3, i32 4>
  ret <4 x i1> %r
}

; misses shuffle-after-operation: the division would run on lanes where it may trap
define <4 x i32> @division_of_some_lanes(<4 x i32> %x, <4 x i32> %y) {
  %a = shufflevector <4 x i32> %x, <4 x i32> poison, <4 x i32> <i32 1, i32 1, i32 0, i32 0>
  %b = shufflevector <4 x i32> %y, <4 x i32> poison, <4 x i32> <i32 1, i32 1, i32 0, i32 0>
  %r = sdiv <4 x i32> %a, %b
  ret <4 x i32> %r
}

; misses shuffle-after-operation
define <4 x i32> @one_lane_meets_two_constants(<4 x i32> %x) {
  %a = shufflevector <4 x i32> %x, <4 x i32> poison, <4 x i32> <i32 1, i32 1, i32 0, i32 0>
  %r = add <4 x i32> %a, <i32 1, i32 2, i32 3, i32 3>
  ret <4 x i32> %r
}

; fires gather-splats
; leaves add shufflevector add
define <4 x i32> @two_splats_in_a_sum(<4 x i32> %x, <4 x i32> %y, <4 x i32> %z) {
  %a = shufflevector <4 x i32> %x, <4 x i32> poison, <4 x i32> zeroinitializer
  %b = shufflevector <4 x i32> %y, <4 x i32> poison, <4 x i32> zeroinitializer
  %c = add nsw <4 x i32> %z, %b
  %r = add nsw <4 x i32> %a, %c
  ret <4 x i32> %r
}

; misses gather-splats
define <4 x i32> @splats_of_different_lanes(<4 x i32> %x, <4 x i32> %y, <4 x i32> %z) {
  %a = shufflevector <4 x i32> %x, <4 x i32> poison, <4 x i32> zeroinitializer
  %b = shufflevector <4 x i32> %y, <4 x i32> poison, <4 x i32> <i32 1, i32 1, i32 1, i32 1>
  %c = add <4 x i32> %z, %b
  %r = add <4 x i32> %a, %c
  ret <4 x i32> %r
}

; fires shuffle-before-unary-operations
; leaves shufflevector sitofp
define <4 x float> @two_casts(<4 x i32> %x, <4 x i32> %y) {
  %a = sitofp <4 x i32> %x to <4 x float>
  %b = sitofp <4 x i32> %y to <4 x float>
  %r = shufflevector <4 x float> %a, <4 x float> %b, <4 x i32> <i32 1, i32 4, i32 3, i32 6>
  ret <4 x float> %r
}

; misses shuffle-before-unary-operations
define <4 x float> @two_different_casts(<4 x i32> %x, <4 x i32> %y) {
  %a = sitofp <4 x i32> %x to <4 x float>
  %b = uitofp <4 x i32> %y to <4 x float>
  %r = shufflevector <4 x float> %a, <4 x float> %b, <4 x i32> <i32 1, i32 4, i32 3, i32 6>
  ret <4 x float> %r
}

; fires shuffle-of-bitcast-shuffle
; leaves bitcast
define <4 x i32> @halves_swapped_back(<2 x i64> %x) {
  %a = shufflevector <2 x i64> %x, <2 x i64> poison, <2 x i32> <i32 1, i32 0>
  %b = bitcast <2 x i64> %a to <4 x i32>
  %r = shufflevector <4 x i32> %b, <4 x i32> poison, <4 x i32> <i32 2, i32 3, i32 0, i32 1>
  ret <4 x i32> %r
}

; misses shuffle-of-bitcast-shuffle: splits lanes
define <4 x i32> @halves_split(<2 x i64> %x) {
  %a = shufflevector <2 x i64> %x, <2 x i64> poison, <2 x i32> <i32 1, i32 0>
  %b = bitcast <2 x i64> %a to <4 x i32>
  %r = shufflevector <4 x i32> %b, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  ret <4 x i32> %r
}

; fires shuffle-between-bitcasts
; leaves shufflevector
target datalayout = "E"
define <4 x i32> @whole_lanes_between_bitcasts(<4 x i32> %x) {
  %a = bitcast <4 x i32> %x to <2 x i64>
  %b = shufflevector <2 x i64> %a, <2 x i64> poison, <2 x i32> <i32 1, i32 0>
  %r = bitcast <2 x i64> %b to <4 x i32>
  ret <4 x i32> %r
}

; misses shuffle-between-bitcasts: splits lanes
define <2 x i64> @parts_between_bitcasts(<2 x i64> %x) {
  %a = bitcast <2 x i64> %x to <4 x i32>
  %b = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 1, i32 0, i32 3, i32 2>
  %r = bitcast <4 x i32> %b to <2 x i64>
  ret <2 x i64> %r
}

; fires shuffle-of-scalar-parts
; leaves bitcast
define <2 x i32> @parts_in_order(<2 x i64> %v, i64 %s) {
  %a = insertelement <2 x i64> %v, i64 %s, i32 1
  %b = bitcast <2 x i64> %a to <4 x i32>
  %r = shufflevector <4 x i32> %b, <4 x i32> poison, <2 x i32> <i32 2, i32 3>
  ret <2 x i32> %r
}

; misses shuffle-of-scalar-parts
define <2 x i32> @parts_of_two_lanes(<2 x i64> %v, i64 %s) {
  %a = insertelement <2 x i64> %v, i64 %s, i32 1
  %b = bitcast <2 x i64> %a to <4 x i32>
  %r = shufflevector <4 x i32> %b, <4 x i32> poison, <2 x i32> <i32 1, i32 2>
  ret <2 x i32> %r
}

; fires shuffle-to-truncation
; leaves trunc
define <2 x i32> @even_lanes(<2 x i64> %x) {
  %a = bitcast <2 x i64> %x to <4 x i32>
  %r = shufflevector <4 x i32> %a, <4 x i32> poison, <2 x i32> <i32 0, i32 2>
  ret <2 x i32> %r
}

; fires shuffle-to-truncation
; leaves trunc
target datalayout = "E"
define <2 x i32> @odd_lanes_big_endian(<2 x i64> %x) {
  %a = bitcast <2 x i64> %x to <4 x i32>
  %r = shufflevector <4 x i32> %a, <4 x i32> poison, <2 x i32> <i32 1, i32 3>
  ret <2 x i32> %r
}

; misses shuffle-to-truncation
target datalayout = "E"
define <2 x i32> @even_lanes_big_endian(<2 x i64> %x) {
  %a = bitcast <2 x i64> %x to <4 x i32>
  %r = shufflevector <4 x i32> %a, <4 x i32> poison, <2 x i32> <i32 0, i32 2>
  ret <2 x i32> %r
}

; fires select-of-blend
; leaves select shufflevector
define <4 x i32> @one_lane_is_selected(<4 x i1> %c, <4 x i32> %x, <4 x i32> %y) {
  %all = shufflevector <4 x i1> %c, <4 x i1> poison, <4 x i32> zeroinitializer
  %blend = shufflevector <4 x i32> %x, <4 x i32> %y, <4 x i32> <i32 0, i32 5, i32 6, i32 7>
  %r = select <4 x i1> %all, <4 x i32> %blend, <4 x i32> %y
  ret <4 x i32> %r
}

; misses select-of-blend: an open lane
define <4 x i32> @blend_with_an_open_lane(<4 x i1> %c, <4 x i32> %x, <4 x i32> %y) {
  %all = shufflevector <4 x i1> %c, <4 x i1> poison, <4 x i32> zeroinitializer
  %blend = shufflevector <4 x i32> %x, <4 x i32> %y, <4 x i32> <i32 0, i32 5, i32 6, i32 poison>
  %r = select <4 x i1> %all, <4 x i32> %blend, <4 x i32> %y
  ret <4 x i32> %r
}
