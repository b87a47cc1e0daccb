; -0.0 is the identity of a sum
; => proved
define float @before(float %x) {
  %r = fadd float %x, -0.0
  ret float %r
}
define float @after(float %x) {
  ret float %x
}

; 0.0 is not
; => counter-example: %x = float -0
define float @before(float %x) {
  %r = fadd float %x, 0.0
  ret float %r
}
define float @after(float %x) {
  ret float %x
}

; unless the sign of a zero is free
; => proved
define half @before(half %x) {
  %r = fadd nsz half %x, 0.0
  ret half %r
}
define half @after(half %x) {
  ret half %x
}

; an operation may change a NaN, so none is added
; => counter-example: NaN
define float @before(float %x) {
  ret float %x
}
define float @after(float %x) {
  %r = fadd float %x, -0.0
  ret float %r
}

; a subtraction may become a negation
; => proved
define half @before(half %x) {
  %r = fsub half -0.0, %x
  ret half %r
}
define half @after(half %x) {
  %r = fneg half %x
  ret half %r
}

; a NaN has no payload from nowhere
; => unknown: confirms no difference
define float @before() {
  %r = fdiv float 0.0, 0.0
  ret float %r
}
define float @after() {
  ret float 0x7FF8000020000000
}

; but either sign
; => proved
define float @before() {
  %r = fdiv float 0.0, 0.0
  ret float %r
}
define float @after() {
  ret float 0xFFF8000000000000
}

; a product commutes
; => proved
define double @before(double %x, double %y) {
  %r = fmul fast double %x, %y
  ret double %r
}
define double @after(double %x, double %y) {
  %r = fmul nnan arcp double %y, %x
  ret double %r
}

; a sum does not associate
; => counter-example
define half @before(half %x) {
  %a = fadd half %x, 1024.0
  %r = fadd half %a, -1024.0
  ret half %r
}
define half @after(half %x) {
  %r = fadd half %x, 0.0
  ret half %r
}

; what reassoc allows is neither proved nor refuted
; => unknown
define half @before(half %x) {
  %a = fadd reassoc nsz half %x, 1024.0
  %r = fadd reassoc nsz half %a, -1024.0
  ret half %r
}
define half @after(half %x) {
  ret half %x
}

; reassoc is not added
; => unknown
define half @before(half %x, half %y) {
  %r = fadd half %x, %y
  ret half %r
}
define half @after(half %x, half %y) {
  %r = fadd reassoc half %x, %y
  ret half %r
}

; nnan is not added
; => counter-example: poison
define float @before(float %x, float %y) {
  %r = fmul float %x, %y
  ret float %r
}
define float @after(float %x, float %y) {
  %r = fmul nnan float %x, %y
  ret float %r
}

; nnan decides a comparison
; => proved
define i1 @before(float noundef %x) {
  %r = fcmp nnan oeq float %x, %x
  ret i1 %r
}
define i1 @after(float noundef %x) {
  ret i1 true
}

; a NaN is not equal to itself
; => counter-example: NaN
define i1 @before(float noundef %x) {
  %r = fcmp oeq float %x, %x
  ret i1 %r
}
define i1 @after(float noundef %x) {
  ret i1 true
}

; a narrow integer survives a conversion
; => proved
define i16 @before(i16 %x) {
  %f = sitofp i16 %x to float
  %r = fptosi float %f to i16
  ret i16 %r
}
define i16 @after(i16 %x) {
  ret i16 %x
}

; a wide one does not
; => counter-example
define i32 @before(i32 %x) {
  %f = sitofp i32 %x to float
  %r = fptosi float %f to i32
  ret i32 %r
}
define i32 @after(i32 %x) {
  ret i32 %x
}

; flushed subnormals are not modelled
; => unknown: denormal-fp-math
define float @before(float %x) "denormal-fp-math"="preserve-sign" {
  %r = fmul float %x, 1.0
  ret float %r
}
define float @after(float %x) "denormal-fp-math"="preserve-sign" {
  ret float %x
}
