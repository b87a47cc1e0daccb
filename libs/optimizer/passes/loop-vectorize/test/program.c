/* Prints a hash of what each loop does, for many counts and for arrays that overlap. */
#include <stdio.h>

unsigned add(unsigned *out, const unsigned *a, const unsigned *b, int n) {
  int i;
  for (i = 0; i < n; i++) out[i] = a[i] + b[i];
  return i;
}

unsigned sum(unsigned *out, const unsigned *a, const unsigned *b, int n) {
  unsigned total = 3;
  for (int i = n - 1; i >= 0; i--) total += a[i] ^ b[i];
  return total;
}

unsigned copy_positive(unsigned *out, const unsigned *a, const unsigned *b, int n) {
  for (int i = 0; i < n; i++)
    if ((int)a[i] > 0) out[i] = b[i];
  return 0;
}

unsigned differences(unsigned *out, const unsigned *a, const unsigned *b, int n) {
  unsigned previous = 0, earlier = 1;
  for (int i = 0; i < n; i++) {
    unsigned current = a[i];
    out[i] = current - previous;
    earlier = previous;
    previous = current;
  }
  return earlier;
}

unsigned walk(unsigned *out, const unsigned *a, const unsigned *b, int n) {
  for (const unsigned *end = a + n; a != end; a++) *out++ = *a >> 3;
  return *out;
}

unsigned (*loops[])(unsigned *, const unsigned *, const unsigned *, int) = {add, sum, copy_positive, differences, walk};

int main(void) {
  for (int loop = 0; loop < 5; loop++) {
    unsigned hash = 0;
    for (int n = 0; n < 70; n++)
      for (int distance = -9; distance < 100; distance += distance < 9 ? 1 : 80) {
        unsigned memory[300], state = n;
        for (int i = 0; i < 300; i++) memory[i] = state = state * 1664525 + 1013904223;
        hash += loops[loop](memory + 10 + distance, memory + 10, memory + 200, n);
        for (int i = 0; i < 300; i++) hash = hash * 16777619 + memory[i];
      }
    printf("%u\n", hash);
  }
}
