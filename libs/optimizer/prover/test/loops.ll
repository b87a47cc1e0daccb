; a loop is proved up to the bound
; => proved up to 8
declare i8 @llvm.umax.i8(i8, i8)
define i8 @before(i8 noundef %n) {
  br label %loop
loop:
  %i = phi i8 [ 0, %0 ], [ %j, %loop ]
  %s = phi i8 [ 0, %0 ], [ %t, %loop ]
  %t = add i8 %s, 3
  %j = add i8 %i, 1
  %c = icmp ult i8 %j, %n
  br i1 %c, label %loop, label %done
done:
  ret i8 %t
}
define i8 @after(i8 noundef %n) {
  %m = call i8 @llvm.umax.i8(i8 %n, i8 1)
  %r = mul i8 %m, 3
  ret i8 %r
}

; a difference in the last iteration within the bound
; => counter-example
define i8 @before(i8 noundef %n) {
  br label %loop
loop:
  %i = phi i8 [ 0, %0 ], [ %j, %loop ]
  %s = phi i8 [ 0, %0 ], [ %t, %loop ]
  %t = add i8 %s, 3
  %j = add i8 %i, 1
  %c = icmp ult i8 %j, %n
  br i1 %c, label %loop, label %done
done:
  ret i8 %t
}
define i8 @after(i8 noundef %n) {
  br label %loop
loop:
  %i = phi i8 [ 0, %0 ], [ %j, %loop ]
  %s = phi i8 [ 0, %0 ], [ %t, %loop ]
  %k = icmp eq i8 %i, 7
  %d = select i1 %k, i8 4, i8 3
  %t = add i8 %s, %d
  %j = add i8 %i, 1
  %c = icmp ult i8 %j, %n
  br i1 %c, label %loop, label %done
done:
  ret i8 %t
}

; a difference beyond it is not claimed away
; => proved up to 8
define i8 @before(i8 noundef %n) {
  br label %loop
loop:
  %i = phi i8 [ 0, %0 ], [ %j, %loop ]
  %s = phi i8 [ 0, %0 ], [ %t, %loop ]
  %t = add i8 %s, 3
  %j = add i8 %i, 1
  %c = icmp ult i8 %j, %n
  br i1 %c, label %loop, label %done
done:
  ret i8 %t
}
define i8 @after(i8 noundef %n) {
  br label %loop
loop:
  %i = phi i8 [ 0, %0 ], [ %j, %loop ]
  %s = phi i8 [ 0, %0 ], [ %t, %loop ]
  %k = icmp eq i8 %i, 100
  %d = select i1 %k, i8 4, i8 3
  %t = add i8 %s, %d
  %j = add i8 %i, 1
  %c = icmp ult i8 %j, %n
  br i1 %c, label %loop, label %done
done:
  ret i8 %t
}

; a constant trip count needs no bound
; => proved
define i8 @before(i8 noundef %n) {
  br label %loop
loop:
  %i = phi i8 [ 0, %0 ], [ %j, %loop ]
  %s = phi i8 [ 0, %0 ], [ %t, %loop ]
  %t = add i8 %s, %n
  %j = add i8 %i, 1
  %c = icmp ult i8 %j, 20
  br i1 %c, label %loop, label %done
done:
  ret i8 %t
}
define i8 @after(i8 noundef %n) {
  %r = mul i8 %n, 20
  ret i8 %r
}

; the new function must end too
; => unknown: may loop
define i8 @before(i8 noundef %n) {
  ret i8 0
}
define i8 @after(i8 noundef %n) {
  br label %loop
loop:
  %c = icmp eq i8 %n, 77
  br i1 %c, label %loop, label %done
done:
  ret i8 0
}

; a bound that no run stays within proves nothing
; => unknown: no run of the original ends
define i8 @before(i8 noundef %n) {
  br label %loop
loop:
  %i = phi i8 [ 0, %0 ], [ %j, %loop ]
  %s = phi i8 [ 0, %0 ], [ %t, %loop ]
  %t = add i8 %s, 3
  %j = add i8 %i, 1
  %m = or i8 %n, 64
  %c = icmp ult i8 %j, %m
  br i1 %c, label %loop, label %done
done:
  ret i8 %t
}
define i8 @after(i8 noundef %n) {
  br label %loop
loop:
  %i = phi i8 [ 0, %0 ], [ %j, %loop ]
  %s = phi i8 [ 0, %0 ], [ %t, %loop ]
  %t = add i8 3, %s
  %j = add i8 %i, 1
  %m = or i8 %n, 64
  %c = icmp ult i8 %j, %m
  br i1 %c, label %loop, label %done
done:
  ret i8 %t
}

; a value leaves two loops at once
; => proved up to 8
define i8 @before(i8 noundef %n) {
  br label %outer
outer:
  %i = phi i8 [ 0, %0 ], [ %k, %latch ]
  br label %inner
inner:
  %j = phi i8 [ 0, %outer ], [ %l, %next ]
  %v = add i8 %i, %j
  %hit = icmp eq i8 %v, %n
  br i1 %hit, label %done, label %next
next:
  %l = add i8 %j, 1
  %more = icmp ult i8 %l, 2
  br i1 %more, label %inner, label %latch
latch:
  %k = add i8 %i, 2
  br label %outer
done:
  ret i8 %v
}
define i8 @after(i8 noundef %n) {
  ret i8 %n
}
