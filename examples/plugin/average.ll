define i32 @average(i32 %total, i32 %count) {
entry:
  %mean = sdiv i32 %total, %count
  ret i32 %mean
}

define i32 @bucket(i32 %hash, i32 %size) {
entry:
  %odd = or i32 %size, 1
  %index = urem i32 %hash, %odd
  ret i32 %index
}
