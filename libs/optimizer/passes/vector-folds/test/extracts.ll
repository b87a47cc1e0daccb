; fires scalarize-extract
; leaves extractelement add
; shows add nsw i32
define i32 @operation_with_a_constant(<4 x i32> %x) {
  %a = add nsw <4 x i32> %x, <i32 1, i32 2, i32 3, i32 4>
  %r = extractelement <4 x i32> %a, i32 2
  ret i32 %r
}

; fires scalarize-extract
; leaves extractelement icmp
define i1 @compare_with_an_insert(<4 x i32> %x, <4 x i32> %y, i32 %s) {
  %i = insertelement <4 x i32> %y, i32 %s, i32 1
  %a = icmp slt <4 x i32> %x, %i
  %r = extractelement <4 x i1> %a, i32 1
  ret i1 %r
}

; fires scalarize-extract
; leaves load extractelement extractelement mul
define i32 @operation_with_a_load(<4 x i32> %x, ptr %p) {
  %l = load <4 x i32>, ptr %p
  %a = mul <4 x i32> %x, %l
  %r = extractelement <4 x i32> %a, i32 3
  ret i32 %r
}

; fires scalarize-extract
; leaves extractelement fneg
define float @negation(<4 x float> %x) {
  %a = fneg <4 x float> %x
  %r = extractelement <4 x float> %a, i32 3
  ret float %r
}

; fires scalarize-extract
; leaves extractelement sext
define i32 @cast_at_any_lane(<4 x i16> %x, i32 %i) {
  %a = sext <4 x i16> %x to <4 x i32>
  %r = extractelement <4 x i32> %a, i32 %i
  ret i32 %r
}

; fires scalarize-extract
; leaves extractelement add
define i32 @scalable_operation(<vscale x 4 x i32> %x, i32 %s) {
  %i = insertelement <vscale x 4 x i32> poison, i32 %s, i32 0
  %splat = shufflevector <vscale x 4 x i32> %i, <vscale x 4 x i32> poison, <vscale x 4 x i32> zeroinitializer
  %a = add <vscale x 4 x i32> %x, %splat
  %r = extractelement <vscale x 4 x i32> %a, i32 1
  ret i32 %r
}

; misses scalarize-extract: no operand is cheap
define i32 @nothing_cheap(<4 x i32> %x, <4 x i32> %y) {
  %a = add <4 x i32> %x, %y
  %r = extractelement <4 x i32> %a, i32 2
  ret i32 %r
}

; misses scalarize-extract: the vector operation has another use
define i32 @shared_operation(<4 x i32> %x, ptr %p) {
  %a = add <4 x i32> %x, <i32 1, i32 2, i32 3, i32 4>
  store <4 x i32> %a, ptr %p
  %r = extractelement <4 x i32> %a, i32 2
  ret i32 %r
}

; misses scalarize-extract: would make the division trap
define i32 @divisor_at_any_lane(<4 x i32> %x, i32 %i) {
  %a = udiv <4 x i32> <i32 9, i32 9, i32 9, i32 9>, %x
  %r = extractelement <4 x i32> %a, i32 %i
  ret i32 %r
}

; misses scalarize-extract
define i32 @cast_that_changes_the_lanes(<2 x i64> %x) {
  %a = bitcast <2 x i64> %x to <4 x i32>
  %r = extractelement <4 x i32> %a, i32 1
  ret i32 %r
}

; fires scalarize-phi
; leaves extractelement br phi phi add icmp add br
define i32 @one_lane_of_a_recurrence(<4 x i32> %x) {
entry:
  br label %loop
loop:
  %v = phi <4 x i32> [ %x, %entry ], [ %next, %loop ]
  %n = phi i8 [ 0, %entry ], [ %m, %loop ]
  %r = extractelement <4 x i32> %v, i32 1
  %m = add i8 %n, 1
  %done = icmp eq i8 %m, 5
  %next = add <4 x i32> %v, <i32 1, i32 2, i32 3, i32 4>
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %r
}

; misses scalarize-phi
define i32 @two_lanes_of_a_recurrence(<4 x i32> %x) {
entry:
  br label %loop
loop:
  %v = phi <4 x i32> [ %x, %entry ], [ %next, %loop ]
  %r = extractelement <4 x i32> %v, i32 1
  %n = extractelement <4 x i32> %v, i32 0
  %done = icmp eq i32 %n, 5
  %next = add <4 x i32> %v, <i32 1, i32 2, i32 3, i32 4>
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %r
}

; fires extract-of-bitcast
; leaves bitcast
define float @same_lane_width(<4 x i32> %v, i32 %s) {
  %i = insertelement <4 x i32> %v, i32 %s, i32 2
  %b = bitcast <4 x i32> %i to <4 x float>
  %r = extractelement <4 x float> %b, i32 2
  ret float %r
}

; fires extract-of-bitcast
; leaves lshr trunc
; shows lshr i32 %x, 8
define i8 @byte_of_an_integer(i32 %x) {
  %b = bitcast i32 %x to <4 x i8>
  %r = extractelement <4 x i8> %b, i32 1
  ret i8 %r
}

; fires extract-of-bitcast
; leaves lshr trunc
; shows lshr i32 %x, 16
target datalayout = "E"
define i8 @byte_of_an_integer_big_endian(i32 %x) {
  %b = bitcast i32 %x to <4 x i8>
  %r = extractelement <4 x i8> %b, i32 1
  ret i8 %r
}

; fires extract-of-bitcast
; leaves trunc
define i32 @half_of_an_inserted_scalar(<2 x i64> %v, i64 %s) {
  %i = insertelement <2 x i64> %v, i64 %s, i32 1
  %b = bitcast <2 x i64> %i to <4 x i32>
  %r = extractelement <4 x i32> %b, i32 2
  ret i32 %r
}

; fires extract-of-bitcast
; leaves lshr trunc
target datalayout = "E"
define i32 @half_of_an_inserted_scalar_big_endian(<2 x i64> %v, i64 %s) {
  %i = insertelement <2 x i64> %v, i64 %s, i32 1
  %b = bitcast <2 x i64> %i to <4 x i32>
  %r = extractelement <4 x i32> %b, i32 2
  ret i32 %r
}

; misses extract-of-bitcast: the integer is too wide
define i32 @part_of_a_wide_integer(i128 %x) {
  %b = bitcast i128 %x to <4 x i32>
  %r = extractelement <4 x i32> %b, i32 2
  ret i32 %r
}

; misses extract-of-bitcast: would take more instructions
define i8 @part_of_a_shared_bitcast(i32 %x, ptr %p) {
  %b = bitcast i32 %x to <4 x i8>
  store <4 x i8> %b, ptr %p
  %r = extractelement <4 x i8> %b, i32 1
  ret i8 %r
}

; misses extract-of-bitcast
define i64 @lane_of_two_inserted_scalars(<4 x i32> %v, i32 %s) {
  %i = insertelement <4 x i32> %v, i32 %s, i32 0
  %b = bitcast <4 x i32> %i to <2 x i64>
  %r = extractelement <2 x i64> %b, i32 0
  ret i64 %r
}
