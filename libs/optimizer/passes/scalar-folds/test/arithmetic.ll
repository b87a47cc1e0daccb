; fires (x+c0)+c1
; leaves add
; shows = add i8 %x, -86
define i8 @x_plus_c0_plus_c1(i8 %x) {
  %a = add nsw i8 %x, 100
  %r = add nsw i8 %a, 70
  ret i8 %r
}

; fires (x+c0)+c1
; leaves add
; shows = add <2 x i8> %x, <i8 -86, i8 -86>
define <2 x i8> @x_plus_c0_plus_c1_on_splats(<2 x i8> %x) {
  %a = add <2 x i8> %x, <i8 100, i8 100>
  %r = add <2 x i8> %a, <i8 70, i8 70>
  ret <2 x i8> %r
}

; misses (x+c0)+c1
define i8 @x_plus_c0_plus_c1_with_a_variable(i8 %x, i8 %y) {
  %a = add i8 %x, %y
  %r = add i8 %a, 70
  ret i8 %r
}

; fires (x-c0)+c1
; leaves add
; shows = add i8 %x, -30
define i8 @x_minus_c0_plus_c1(i8 %x) {
  %a = sub nsw i8 %x, 100
  %r = add nsw i8 %a, 70
  ret i8 %r
}

; fires (x-c0)+c1
; leaves add
; shows = add <2 x i8> %x, <i8 -30, i8 -30>
define <2 x i8> @x_minus_c0_plus_c1_on_splats(<2 x i8> %x) {
  %a = sub <2 x i8> %x, <i8 100, i8 100>
  %r = add <2 x i8> %a, <i8 70, i8 70>
  ret <2 x i8> %r
}

; misses (x-c0)+c1
define i8 @x_minus_c0_plus_c1_with_a_variable(i8 %x, i8 %y) {
  %a = sub i8 %x, %y
  %r = add i8 %a, 70
  ret i8 %r
}

; fires (c0-x)+c1
; leaves sub
; shows = sub i8 -86, %x
define i8 @c0_minus_x_plus_c1(i8 %x) {
  %a = sub nsw i8 100, %x
  %r = add nsw i8 %a, 70
  ret i8 %r
}

; fires (c0-x)+c1
; leaves sub
; shows = sub <2 x i8> <i8 -86, i8 -86>, %x
define <2 x i8> @c0_minus_x_plus_c1_on_splats(<2 x i8> %x) {
  %a = sub <2 x i8> <i8 100, i8 100>, %x
  %r = add <2 x i8> %a, <i8 70, i8 70>
  ret <2 x i8> %r
}

; misses (c0-x)+c1
define i8 @c0_minus_x_plus_c1_with_a_variable(i8 %x, i8 %y) {
  %a = sub i8 %y, %x
  %r = add i8 %a, 70
  ret i8 %r
}

; fires c1-(x+c0)
; leaves sub
; shows = sub i8 -30, %x
define i8 @c1_minus_of_x_plus_c0(i8 %x) {
  %a = add nsw i8 %x, 100
  %r = sub nsw i8 70, %a
  ret i8 %r
}

; fires c1-(x+c0)
; leaves sub
; shows = sub <2 x i8> <i8 -30, i8 -30>, %x
define <2 x i8> @c1_minus_of_x_plus_c0_on_splats(<2 x i8> %x) {
  %a = add <2 x i8> %x, <i8 100, i8 100>
  %r = sub <2 x i8> <i8 70, i8 70>, %a
  ret <2 x i8> %r
}

; misses c1-(x+c0)
define i8 @c1_minus_of_x_plus_c0_with_a_variable(i8 %x, i8 %y) {
  %a = add i8 %x, %y
  %r = sub i8 70, %a
  ret i8 %r
}

; fires (x+c0)-c1
; leaves add
; shows = add i8 %x, 30
define i8 @x_plus_c0_minus_c1(i8 %x) {
  %a = add nsw i8 %x, 100
  %r = sub nsw i8 %a, 70
  ret i8 %r
}

; fires (x+c0)-c1
; leaves add
; shows = add <2 x i8> %x, <i8 30, i8 30>
define <2 x i8> @x_plus_c0_minus_c1_on_splats(<2 x i8> %x) {
  %a = add <2 x i8> %x, <i8 100, i8 100>
  %r = sub <2 x i8> %a, <i8 70, i8 70>
  ret <2 x i8> %r
}

; misses (x+c0)-c1
define i8 @x_plus_c0_minus_c1_with_a_variable(i8 %x, i8 %y) {
  %a = add i8 %x, %y
  %r = sub i8 %a, 70
  ret i8 %r
}

; fires c1-(x-c0)
; leaves sub
; shows = sub i8 -86, %x
define i8 @c1_minus_of_x_minus_c0(i8 %x) {
  %a = sub nsw i8 %x, 100
  %r = sub nsw i8 70, %a
  ret i8 %r
}

; fires c1-(x-c0)
; leaves sub
; shows = sub <2 x i8> <i8 -86, i8 -86>, %x
define <2 x i8> @c1_minus_of_x_minus_c0_on_splats(<2 x i8> %x) {
  %a = sub <2 x i8> %x, <i8 100, i8 100>
  %r = sub <2 x i8> <i8 70, i8 70>, %a
  ret <2 x i8> %r
}

; misses c1-(x-c0)
define i8 @c1_minus_of_x_minus_c0_with_a_variable(i8 %x, i8 %y) {
  %a = sub i8 %x, %y
  %r = sub i8 70, %a
  ret i8 %r
}

; fires c1-(c0-x)
; leaves add
; shows = add i8 %x, -30
define i8 @c1_minus_of_c0_minus_x(i8 %x) {
  %a = sub nsw i8 100, %x
  %r = sub nsw i8 70, %a
  ret i8 %r
}

; fires c1-(c0-x)
; leaves add
; shows = add <2 x i8> %x, <i8 -30, i8 -30>
define <2 x i8> @c1_minus_of_c0_minus_x_on_splats(<2 x i8> %x) {
  %a = sub <2 x i8> <i8 100, i8 100>, %x
  %r = sub <2 x i8> <i8 70, i8 70>, %a
  ret <2 x i8> %r
}

; misses c1-(c0-x)
define i8 @c1_minus_of_c0_minus_x_with_a_variable(i8 %x, i8 %y) {
  %a = sub i8 %y, %x
  %r = sub i8 70, %a
  ret i8 %r
}

; fires (x-c0)-c1
; leaves sub
; shows = sub i8 %x, -86
define i8 @x_minus_c0_minus_c1(i8 %x) {
  %a = sub nsw i8 %x, 100
  %r = sub nsw i8 %a, 70
  ret i8 %r
}

; fires (x-c0)-c1
; leaves sub
; shows = sub <2 x i8> %x, <i8 -86, i8 -86>
define <2 x i8> @x_minus_c0_minus_c1_on_splats(<2 x i8> %x) {
  %a = sub <2 x i8> %x, <i8 100, i8 100>
  %r = sub <2 x i8> %a, <i8 70, i8 70>
  ret <2 x i8> %r
}

; misses (x-c0)-c1
define i8 @x_minus_c0_minus_c1_with_a_variable(i8 %x, i8 %y) {
  %a = sub i8 %x, %y
  %r = sub i8 %a, 70
  ret i8 %r
}

; fires (c0-x)-c1
; leaves sub
; shows = sub i8 30, %x
define i8 @c0_minus_x_minus_c1(i8 %x) {
  %a = sub nsw i8 100, %x
  %r = sub nsw i8 %a, 70
  ret i8 %r
}

; fires (c0-x)-c1
; leaves sub
; shows = sub <2 x i8> <i8 30, i8 30>, %x
define <2 x i8> @c0_minus_x_minus_c1_on_splats(<2 x i8> %x) {
  %a = sub <2 x i8> <i8 100, i8 100>, %x
  %r = sub <2 x i8> %a, <i8 70, i8 70>
  ret <2 x i8> %r
}

; misses (c0-x)-c1
define i8 @c0_minus_x_minus_c1_with_a_variable(i8 %x, i8 %y) {
  %a = sub i8 %y, %x
  %r = sub i8 %a, 70
  ret i8 %r
}

; fires (x+c0)+c1
; leaves add
; shows add i128 %x, 36893488147419103232
define i128 @wide_and_commuted(i128 %x) {
  %a = add i128 18446744073709551616, %x
  %r = add i128 18446744073709551616, %a
  ret i128 %r
}

; fires (x+c0)-c1
; fires identity-operand
; leaves
; shows ret i32 %x
define i32 @constants_cancel(i32 %x) {
  %a = add i32 %x, 5
  %r = sub i32 %a, 5
  ret i32 %r
}

; fires (x+c0)+c1
; leaves add store add
; shows add i32 %x, 12
define i32 @inner_sum_stays_for_its_other_use(i32 %x, ptr %p) {
  %a = add nuw i32 %x, 5
  store i32 %a, ptr %p
  %r = add nuw i32 %a, 7
  ret i32 %r
}

; misses (x+c0)+c1
define <2 x i32> @lanes_differ(<2 x i32> %x) {
  %a = add <2 x i32> %x, <i32 1, i32 2>
  %r = add <2 x i32> %a, <i32 3, i32 3>
  ret <2 x i32> %r
}

; misses (x+c0)+c1
define float @floats(float %x) {
  %a = fadd float %x, 1.0
  %r = fadd float %a, 2.0
  ret float %r
}

; fires absorbing-operand
; leaves
; shows ret i32 -1
define i32 @or_all_ones(i32 %x) {
  %r = or i32 %x, -1
  ret i32 %r
}

; fires absorbing-operand
; leaves
; shows <i32 -1, i32 -1>
define <2 x i32> @or_all_ones_first(<2 x i32> %x) {
  %r = or <2 x i32> <i32 -1, i32 -1>, %x
  ret <2 x i32> %r
}

; fires identity-operand
; leaves
; shows ret i32 %x
define i32 @or_zero(i32 %x) {
  %r = or i32 %x, 0
  ret i32 %r
}

; misses identity-operand
; misses absorbing-operand
define <2 x i32> @or_one_of_each(<2 x i32> %x) {
  %r = or <2 x i32> %x, <i32 0, i32 -1>
  ret <2 x i32> %r
}

; misses identity-operand
define i32 @zero_minus(i32 %x) {
  %r = sub i32 0, %x
  ret i32 %r
}
