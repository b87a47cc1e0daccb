; fires extract-extract
; leaves add extractelement
; shows add nsw <4 x i32>
target triple = "x86_64-unknown-linux-gnu"
define i32 @same_lane(<4 x i32> %x, <4 x i32> %y) {
  %a = extractelement <4 x i32> %x, i32 1
  %b = extractelement <4 x i32> %y, i32 1
  %r = add nsw i32 %a, %b
  ret i32 %r
}

; fires extract-extract
; leaves shufflevector fcmp extractelement
; shows i32 0
target triple = "x86_64-unknown-linux-gnu"
define i1 @compare_in_the_cheaper_lane(<4 x float> %x, <4 x float> %y) {
  %a = extractelement <4 x float> %x, i32 2
  %b = extractelement <4 x float> %y, i32 0
  %r = fcmp olt float %a, %b
  ret i1 %r
}

; fires extract-extract
; leaves shufflevector sub extractelement
; shows <i32 poison, i32 3, i32 poison, i32 poison>
target triple = "x86_64-unknown-linux-gnu"
define i32 @lower_lane_by_default(<4 x i32> %x, <4 x i32> %y) {
  %a = extractelement <4 x i32> %x, i32 1
  %b = extractelement <4 x i32> %y, i32 3
  %r = sub i32 %a, %b
  ret i32 %r
}

; fires extract-extract
; fires moved-lane
; leaves shufflevector sub shufflevector
; shows <i32 poison, i32 poison, i32 poison, i32 1>
; shows <i32 0, i32 1, i32 2, i32 7>
target triple = "x86_64-unknown-linux-gnu"
define <4 x i32> @lane_that_the_insert_wants(<4 x i32> %x, <4 x i32> %y, <4 x i32> %z) {
  %a = extractelement <4 x i32> %x, i32 1
  %b = extractelement <4 x i32> %y, i32 3
  %s = sub i32 %a, %b
  %r = insertelement <4 x i32> %z, i32 %s, i32 3
  ret <4 x i32> %r
}

; fires extract-extract
; leaves add extractelement
target triple = "aarch64-unknown-linux-gnu"
define i32 @scalable_same_lane(<vscale x 4 x i32> %x, <vscale x 4 x i32> %y) {
  %a = extractelement <vscale x 4 x i32> %x, i32 1
  %b = extractelement <vscale x 4 x i32> %y, i32 1
  %r = add i32 %a, %b
  ret i32 %r
}

; misses extract-extract: no shuffle moves one lane of a scalable vector
target triple = "aarch64-unknown-linux-gnu"
define i32 @scalable_other_lanes(<vscale x 4 x i32> %x, <vscale x 4 x i32> %y) {
  %a = extractelement <vscale x 4 x i32> %x, i32 1
  %b = extractelement <vscale x 4 x i32> %y, i32 2
  %r = add i32 %a, %b
  ret i32 %r
}

; misses extract-extract: the division could trap
define i32 @division(<4 x i32> %x, <4 x i32> %y) {
  %a = extractelement <4 x i32> %x, i32 1
  %b = extractelement <4 x i32> %y, i32 1
  %r = udiv i32 %a, %b
  ret i32 %r
}

; misses extract-extract: on sse2
target triple = "x86_64-unknown-linux-gnu"
define i32 @product_on_sse2(<4 x i32> %x, <4 x i32> %y) {
  %a = extractelement <4 x i32> %x, i32 1
  %b = extractelement <4 x i32> %y, i32 1
  %r = mul i32 %a, %b
  ret i32 %r
}

; fires extract-extract
; leaves mul extractelement
target triple = "x86_64-unknown-linux-gnu"
define i32 @product_on_avx2(<4 x i32> %x, <4 x i32> %y) "target-features"="+avx2" {
  %a = extractelement <4 x i32> %x, i32 1
  %b = extractelement <4 x i32> %y, i32 1
  %r = mul i32 %a, %b
  ret i32 %r
}

; misses extract-extract: on avx2
target triple = "x86_64-unknown-linux-gnu"
define i64 @wide_product_on_avx2(<8 x i64> %x, <8 x i64> %y) "target-cpu"="haswell" {
  %a = extractelement <8 x i64> %x, i32 3
  %b = extractelement <8 x i64> %y, i32 3
  %r = mul i64 %a, %b
  ret i64 %r
}

; fires extract-extract
; leaves mul extractelement
target triple = "x86_64-unknown-linux-gnu"
define i64 @wide_product_on_avx512(<8 x i64> %x, <8 x i64> %y) "target-cpu"="x86-64-v4" {
  %a = extractelement <8 x i64> %x, i32 3
  %b = extractelement <8 x i64> %y, i32 3
  %r = mul i64 %a, %b
  ret i64 %r
}

; misses extract-extract: on neon
target triple = "aarch64-unknown-linux-gnu"
define i64 @wide_product_on_neon(<2 x i64> %x, <2 x i64> %y) {
  %a = extractelement <2 x i64> %x, i32 1
  %b = extractelement <2 x i64> %y, i32 1
  %r = mul i64 %a, %b
  ret i64 %r
}

; fires extract-extract
; leaves add extractelement
target triple = "thumbv8.1m.main-none-eabi"
define i32 @sum_on_mve(<4 x i32> %x, <4 x i32> %y) "target-features"="+mve" {
  %a = extractelement <4 x i32> %x, i32 1
  %b = extractelement <4 x i32> %y, i32 1
  %r = add i32 %a, %b
  ret i32 %r
}

; misses extract-extract: on mve
target triple = "thumbv8.1m.main-none-eabi"
define i64 @wide_sum_on_mve(<2 x i64> %x, <2 x i64> %y) "target-features"="+mve" {
  %a = extractelement <2 x i64> %x, i32 1
  %b = extractelement <2 x i64> %y, i32 1
  %r = add i64 %a, %b
  ret i64 %r
}

; misses extract-extract
target triple = "x86_64-unknown-linux-gnu"
define i32 @no_vector_unit(<4 x i32> %x, <4 x i32> %y) "target-features"="-sse" {
  %a = extractelement <4 x i32> %x, i32 1
  %b = extractelement <4 x i32> %y, i32 1
  %r = add i32 %a, %b
  ret i32 %r
}

; fires scalarize
; leaves add insertelement
; shows <i32 6, i32 8, i32 10, i32 12>
define <4 x i32> @two_inserts(i32 %s, i32 %t) {
  %a = insertelement <4 x i32> <i32 1, i32 2, i32 3, i32 4>, i32 %s, i32 1
  %b = insertelement <4 x i32> <i32 5, i32 6, i32 7, i32 8>, i32 %t, i32 1
  %r = add <4 x i32> %a, %b
  ret <4 x i32> %r
}

; fires scalarize
; leaves icmp insertelement
define <4 x i1> @compare_with_a_constant(i32 %s) {
  %a = insertelement <4 x i32> <i32 1, i32 2, i32 3, i32 4>, i32 %s, i32 2
  %r = icmp sgt <4 x i32> <i32 3, i32 3, i32 3, i32 3>, %a
  ret <4 x i1> %r
}

; fires scalarize
; leaves sdiv insertelement
define <4 x i32> @division_keeps_undef_from_poison(i32 %s) {
  %a = insertelement <4 x i32> undef, i32 %s, i32 0
  %r = sdiv <4 x i32> %a, <i32 2, i32 3, i32 4, i32 5>
  ret <4 x i32> %r
}

; misses scalarize: the inserts are at different lanes
define <4 x i32> @inserts_at_two_lanes(i32 %s, i32 %t) {
  %a = insertelement <4 x i32> <i32 1, i32 2, i32 3, i32 4>, i32 %s, i32 1
  %b = insertelement <4 x i32> <i32 5, i32 6, i32 7, i32 8>, i32 %t, i32 2
  %r = add <4 x i32> %a, %b
  ret <4 x i32> %r
}

; misses scalarize: a select's condition
define <4 x i32> @condition_of_a_select(i32 %s, <4 x i32> %x, <4 x i32> %y) {
  %a = insertelement <4 x i32> <i32 1, i32 2, i32 3, i32 4>, i32 %s, i32 2
  %c = icmp sgt <4 x i32> %a, zeroinitializer
  %r = select <4 x i1> %c, <4 x i32> %x, <4 x i32> %y
  ret <4 x i32> %r
}

; misses scalarize
define <4 x i32> @base_not_constant(<4 x i32> %x, i32 %s) {
  %a = insertelement <4 x i32> %x, i32 %s, i32 1
  %r = add <4 x i32> %a, <i32 5, i32 6, i32 7, i32 8>
  ret <4 x i32> %r
}

; fires extracted-compares
; leaves icmp shufflevector and extractelement
; shows <i32 poison, i32 7, i32 poison, i32 -2>
target triple = "x86_64-unknown-linux-gnu"
define i1 @two_lanes_against_constants(<4 x i32> %x) {
  %a = extractelement <4 x i32> %x, i32 3
  %b = extractelement <4 x i32> %x, i32 1
  %c = icmp sgt i32 %a, -2
  %d = icmp sgt i32 %b, 7
  %r = and i1 %c, %d
  ret i1 %r
}

; fires extracted-compares
; leaves fcmp shufflevector xor extractelement
target triple = "aarch64-unknown-linux-gnu"
define i1 @two_float_lanes(<4 x float> %x) {
  %a = extractelement <4 x float> %x, i32 1
  %b = extractelement <4 x float> %x, i32 2
  %c = fcmp olt float %a, 1.0
  %d = fcmp olt float %b, 2.0
  %r = xor i1 %c, %d
  ret i1 %r
}

; misses extracted-compares: the predicates differ
target triple = "x86_64-unknown-linux-gnu"
define i1 @two_predicates(<4 x i32> %x) {
  %a = extractelement <4 x i32> %x, i32 3
  %b = extractelement <4 x i32> %x, i32 1
  %c = icmp sgt i32 %a, -2
  %d = icmp ugt i32 %b, 7
  %r = and i1 %c, %d
  ret i1 %r
}

; misses extracted-compares
target triple = "x86_64-unknown-linux-gnu"
define i1 @logic_that_stops_poison(<4 x i32> %x) {
  %a = extractelement <4 x i32> %x, i32 3
  %b = extractelement <4 x i32> %x, i32 1
  %c = icmp sgt i32 %a, -2
  %d = icmp sgt i32 %b, 7
  %r = select i1 %c, i1 %d, i1 false
  ret i1 %r
}

; fires negated-lane
; leaves fneg shufflevector
target triple = "x86_64-unknown-linux-gnu"
define <4 x float> @negated_lane(<4 x float> %x, <4 x float> %y) {
  %e = extractelement <4 x float> %x, i32 2
  %n = fneg float %e
  %r = insertelement <4 x float> %y, float %n, i32 2
  ret <4 x float> %r
}

; misses negated-lane
target triple = "x86_64-unknown-linux-gnu"
define <4 x float> @zero_minus_a_lane(<4 x float> %x, <4 x float> %y) {
  %e = extractelement <4 x float> %x, i32 2
  %n = fsub float 0.0, %e
  %r = insertelement <4 x float> %y, float %n, i32 2
  ret <4 x float> %r
}
