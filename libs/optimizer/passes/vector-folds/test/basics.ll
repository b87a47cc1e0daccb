; fires lane-out-of-range
; leaves
; shows ret i32 poison
define i32 @extract_out_of_range(<4 x i32> %x) {
  %r = extractelement <4 x i32> %x, i32 4
  ret i32 %r
}

; fires lane-out-of-range
; leaves
; shows ret <4 x i32> poison
define <4 x i32> @insert_far_out_of_range(<4 x i32> %x, i32 %s) {
  %r = insertelement <4 x i32> %x, i32 %s, i128 18446744073709551616
  ret <4 x i32> %r
}

; misses lane-out-of-range
define i32 @scalable_lane_may_exist(<vscale x 4 x i32> %x) {
  %r = extractelement <vscale x 4 x i32> %x, i32 4
  ret i32 %r
}

; misses lane-out-of-range
define i32 @undef_index_too_narrow_to_leave(<4 x i32> %x) {
  %r = extractelement <4 x i32> %x, i2 undef
  ret i32 %r
}

; fires extract-of-insert
; leaves
; shows ret i32 %s
define i32 @extract_through_inserts_and_shuffles(<4 x i32> %x, i32 %s, i32 %t) {
  %a = insertelement <4 x i32> %x, i32 %s, i32 1
  %b = insertelement <4 x i32> %a, i32 %t, i32 2
  %c = shufflevector <4 x i32> %b, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %r = extractelement <4 x i32> %c, i32 2
  ret i32 %r
}

; fires extract-of-insert
; leaves
; shows ret i32 %s
define i32 @extract_at_the_same_variable_lane(<vscale x 4 x i32> %x, i32 %s, i32 %i) {
  %a = insertelement <vscale x 4 x i32> %x, i32 %s, i32 %i
  %r = extractelement <vscale x 4 x i32> %a, i32 %i
  ret i32 %r
}

; misses extract-of-insert
; misses extract-past-insert: the insert may be at the same lane
define i32 @extract_of_insert_at_any_lane(<4 x i32> %x, i32 %s, i32 %i) {
  %a = insertelement <4 x i32> %x, i32 %s, i32 %i
  %r = extractelement <4 x i32> %a, i32 1
  ret i32 %r
}

; fires extract-past-insert
; leaves extractelement
define i32 @extract_of_another_lane(<4 x i32> %x, i32 %s) {
  %a = insertelement <4 x i32> %x, i32 %s, i32 0
  %r = extractelement <4 x i32> %a, i32 1
  ret i32 %r
}

; fires extract-of-shuffle
; leaves extractelement
; shows %y, i64 2
define i32 @extract_of_shuffle(<4 x i32> %x, <4 x i32> %y) {
  %a = shufflevector <4 x i32> %x, <4 x i32> %y, <4 x i32> <i32 1, i32 6, i32 0, i32 7>
  %r = extractelement <4 x i32> %a, i32 1
  ret i32 %r
}

; fires extract-of-shuffle
; leaves extractelement
define i32 @any_lane_of_a_splat(<4 x i32> %x, i32 %i) {
  %a = shufflevector <4 x i32> %x, <4 x i32> poison, <4 x i32> <i32 2, i32 2, i32 poison, i32 2>
  %r = extractelement <4 x i32> %a, i32 %i
  ret i32 %r
}

; misses extract-of-shuffle: the lane is not constant
define i32 @any_lane_of_a_shuffle(<4 x i32> %x, <4 x i32> %y, i32 %i) {
  %a = shufflevector <4 x i32> %x, <4 x i32> %y, <4 x i32> <i32 1, i32 6, i32 0, i32 7>
  %r = extractelement <4 x i32> %a, i32 %i
  ret i32 %r
}

; fires needless-insert
; leaves
define <4 x i32> @insert_of_the_same_lane(<4 x i32> %x, i32 %i) {
  %e = extractelement <4 x i32> %x, i32 %i
  %r = insertelement <4 x i32> %x, i32 %e, i32 %i
  ret <4 x i32> %r
}

; fires needless-insert
; leaves
define <4 x i32> @insert_of_poison(<4 x i32> %x) {
  %r = insertelement <4 x i32> %x, i32 poison, i32 1
  ret <4 x i32> %r
}

; fires needless-insert
; leaves
define <4 x i32> @insert_of_undef_over_no_poison(<4 x i32> noundef %x) {
  %r = insertelement <4 x i32> %x, i32 undef, i32 1
  ret <4 x i32> %r
}

; misses needless-insert: may be poison
define <4 x i32> @insert_of_undef(<4 x i32> %x) {
  %r = insertelement <4 x i32> %x, i32 undef, i32 1
  ret <4 x i32> %r
}

; fires overwritten-insert
; leaves insertelement
define <4 x i32> @overwritten(<4 x i32> %x, i32 %s, i32 %t, i32 %i) {
  %a = insertelement <4 x i32> %x, i32 %s, i32 %i
  %r = insertelement <4 x i32> %a, i32 %t, i32 %i
  ret <4 x i32> %r
}

; misses overwritten-insert
define <4 x i32> @maybe_overwritten(<4 x i32> %x, i32 %s, i32 %t, i32 %i, i32 %j) {
  %a = insertelement <4 x i32> %x, i32 %s, i32 %i
  %r = insertelement <4 x i32> %a, i32 %t, i32 %j
  ret <4 x i32> %r
}

; fires unused-lanes
; leaves insertelement insertelement
define <4 x i32> @overwritten_further_on(<4 x i32> %x, i32 %s, i32 %t, i32 %u) {
  %a = insertelement <4 x i32> %x, i32 %s, i32 0
  %b = insertelement <4 x i32> %a, i32 %t, i32 1
  %r = insertelement <4 x i32> %b, i32 %u, i32 0
  ret <4 x i32> %r
}

; fires unused-lanes
; leaves mul shufflevector
define <2 x i32> @insert_that_no_lane_reads(<4 x i32> %x, <4 x i32> %y, i32 %s) {
  %a = insertelement <4 x i32> %x, i32 %s, i32 3
  %b = mul <4 x i32> %a, %y
  %r = shufflevector <4 x i32> %b, <4 x i32> poison, <2 x i32> <i32 1, i32 0>
  ret <2 x i32> %r
}

; misses unused-lanes
define <2 x i32> @unread_lane_of_a_divisor(<4 x i32> %x, <4 x i32> %y, i32 %s) {
  %a = insertelement <4 x i32> %x, i32 %s, i32 3
  %b = udiv <4 x i32> %y, %a
  %r = shufflevector <4 x i32> %b, <4 x i32> poison, <2 x i32> <i32 1, i32 0>
  ret <2 x i32> %r
}

; misses unused-lanes
define <2 x i32> @lane_that_another_user_reads(<4 x i32> %x, <4 x i32> %y, i32 %s, ptr %p) {
  %a = insertelement <4 x i32> %x, i32 %s, i32 3
  %b = mul <4 x i32> %a, %y
  store <4 x i32> %b, ptr %p
  %r = shufflevector <4 x i32> %b, <4 x i32> poison, <2 x i32> <i32 1, i32 0>
  ret <2 x i32> %r
}

; fires bitcast-of-bitcast
; leaves
define <4 x i32> @there_and_back(<4 x i32> %x) {
  %a = bitcast <4 x i32> %x to <2 x i64>
  %r = bitcast <2 x i64> %a to <4 x i32>
  ret <4 x i32> %r
}

; misses bitcast-of-bitcast
define <4 x i32> @through_a_pair_of_doubles(<4 x i32> %x) {
  %a = bitcast <4 x i32> %x to ppc_fp128
  %r = bitcast ppc_fp128 %a to <4 x i32>
  ret <4 x i32> %r
}

; fires constant-select-to-shuffle
; leaves shufflevector
; shows <i32 0, i32 5, i32 6, i32 3>
define <4 x i32> @constant_condition(<4 x i32> %x, <4 x i32> %y) {
  %r = select <4 x i1> <i1 true, i1 false, i1 false, i1 true>, <4 x i32> %x, <4 x i32> %y
  ret <4 x i32> %r
}

; misses constant-select-to-shuffle
define <4 x i32> @variable_condition(<4 x i1> %c, <4 x i32> %x, <4 x i32> %y) {
  %r = select <4 x i1> %c, <4 x i32> %x, <4 x i32> %y
  ret <4 x i32> %r
}

; fires constant-folding
; leaves
; shows ret i64 8589934595
define i64 @constants() {
  %a = add <4 x i32> <i32 1, i32 2, i32 3, i32 4>, <i32 1, i32 1, i32 1, i32 1>
  %b = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 1, i32 0, i32 2, i32 3>
  %c = bitcast <4 x i32> %b to <2 x i64>
  %r = extractelement <2 x i64> %c, i32 0
  ret i64 %r
}

; fires constant-folding
; leaves
; shows ret i64 12884901890
target datalayout = "E"
define i64 @constants_big_endian() {
  %a = add <4 x i32> <i32 1, i32 2, i32 3, i32 4>, <i32 1, i32 1, i32 1, i32 1>
  %b = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 1, i32 0, i32 2, i32 3>
  %c = bitcast <4 x i32> %b to <2 x i64>
  %r = extractelement <2 x i64> %c, i32 0
  ret i64 %r
}

; misses constant-folding
define float @subnormal_depends_on_the_mode() {
  %r = fmul float 0x36A0000000000000, 2.0
  ret float %r
}

; fires identity-operand
; fires absorbing-operand
; leaves
; shows ret <4 x i32> %x
define <4 x i32> @trivial_operands(<4 x i32> %x, <4 x i32> %y) {
  %a = and <4 x i32> %y, zeroinitializer
  %r = add <4 x i32> %x, %a
  ret <4 x i32> %r
}

; misses identity-operand
; misses absorbing-operand
define <4 x i32> @nearly_trivial_operands(<4 x i32> %x) {
  %a = and <4 x i32> %x, <i32 0, i32 0, i32 0, i32 1>
  %r = sub <4 x i32> zeroinitializer, %a
  ret <4 x i32> %r
}

; fires dead-code
; leaves load
define i32 @unused_result(i32 %x, ptr %p) {
  %unused = udiv i32 1, %x
  %r = load i32, ptr %p
  ret i32 %r
}

; fires dead-code
; leaves load call
define void @dead_code(<4 x i32> %x, ptr %p) {
  %a = add <4 x i32> %x, %x
  %b = extractelement <4 x i32> %a, i32 0
  %plain = load i32, ptr %p
  %kept = load volatile i32, ptr %p
  %called = call i32 @g()
  ret void
}
declare i32 @g()

; misses dead-code
; misses extract-past-insert
define i32 @code_that_never_runs_may_use_itself(i32 %s) {
  ret i32 %s
never:
  %v = insertelement <4 x i32> %v, i32 %s, i32 0
  %r = extractelement <4 x i32> %v, i32 1
  ret i32 %r
}

; fires constant-address
; leaves
; shows ret ptr getelementptr (i32, ptr @table, i64 1)
define ptr @address_in_a_global() {
  %r = getelementptr i32, ptr @table, i64 1
  ret ptr %r
}
@table = global [4 x i32] zeroinitializer

; fires constant-address
; leaves
; shows ret ptr poison
define ptr @address_from_poison(i64 %i) {
  %r = getelementptr i32, ptr poison, i64 %i
  ret ptr %r
}

; misses constant-address
define ptr @each_thread_has_its_own_address() {
  %r = getelementptr i32, ptr @own, i64 1
  ret ptr %r
}
@own = thread_local global [4 x i32] zeroinitializer
