/* Meant to make a compiler emit as many kinds of IR as it can. It needs no headers, so it builds for any target. */
typedef float floats __attribute__((vector_size(16)));
typedef int ints __attribute__((vector_size(16)));
struct __attribute__((packed)) Packed { char tag; int count : 5; long long wide; };
struct Large { double values[9]; struct Large *next; union { int whole; char bytes[4]; }; };

__asm__(".globl marker");
static const char *const names[] = { "one", "zwei \"ü\"\n", 0 };
static struct Large chain = { { 0.1, -0.0, 1e308 }, &chain, { 7 } };
_Thread_local int perThread = 3;
__attribute__((weak, aligned(64))) int größe = -1;
double *inside = &chain.values[2];
long double precise = 1.1L;
int report(const char *, ...);

__attribute__((constructor)) static void start(void) { perThread += names[größe][0]; }

int jump(int which) {
  static void *const targets[] = { &&low, &&high };
  goto *targets[which & 1];
low:
  return 1;
high:
  return report(names[1], which, precise);
}

int exchange(_Atomic int *cell, volatile struct Packed *packed) {
  int expected = packed->count;
  __c11_atomic_compare_exchange_weak(cell, &expected, 2, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
  __c11_atomic_signal_fence(__ATOMIC_SEQ_CST);
  __asm__ volatile("" : "+r"(expected) : : "memory");
  __asm__ goto("" : : "r"(expected) : : out);
  return __c11_atomic_fetch_xor(cell, expected, __ATOMIC_RELEASE);
out:
  return 0;
}

floats blend(floats a, floats b, ints mask, int lane) {
  floats mixed = __builtin_shufflevector(a, -b, 0, 5, -1, 7);
  mixed[lane] = (a < b)[1] ? __builtin_nanf("5") : __builtin_inff();
  return mixed * __builtin_convertvector(mask >> 2, floats);
}

struct Large total(struct Large given, int count, ...) {
  __builtin_va_list rest;
  __builtin_va_start(rest, count);
  int scratch[count];
  for (int at = 0; at < count; at++) scratch[at] = __builtin_va_arg(rest, int);
  __builtin_va_end(rest);
  switch (scratch[count / 2]) {
    case 1: case 2: given.whole = report(""); break;
    case -9: given.next = 0; break;
    case 40: __builtin_unreachable();
  }
  return given;
}

float dot(const float *restrict a, const float *b, unsigned count, _Complex float turn) {
  float sum = __real__(turn * turn);
#pragma clang loop vectorize(enable)
  for (unsigned at = 0; at < count; at++) sum += a[at] * b[at];
  return __builtin_expect(__builtin_add_overflow(count, 9u, &count), 0) ? 0 : sum;
}
