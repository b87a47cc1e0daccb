#include <stdint.h>

typedef uint32_t Loop(void *out, const void *a, const void *b, int n);

struct Entry {
  const char *name;
  Loop *run;
};
