; Each function holds vector work that a fold removes.

define i32 @third_lane(<4 x i32> %values, i32 %new) {
  %updated = insertelement <4 x i32> %values, i32 %new, i64 2
  %lane = extractelement <4 x i32> %updated, i64 2
  %result = add i32 %lane, 100
  ret i32 %result
}

define <4 x float> @reversed_twice(<4 x float> %values) {
  %once = shufflevector <4 x float> %values, <4 x float> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %twice = shufflevector <4 x float> %once, <4 x float> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  ret <4 x float> %twice
}

define <2 x i64> @swapped(<2 x i64> %pair) {
  %low = extractelement <2 x i64> %pair, i64 0
  %high = extractelement <2 x i64> %pair, i64 1
  %half = insertelement <2 x i64> poison, i64 %high, i64 0
  %whole = insertelement <2 x i64> %half, i64 %low, i64 1
  ret <2 x i64> %whole
}
