/* What the kernels and their driver share. Each build of kernels.c defines VARIANT, which names its table. */
#include <stdint.h>

/* Each kernel reads `a` and `b` and may write `out`. All three hold at least 4 * n elements of any type. */
typedef uint64_t Kernel(void *out, const void *a, const void *b, int n);

/* How the driver fills the arrays. Floats are small integers, so a reordered sum is still exact. */
enum Data { BITS, FLOATS, DOUBLES };

struct Entry {
  const char *name;
  enum Data data;
  Kernel *run;
};
