/* Functions that no pass treats differently for seeing the whole file, so each must come out as clang's does. */
#define APART __attribute__((noinline))
extern int outside;
int callee(int), other(int);
void fill(char *, int);

int zero, one = 1;
static int counter;
const int primes[] = {2, 3, 5, 7, 11, 13};
__thread int per_thread;

APART static int only_called(int x) { return callee(x) * 3 + counter++; }
APART static int pointed_at(int x) { return callee(x) + 5; }
APART int exported_and_called(int x) { return other(x) - 9; }
APART int exported_and_compared(int x) { return other(x) - 8; }
__attribute__((weak)) int weak_and_called(int x) { return x + 1; }
__attribute__((weak)) int weak_and_stored(int x) { return x + 2; }
int (*hook)(int) = other;

int calls(int x) { return only_called(x) + only_called(outside) + exported_and_called(x) + weak_and_called(x); }
int compares(int (*f)(int)) { return f == exported_and_compared; }
void stores(int x) { hook = x ? pointed_at : weak_and_stored; }
int through_pointer(int x) { return hook(x) + per_thread + primes[x]; }

int loops(const volatile int *p, int n) {
  int sum = 0;
  while (n--) sum += callee(*p);
  return sum;
}

int switches(int x) {
  switch (x) {
  case 0: return callee(4);
  case 1: return other(9) + 1;
  case 2: return callee(x) * 7;
  case 3: return other(1) - 3;
  case 4: return callee(8) ^ 5;
  }
  return 0;
}

int has_buffer(int n) {
  char buffer[64];
  fill(buffer, n);
  return buffer[3];
}

int atomically(int *p) { return __atomic_fetch_add(p, 1, __ATOMIC_SEQ_CST); }
__attribute__((cold)) int seldom(void) { return callee(0) + 1; }
__attribute__((used, retain)) static int retained(void) { return callee(2) + 1; }

#ifndef ASSEMBLY
__attribute__((section(".init.text"))) int early(void) { return callee(3) + 1; }
__attribute__((constructor)) static void constructs(void) { callee(1); }
#endif

#ifndef NO_FLOATS
double fuses(double a, double b, double c) {
#pragma STDC FP_CONTRACT OFF
  return a * b + c;
}
#endif

#ifdef ASSEMBLY
__asm__(ASSEMBLY);
#ifndef NO_FLOATS
double fuses_beside_assembly(double a, double b, double c) {
#pragma STDC FP_CONTRACT OFF
  __asm__ volatile("nop");
  return a * b + c;
}
#endif
#endif

#ifdef __cplusplus
template <class T> APART T instance(T x) { return callee(x) + 4; }
int instantiates(int x) {
  try {
    return instance(x) + instance<long>(x);
  } catch (int code) {
    return code;
  }
}
#endif
