; fires store-of-bitcast
; leaves store
; shows store <2 x i16> %v, ptr %p, align 1
define void @cast_before_a_store(<2 x i16> %v, ptr %p) {
  %bits = bitcast <2 x i16> %v to i32
  store i32 %bits, ptr %p, align 1
  ret void
}

; misses store-of-bitcast: volatile
define void @volatile_store_keeps_its_type(<2 x i16> %v, ptr %p) {
  %bits = bitcast <2 x i16> %v to i32
  store volatile i32 %bits, ptr %p
  ret void
}

; fires store-of-unpacked-vector
; leaves store
; shows store <2 x i32> %v, ptr %p, align 4
define void @struct_of_lanes(<2 x i32> %v, ptr %p) {
  %a = extractelement <2 x i32> %v, i32 0
  %b = extractelement <2 x i32> %v, i32 1
  %one = insertvalue { i32, i32 } undef, i32 %a, 0
  %both = insertvalue { i32, i32 } %one, i32 %b, 1
  store { i32, i32 } %both, ptr %p
  ret void
}

; misses store-of-unpacked-vector: not every member
define void @lanes_in_another_order(<2 x i32> %v, ptr %p) {
  %a = extractelement <2 x i32> %v, i32 1
  %b = extractelement <2 x i32> %v, i32 0
  %one = insertvalue { i32, i32 } undef, i32 %a, 0
  %both = insertvalue { i32, i32 } %one, i32 %b, 1
  store { i32, i32 } %both, ptr %p
  ret void
}

; fires after-undefined-store
; leaves br store ret
; shows ret i32 poison
define i32 @store_through_undef(i1 %c, ptr %p) {
  br i1 %c, label %odd, label %usual
odd:
  store i32 1, ptr undef
  %v = load i32, ptr %p
  store i32 2, ptr %p
  ret i32 %v
usual:
  ret i32 0
}

; misses after-undefined-store
define i32 @null_may_be_an_address(i1 %c, ptr %p) {
  br i1 %c, label %odd, label %usual
odd:
  store i32 1, ptr null
  %v = load i32, ptr %p
  store i32 2, ptr %p
  ret i32 %v
usual:
  ret i32 0
}
