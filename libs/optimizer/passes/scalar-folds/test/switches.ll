; fires constant-switch
; leaves br br
; shows ret i32 %y
define i32 @matching_case(i32 %x, i32 %y) {
  switch i32 2, label %other [ i32 1, label %one i32 2, label %two ]
one:
  br label %join
two:
  br label %join
other:
  br label %join
join:
  %r = phi i32 [ %x, %one ], [ %y, %two ], [ 0, %other ]
  ret i32 %r
}

; fires constant-switch
; fires constant-folding
; leaves br
; shows ret i32 7
define i32 @default_after_folding(i32 %x) {
  %c = add i32 4, 5
  switch i32 %c, label %other [ i32 1, label %one ]
one:
  ret i32 %x
other:
  ret i32 7
}

; fires constant-switch
; leaves br br phi
; shows [ %x, %entry ], [ %y, %choose ]
define i32 @several_edges_to_one_block(i1 %b, i32 %x, i32 %y) {
entry:
  br i1 %b, label %join, label %choose
choose:
  switch i8 1, label %join [ i8 1, label %join i8 2, label %join ]
join:
  %r = phi i32 [ %x, %entry ], [ %y, %choose ], [ %y, %choose ], [ %y, %choose ]
  ret i32 %r
}

; fires constant-switch
; leaves br add
; shows add i32 %x, 3
define i32 @loop_that_is_cut_off(i32 %x) {
entry:
  switch i32 0, label %exit [ i32 1, label %loop ]
loop:
  %i = phi i32 [ %x, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, 9
  br i1 %done, label %exit, label %loop
exit:
  %last = phi i32 [ %x, %entry ], [ %next, %loop ]
  %a = add i32 %last, 1
  %r = add i32 %a, 2
  ret i32 %r
}

; fires constant-switch
; leaves br br br
; shows ret i32 5
define i32 @one_switch_decides_the_next(i32 %x) {
  switch i32 1, label %no [ i32 1, label %yes ]
yes:
  br label %join
no:
  br label %join
join:
  %c = phi i32 [ 3, %yes ], [ %x, %no ]
  switch i32 %c, label %other [ i32 3, label %three ]
other:
  ret i32 %x
three:
  ret i32 5
}

; fires constant-switch
; leaves br unreachable
define i32 @address_of_the_dead_block_is_taken(i32 %x) {
  switch i32 0, label %live [ i32 1, label %dead ]
dead:
  ret i32 0
live:
  ret i32 %x
}
@address = global ptr blockaddress(@address_of_the_dead_block_is_taken, %dead)

; fires constant-switch
; leaves br
define i32 @dead_landing_pad(i32 %x) personality ptr @g {
entry:
  switch i32 0, label %join [ i32 1, label %call ]
call:
  %v = invoke i32 @g() to label %join unwind label %pad
pad:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
join:
  %r = phi i32 [ %x, %entry ], [ %v, %call ]
  ret i32 %r
}
declare i32 @g()

; fires constant-phi
; fires constant-switch
; leaves br br br
define i32 @phi_of_one_constant(i1 %b, i32 %x) {
entry:
  br i1 %b, label %side, label %join
side:
  br label %join
join:
  %c = phi i32 [ 3, %entry ], [ 3, %side ]
  switch i32 %c, label %other [ i32 3, label %three ]
other:
  ret i32 0
three:
  ret i32 %x
}

; misses constant-phi
; misses constant-switch
define i32 @phi_of_two_constants(i1 %b, i32 %x) {
entry:
  br i1 %b, label %side, label %join
side:
  br label %join
join:
  %c = phi i32 [ 3, %entry ], [ 4, %side ]
  switch i32 %c, label %other [ i32 3, label %three ]
other:
  ret i32 0
three:
  ret i32 %x
}

; misses constant-switch: whose value is not known
define i32 @address_as_condition(i32 %x) {
  switch i64 ptrtoint (ptr @g to i64), label %other [ i64 8, label %eight ]
other:
  ret i32 0
eight:
  ret i32 %x
}
@g = external global i8
