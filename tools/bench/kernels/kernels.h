/* What the kernels and their driver share. Each build of kernels.c defines VARIANT, which names its table. */
#include <stdint.h>

/* Each kernel reads `a` and `b` and may write `out`. All three hold at least 4 * n elements of any type. */
typedef uint64_t Kernel(void *out, const void *a, const void *b, int n);

/* The n that the driver passes. */
enum { ELEMENTS = 2053 };

/*
 * How the driver fills the arrays. Floats are small integers, so a reordered sum is still exact. For searches, the
 * arrays are alike and positive until one late word or byte of `a`.
 */
enum Data { BITS, FLOATS, DOUBLES, LATE_WORD, LATE_BYTE };

struct Entry {
  const char *name;
  enum Data data;
  Kernel *run;
};
