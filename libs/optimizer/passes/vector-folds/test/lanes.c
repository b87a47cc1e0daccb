/* Vector code of the kinds that programs hold. It prints a checksum of all the results. */
#include <stdio.h>
#include <string.h>

typedef int ints __attribute__((vector_size(16)));
typedef short shorts __attribute__((vector_size(16)));
typedef long long longs __attribute__((vector_size(16)));
typedef int pair __attribute__((vector_size(8)));
typedef int triple __attribute__((ext_vector_type(3)));

#define KERNEL __attribute__((noinline))

KERNEL ints splat(int s) { return (ints){s, s, s, s}; }
KERNEL ints interleave(ints a, ints b) { return (ints){a[0], b[0], a[1], b[1]}; }
KERNEL ints append(ints a, pair b) { a[2] = b[0]; a[3] = b[1]; return a; }
KERNEL ints blend(ints a) { return __builtin_shufflevector(a + 3, a + 7, 0, 5, 2, 7); }
KERNEL ints swap_twice(ints a) { ints b = __builtin_shufflevector(a, a, 1, 0, 3, 2); return __builtin_shufflevector(b, b, 2, 3, 0, 1); }
KERNEL ints pad(pair a) { return __builtin_shufflevector(a, a, 0, 1, 0, 0) & (ints){255, 255, 0, 0}; }
KERNEL int one_lane(ints a) { return (a * 5 + 1)[2]; }
KERNEL int across(ints a) { return (a[0] ^ a[1]) + (a[2] ^ a[3]); }
KERNEL int in_range(ints a) { return (a[1] > 3) & (a[2] > 40); }
KERNEL int part(long long x) { return ((shorts)(longs){x, 0})[1]; }
KERNEL int cross(int x, int y) { triple a = {x, y, 3}; triple b = a.yzx * a.zxy; return b.x - b.z; }
KERNEL void poke(ints *p, unsigned i, int s) { (*p)[i & 3] = s; }
KERNEL int peek(ints *p, unsigned i) { return (*p)[i % 4]; }
KERNEL int constant_switch(int x) { int k = 2; switch (k) { case 1: return x; case 2: return 9 - (x + 4); default: return 0; } }

KERNEL int dot(const short *a, const short *b, int n) {
  int sum = 0;
  for (int i = 0; i < n; i++) sum += a[i] * b[i];
  return sum;
}

KERNEL void reverse_pairs(int *restrict out, const int *in, int n) {
  for (int i = 0; i < n; i++) { out[2 * i] = in[2 * (n - i) - 1]; out[2 * i + 1] = in[2 * (n - i) - 2] + i; }
}

static unsigned checksum;
static void add(int value) { checksum = checksum * 31 + (unsigned)value; }
static void add_lanes(ints v) { for (int i = 0; i < 4; i++) add(v[i]); }

int main(void) {
  short samples[64];
  int in[64], out[64] = {0};
  for (int i = 0; i < 64; i++) in[i] = samples[i] = (short)(i * 37 % 101 - 30);
  for (int i = 0; i < 28; i++) {
    ints a, b;
    memcpy(&a, in + i, sizeof a);
    memcpy(&b, in + 2 * i, sizeof b);
    add_lanes(splat(i) + interleave(a, b) + append(a, (pair){i, -i}) + blend(b) + swap_twice(a) + pad((pair){-i, 300}));
    poke(&a, i, i);
    add(one_lane(a) + across(a) + in_range(b) + part(i * 123456789LL) + cross(i, 5) + peek(&a, i / 2) + constant_switch(i));
    add(dot(samples, samples + 3, 2 * i));
    reverse_pairs(out, in, i);
    for (int j = 0; j < 64; j++) add(out[j]);
  }
  printf("%u\n", checksum);
}
