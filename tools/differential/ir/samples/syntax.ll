; Syntax that compilers seldom emit, and many kinds of it in little room. LLVM 19 reads it.
source_filename = "odd \22name\22.c"
target datalayout = "e-m:e-p1:32:32-i64:64-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"
module asm "marker: ; no comment"

%0 = type { i8, %"pair of größe" }
%"pair of größe" = type <{ i1, [2 x half] }>
%hidden = type opaque
$"a group" = comdat largest

@0 = private unnamed_addr constant [4 x i8] c"a;\22\00", section "texts", align 1
@wide = global i200 -803469022129495137770981046170581301261101496891396417650688, comdat($"a group")
@floats = constant { half, bfloat, float, double, x86_fp80, fp128, ppc_fp128 } { half 0xH7E01, bfloat 0xR8000, float 0x7FF4000000000000, double 4.940660e-324, x86_fp80 0xK3FFF8000000000000001, fp128 0xL00000000000000013FFF000000000000, ppc_fp128 0xM3FF00000000000000000000000000001 }
@"\FF\01 raw" = external thread_local(initialexec) addrspace(1) global %hidden
@distance = weak hidden global i32 trunc (i64 sub (i64 ptrtoint (ptr @wide to i64), i64 ptrtoint (ptr getelementptr inbounds (i8, ptr @0, i64 1) to i64)) to i32), !note !1
@other = alias i200, ptr @wide
@picked = ifunc void (), ptr @pick

declare i32 @personality(...)
declare !note !1 cc 0 noalias ptr @take(ptr byval(%0) align 8, i32 signext range(i32 0, 9), ...) #1

define internal ptr @pick() prefix i32 7 {
  ret ptr null
}

define <vscale x 2 x i64> @"vectors and \5C"(<4 x float> %v, <vscale x 2 x i64> %s, i32) #0 {
  fneg nnan <4 x float> %v
  %"a b" = shufflevector <4 x float> %2, <4 x float> <float 1.0, float undef, float poison, float -0.0>, <2 x i32> <i32 poison, i32 5>
  %c = fcmp fast ueq <2 x float> %"a b", zeroinitializer
  %lane = extractelement <2 x i1> %c, i32 %0
  %3 = zext nneg i1 %lane to i64
  %4 = insertelement <vscale x 2 x i64> %s, i64 %3, i8 0
  %5 = select i1 %lane, <vscale x 2 x i64> %4, <vscale x 2 x i64> splat (i64 3)
  ret <vscale x 2 x i64> %5
}

define i32 @control(ptr %p, i8 %which) personality ptr @personality {
entry:
  %slot = alloca %0, i32 2, align 16
  %field = getelementptr inbounds nuw %0, ptr %slot, i64 1, i32 1, i32 1, i8 %which
  switch i8 %which, label %"the loop" [ i8 -1, label %call
                                         i8 2, label %"the loop" ]
"the loop":
  %i = phi i32 [ 0, %entry ], [ %next, %"the loop" ], [ 0, %entry ]
  %next = add nuw nsw i32 %i, u0x10
  %pair = cmpxchg weak volatile ptr %p, i32 %i, i32 %next syncscope("agent") acq_rel monotonic, align 4
  %done = extractvalue { i32, i1 } %pair, 1
  br i1 %done, label %call, label %"the loop", !llvm.loop !0
call:
  %got = invoke cc 0 ptr (ptr, i32, ...) @take(ptr byval(%0) align 8 %slot, i32 signext 1, double 0.5) [ "deopt"(i8 %which) ]
          to label %fine unwind label %pad
fine:
  store atomic i8 1, ptr %field release, align 1
  %old = atomicrmw umax ptr %got, i32 3 seq_cst
  indirectbr ptr blockaddress(@control, %last), [label %last]
last:
  %asm = tail call i32 asm sideeffect inteldialect "mov $0, $1", "=r,r"(i32 %old), !srcloc !2
  ret i32 %asm
pad:
  %caught = landingpad { ptr, i32 } cleanup catch ptr @wide filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %caught
}

attributes #0 = { nounwind vscale_range(1,16) "key"="va\22lue" "bare" }
attributes #1 = { memory(argmem: read) alignstack=8 }

!named\20list = !{!0, !1}
!0 = distinct !{!0, !{!"llvm.loop.mustprogress"}}
!1 = !{null, ptr @wide, !"te;xt", double 2.5}
!2 = !{i64 1234}
