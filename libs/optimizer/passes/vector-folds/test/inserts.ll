; fires insert-chain-to-splat
; leaves insertelement shufflevector
; shows zeroinitializer
define <4 x i32> @splat_over_any_base(<4 x i32> %v, i32 %s) {
  %a = insertelement <4 x i32> %v, i32 %s, i32 2
  %b = insertelement <4 x i32> %a, i32 %s, i32 0
  %c = insertelement <4 x i32> %b, i32 %s, i32 3
  %r = insertelement <4 x i32> %c, i32 %s, i32 1
  ret <4 x i32> %r
}

; fires insert-chain-to-splat
; leaves insertelement shufflevector
; shows <i32 poison, i32 0, i32 poison, i32 0>
define <4 x i32> @partial_splat_over_poison(i32 %s) {
  %a = insertelement <4 x i32> poison, i32 %s, i32 1
  %r = insertelement <4 x i32> %a, i32 %s, i32 3
  ret <4 x i32> %r
}

; misses insert-chain-to-splat: the lanes that are not written would become poison
define <4 x i32> @partial_splat_over_undef(i32 %s) {
  %a = insertelement <4 x i32> undef, i32 %s, i32 1
  %r = insertelement <4 x i32> %a, i32 %s, i32 3
  ret <4 x i32> %r
}

; misses insert-chain-to-splat: the lanes that are not written would become poison
define <4 x i32> @partial_splat_over_a_value(<4 x i32> %v, i32 %s) {
  %a = insertelement <4 x i32> %v, i32 %s, i32 0
  %r = insertelement <4 x i32> %a, i32 %s, i32 1
  ret <4 x i32> %r
}

; misses insert-chain-to-splat: an insert of the chain has another use
define <4 x i32> @splat_with_a_shared_insert(i32 %s, ptr %p) {
  %a = insertelement <4 x i32> poison, i32 %s, i32 1
  store <4 x i32> %a, ptr %p
  %r = insertelement <4 x i32> %a, i32 %s, i32 2
  ret <4 x i32> %r
}

; misses insert-chain-to-splat
define <vscale x 4 x i32> @four_lanes_are_no_scalable_splat(i32 %s) {
  %a = insertelement <vscale x 4 x i32> poison, i32 %s, i32 0
  %b = insertelement <vscale x 4 x i32> %a, i32 %s, i32 1
  %c = insertelement <vscale x 4 x i32> %b, i32 %s, i32 2
  %r = insertelement <vscale x 4 x i32> %c, i32 %s, i32 3
  ret <vscale x 4 x i32> %r
}

; fires insert-into-splat
; leaves insertelement shufflevector
; shows <i32 0, i32 poison, i32 0, i32 0>
define <4 x i32> @into_its_own_splat(i32 %s) {
  %a = insertelement <4 x i32> poison, i32 %s, i32 0
  %b = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 0, i32 poison, i32 0, i32 poison>
  %r = insertelement <4 x i32> %b, i32 %s, i32 3
  ret <4 x i32> %r
}

; misses insert-into-splat
define <4 x i32> @into_another_splat(i32 %s, i32 %t) {
  %a = insertelement <4 x i32> poison, i32 %s, i32 0
  %b = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 0, i32 poison, i32 0, i32 poison>
  %r = insertelement <4 x i32> %b, i32 %t, i32 3
  ret <4 x i32> %r
}

; misses insert-into-splat: the shuffle is no splat of lane 0
define <4 x i32> @into_no_splat(<4 x i32> %v, i32 %s) {
  %a = insertelement <4 x i32> %v, i32 %s, i32 0
  %b = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 0, i32 2, i32 0, i32 poison>
  %r = insertelement <4 x i32> %b, i32 %s, i32 3
  ret <4 x i32> %r
}

; fires insert-into-identity-shuffle
; leaves shufflevector
; shows <i32 0, i32 1, i32 poison, i32 poison>
define <4 x i32> @into_widening_identity(<2 x i32> %x) {
  %w = shufflevector <2 x i32> %x, <2 x i32> poison, <4 x i32> <i32 0, i32 poison, i32 poison, i32 poison>
  %e = extractelement <2 x i32> %x, i32 1
  %r = insertelement <4 x i32> %w, i32 %e, i32 1
  ret <4 x i32> %r
}

; fires insert-into-identity-shuffle
; leaves shufflevector
; shows <i32 0, i32 1, i32 2, i32 3>
define <4 x i32> @into_narrowing_identity(<8 x i32> %x) {
  %w = shufflevector <8 x i32> %x, <8 x i32> poison, <4 x i32> <i32 0, i32 1, i32 poison, i32 3>
  %e = extractelement <8 x i32> %x, i32 2
  %r = insertelement <4 x i32> %w, i32 %e, i32 2
  ret <4 x i32> %r
}

; misses insert-into-identity-shuffle: the lane is extracted from another position
define <4 x i32> @into_identity_from_another_lane(<8 x i32> %x) {
  %w = shufflevector <8 x i32> %x, <8 x i32> poison, <4 x i32> <i32 0, i32 1, i32 poison, i32 3>
  %e = extractelement <8 x i32> %x, i32 6
  %r = insertelement <4 x i32> %w, i32 %e, i32 2
  ret <4 x i32> %r
}

; fires constant-insert-into-shuffle
; leaves shufflevector
; shows <i32 0, i32 5, i32 6, i32 3>
define <4 x i32> @constant_into_blend(<4 x i32> %x) {
  %b = shufflevector <4 x i32> %x, <4 x i32> <i32 1, i32 2, i32 3, i32 4>, <4 x i32> <i32 0, i32 5, i32 2, i32 3>
  %r = insertelement <4 x i32> %b, i32 9, i32 2
  ret <4 x i32> %r
}

; misses constant-insert-into-shuffle: the shuffle moves lanes
define <4 x i32> @constant_into_moving_shuffle(<4 x i32> %x) {
  %b = shufflevector <4 x i32> %x, <4 x i32> <i32 1, i32 2, i32 3, i32 4>, <4 x i32> <i32 3, i32 6, i32 poison, i32 0>
  %r = insertelement <4 x i32> %b, i32 9, i32 2
  ret <4 x i32> %r
}

; misses constant-insert-into-shuffle: the shuffle has another use
define <4 x i32> @constant_into_shared_blend(<4 x i32> %x, ptr %p) {
  %b = shufflevector <4 x i32> %x, <4 x i32> <i32 1, i32 2, i32 3, i32 4>, <4 x i32> <i32 0, i32 5, i32 2, i32 3>
  store <4 x i32> %b, ptr %p
  %r = insertelement <4 x i32> %b, i32 9, i32 2
  ret <4 x i32> %r
}

; fires constant-inserts-to-shuffle
; leaves shufflevector
; shows <i32 0, i32 5, i32 2, i32 7>
define <4 x i32> @two_constants(<4 x i32> %x) {
  %a = insertelement <4 x i32> %x, i32 7, i32 1
  %r = insertelement <4 x i32> %a, i32 8, i32 3
  ret <4 x i32> %r
}

; misses constant-inserts-to-shuffle: the first insert has another use
define <4 x i32> @two_constants_one_shared(<4 x i32> %x, ptr %p) {
  %a = insertelement <4 x i32> %x, i32 7, i32 1
  store <4 x i32> %a, ptr %p
  %r = insertelement <4 x i32> %a, i32 8, i32 3
  ret <4 x i32> %r
}

; fires hoist-constant-insert
; leaves insertelement
; shows <i32 1, i32 2, i32 9, i32 4>
define <4 x i32> @hoist_into_constant(i32 %s) {
  %a = insertelement <4 x i32> <i32 1, i32 2, i32 3, i32 4>, i32 %s, i32 0
  %r = insertelement <4 x i32> %a, i32 9, i32 2
  ret <4 x i32> %r
}

; misses hoist-constant-insert: the other insert may be at the same lane
define <4 x i32> @hoist_past_variable_lane(i32 %s, i32 %i) {
  %a = insertelement <4 x i32> <i32 1, i32 2, i32 3, i32 4>, i32 %s, i32 %i
  %r = insertelement <4 x i32> %a, i32 9, i32 2
  ret <4 x i32> %r
}

; fires narrow-insert
; leaves insertelement zext
define <4 x i32> @narrow_zext(<4 x i16> %v, i16 %s, i32 %i) {
  %w = zext <4 x i16> %v to <4 x i32>
  %t = zext i16 %s to i32
  %r = insertelement <4 x i32> %w, i32 %t, i32 %i
  ret <4 x i32> %r
}

; fires narrow-insert
; leaves insertelement sext
define <4 x i32> @narrow_sext(<4 x i16> %v, i16 %s) {
  %w = sext <4 x i16> %v to <4 x i32>
  %t = sext i16 %s to i32
  %r = insertelement <4 x i32> %w, i32 %t, i32 1
  ret <4 x i32> %r
}

; fires narrow-insert
; leaves insertelement fpext
define <4 x double> @narrow_fpext(<4 x float> %v, float %s) {
  %w = fpext <4 x float> %v to <4 x double>
  %t = fpext float %s to double
  %r = insertelement <4 x double> %w, double %t, i32 1
  ret <4 x double> %r
}

; fires narrow-insert
; leaves insertelement zext
; shows = zext <
define <4 x i32> @narrow_drops_a_flag_of_one_side(<4 x i16> %v, i16 %s) {
  %w = zext nneg <4 x i16> %v to <4 x i32>
  %t = zext i16 %s to i32
  %r = insertelement <4 x i32> %w, i32 %t, i32 1
  ret <4 x i32> %r
}

; misses narrow-insert: the two extensions differ
define <4 x i32> @narrow_mixed(<4 x i16> %v, i16 %s) {
  %w = zext <4 x i16> %v to <4 x i32>
  %t = sext i16 %s to i32
  %r = insertelement <4 x i32> %w, i32 %t, i32 1
  ret <4 x i32> %r
}

; misses narrow-insert: the two extensions differ
define <4 x i32> @narrow_from_other_widths(<4 x i16> %v, i8 %s) {
  %w = zext <4 x i16> %v to <4 x i32>
  %t = zext i8 %s to i32
  %r = insertelement <4 x i32> %w, i32 %t, i32 1
  ret <4 x i32> %r
}

; fires truncated-halves
; leaves insertelement bitcast
define <4 x i16> @halves_little_endian(i32 %x, <4 x i16> %v) {
  %s = lshr i32 %x, 16
  %high = trunc i32 %s to i16
  %low = trunc i32 %x to i16
  %a = insertelement <4 x i16> poison, i16 %low, i32 2
  %r = insertelement <4 x i16> %a, i16 %high, i32 3
  ret <4 x i16> %r
}

; fires truncated-halves
; leaves insertelement bitcast
define <4 x i16> @halves_over_undef(i32 %x, <4 x i16> %v) {
  %s = lshr i32 %x, 16
  %high = trunc i32 %s to i16
  %low = trunc i32 %x to i16
  %a = insertelement <4 x i16> undef, i16 %low, i32 0
  %r = insertelement <4 x i16> %a, i16 %high, i32 1
  ret <4 x i16> %r
}

; fires truncated-halves
; leaves insertelement bitcast
target datalayout = "E"
define <4 x i16> @halves_big_endian(i32 %x, <4 x i16> %v) {
  %s = lshr i32 %x, 16
  %high = trunc i32 %s to i16
  %low = trunc i32 %x to i16
  %a = insertelement <4 x i16> poison, i16 %low, i32 3
  %r = insertelement <4 x i16> %a, i16 %high, i32 2
  ret <4 x i16> %r
}

; misses truncated-halves: in the target's byte order
define <4 x i16> @halves_swapped_little_endian(i32 %x, <4 x i16> %v) {
  %s = lshr i32 %x, 16
  %high = trunc i32 %s to i16
  %low = trunc i32 %x to i16
  %a = insertelement <4 x i16> poison, i16 %low, i32 3
  %r = insertelement <4 x i16> %a, i16 %high, i32 2
  ret <4 x i16> %r
}

; misses truncated-halves: in the target's byte order
target datalayout = "E"
define <4 x i16> @halves_swapped_big_endian(i32 %x, <4 x i16> %v) {
  %s = lshr i32 %x, 16
  %high = trunc i32 %s to i16
  %low = trunc i32 %x to i16
  %a = insertelement <4 x i16> poison, i16 %low, i32 2
  %r = insertelement <4 x i16> %a, i16 %high, i32 3
  ret <4 x i16> %r
}

; misses truncated-halves: even-numbered pair
define <4 x i16> @halves_from_an_odd_lane(i32 %x, <4 x i16> %v) {
  %s = lshr i32 %x, 16
  %high = trunc i32 %s to i16
  %low = trunc i32 %x to i16
  %a = insertelement <4 x i16> poison, i16 %low, i32 1
  %r = insertelement <4 x i16> %a, i16 %high, i32 2
  ret <4 x i16> %r
}

; misses truncated-halves: the lane count is odd
define <3 x i16> @halves_of_three_lanes(i32 %x, <3 x i16> %v) {
  %s = lshr i32 %x, 16
  %high = trunc i32 %s to i16
  %low = trunc i32 %x to i16
  %a = insertelement <3 x i16> poison, i16 %low, i32 0
  %r = insertelement <3 x i16> %a, i16 %high, i32 1
  ret <3 x i16> %r
}

; misses truncated-halves: would spread to its neighbour
define <4 x i16> @halves_over_a_value(i32 %x, <4 x i16> %v) {
  %s = lshr i32 %x, 16
  %high = trunc i32 %s to i16
  %low = trunc i32 %x to i16
  %a = insertelement <4 x i16> %v, i16 %low, i32 0
  %r = insertelement <4 x i16> %a, i16 %high, i32 1
  ret <4 x i16> %r
}

; misses truncated-halves: the parts are not the halves
define <4 x i16> @halves_shifted_too_little(i32 %x, <4 x i16> %v) {
  %s = lshr i32 %x, 8
  %high = trunc i32 %s to i16
  %low = trunc i32 %x to i16
  %a = insertelement <4 x i16> poison, i16 %low, i32 0
  %r = insertelement <4 x i16> %a, i16 %high, i32 1
  ret <4 x i16> %r
}

; fires extracts-and-inserts-to-shuffle
; leaves shufflevector
; shows <i32 0, i32 5, i32 1, i32 6>
define <4 x i32> @lanes_of_two_vectors(<4 x i32> %x, <4 x i32> %y) {
  %x3 = extractelement <4 x i32> %x, i32 0
  %y1 = extractelement <4 x i32> %y, i32 1
  %x1 = extractelement <4 x i32> %x, i32 1
  %y2 = extractelement <4 x i32> %y, i32 2
  %a = insertelement <4 x i32> poison, i32 %x3, i32 0
  %b = insertelement <4 x i32> %a, i32 %y1, i32 1
  %c = insertelement <4 x i32> %b, i32 %x1, i32 2
  %r = insertelement <4 x i32> %c, i32 %y2, i32 3
  ret <4 x i32> %r
}

; fires extracts-and-inserts-to-shuffle
; leaves shufflevector shufflevector
define <4 x i32> @lanes_of_three_vectors(<4 x i32> %x, <4 x i32> %y, <4 x i32> %z) {
  %e = extractelement <4 x i32> %y, i32 3
  %f = extractelement <4 x i32> %z, i32 0
  %a = insertelement <4 x i32> %x, i32 %e, i32 0
  %r = insertelement <4 x i32> %a, i32 %f, i32 1
  ret <4 x i32> %r
}

; fires extracts-and-inserts-to-shuffle
; leaves shufflevector
; shows <4 x i32> undef
define <4 x i32> @lanes_over_undef_stay_undef(<4 x i32> %x) {
  %e = extractelement <4 x i32> %x, i32 3
  %r = insertelement <4 x i32> undef, i32 %e, i32 0
  ret <4 x i32> %r
}

; fires extracts-and-inserts-to-shuffle
; leaves shufflevector extractelement store shufflevector
; shows %f = extractelement <4 x i32>
define <4 x i32> @narrow_source_is_widened(<4 x i32> %x, <2 x i32> %n, ptr %p) {
  %f = extractelement <2 x i32> %n, i32 0
  store i32 %f, ptr %p
  %e = extractelement <2 x i32> %n, i32 1
  %r = insertelement <4 x i32> %x, i32 %e, i32 2
  ret <4 x i32> %r
}

; fires extracts-and-inserts-to-shuffle
; leaves br shufflevector shufflevector
define <4 x i32> @narrow_source_from_another_block(<4 x i32> %x, <2 x i32> %n) {
  %e = extractelement <2 x i32> %n, i32 1
  br label %next
next:
  %r = insertelement <4 x i32> %x, i32 %e, i32 2
  ret <4 x i32> %r
}

; misses extracts-and-inserts-to-shuffle: the source is wider than the result
define <4 x i32> @wide_source(<4 x i32> %x, <8 x i32> %w) {
  %e = extractelement <8 x i32> %w, i32 6
  %r = insertelement <4 x i32> %x, i32 %e, i32 2
  ret <4 x i32> %r
}

; misses extracts-and-inserts-to-shuffle
define <4 x i32> @lane_not_constant(<4 x i32> %x, <4 x i32> %y, i32 %i) {
  %e = extractelement <4 x i32> %y, i32 %i
  %r = insertelement <4 x i32> %x, i32 %e, i32 2
  ret <4 x i32> %r
}

; misses extracts-and-inserts-to-shuffle
define <vscale x 4 x i32> @scalable_lanes(<vscale x 4 x i32> %x, <vscale x 4 x i32> %y) {
  %e = extractelement <vscale x 4 x i32> %y, i32 1
  %r = insertelement <vscale x 4 x i32> %x, i32 %e, i32 2
  ret <vscale x 4 x i32> %r
}

; fires constant-insert-into-permutation
; leaves shufflevector
; shows <i32 3, i32 5, i32 1, i32 0>
define <4 x i32> @constant_into_a_reversal(<4 x i32> %x, ptr %p) {
  %s = shufflevector <4 x i32> %x, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %r = insertelement <4 x i32> %s, i32 7, i32 1
  ret <4 x i32> %r
}

; misses constant-insert-into-permutation: another use
define <4 x i32> @reversal_is_stored_too(<4 x i32> %x, ptr %p) {
  %s = shufflevector <4 x i32> %x, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  store <4 x i32> %s, ptr %p
  %r = insertelement <4 x i32> %s, i32 7, i32 1
  ret <4 x i32> %r
}
