/* Loops of different kinds. No pointer is `restrict`, so most need overlap checks at run time. */
#include "kernels.h"
#include <math.h>
#include <stddef.h>

#define KERNEL(name, Out, In)                                                        \
  static inline uint64_t name##_loop(Out *out, const In *a, const In *b, int n);     \
  static uint64_t name(void *out, const void *a, const void *b, int n) {             \
    return name##_loop(out, a, b, n);                                                \
  }                                                                                  \
  static inline uint64_t name##_loop(Out *out, const In *a, const In *b, int n)

KERNEL(add_arrays, uint32_t, uint32_t) {
  for (int i = 0; i < n; i++) out[i] = a[i] + b[i];
  return 0;
}

KERNEL(saxpy, float, float) {
  for (int i = 0; i < n; i++) out[i] = 3.0f * a[i] + out[i];
  return 0;
}

KERNEL(polynomial, double, double) {
  for (int i = 0; i < n; i++) out[i] = ((0.5 * a[i] + 2.0) * a[i] - 3.0) * a[i] + b[i];
  return 0;
}

KERNEL(divide_floats, float, float) {
  for (int i = 0; i < n; i++) out[i] = a[i] / (b[i] * b[i] + 1.0f);
  return 0;
}

KERNEL(sum, uint32_t, uint32_t) {
  uint32_t total = 0;
  for (int i = 0; i < n; i++) total += a[i];
  return total;
}

KERNEL(widening_sum, int64_t, int32_t) {
  int64_t total = 0;
  for (int i = 0; i < n; i++) total += a[i];
  return total;
}

KERNEL(dot_product, float, float) {
#pragma clang fp reassociate(on)
  float total = 0;
  for (int i = 0; i < n; i++) total += a[i] * b[i];
  return (int64_t)total;
}

KERNEL(strict_sum, double, double) {
  double total = 0;
  for (int i = 0; i < n; i++) total += a[i];
  return (int64_t)total;
}

KERNEL(dot_product_16, int32_t, int16_t) {
  uint32_t total = 0;
  for (int i = 0; i < n; i++) total += a[i] * b[i];
  return total;
}

KERNEL(minimum_and_maximum, int32_t, int32_t) {
  int32_t low = a[0], high = a[0];
  for (int i = 0; i < n; i++) {
    if (a[i] < low) low = a[i];
    if (a[i] > high) high = a[i];
  }
  return (uint32_t)low ^ (uint64_t)high << 32;
}

KERNEL(count_bytes, uint8_t, uint8_t) {
  int count = 0;
  for (int i = 0; i < n; i++) count += a[i] == '\n';
  return count;
}

KERNEL(any_equal, int32_t, int32_t) {
  int found = 0;
  for (int i = 0; i < n; i++)
    if (a[i] == b[i]) found = 1;
  return found;
}

KERNEL(absolute_differences, uint8_t, uint8_t) {
  int total = 0;
  for (int i = 0; i < n; i++) total += __builtin_abs(a[i] - b[i]);
  return total;
}

KERNEL(average_bytes, uint8_t, uint8_t) {
  for (int i = 0; i < n; i++) out[i] = (a[i] + b[i] + 1) >> 1;
  return 0;
}

KERNEL(saturating_add, int16_t, int16_t) {
  for (int i = 0; i < n; i++) {
    int value = a[i] + b[i];
    out[i] = value > 32767 ? 32767 : value < -32768 ? -32768 : value;
  }
  return 0;
}

KERNEL(upper_case, char, char) {
  for (int i = 0; i < n; i++) out[i] = a[i] >= 'a' && a[i] <= 'z' ? a[i] - 32 : a[i];
  return 0;
}

KERNEL(conditional_store, int32_t, int32_t) {
  for (int i = 0; i < n; i++)
    if (a[i] > 0) out[i] = b[i];
  return 0;
}

KERNEL(conditional_sum, uint32_t, uint32_t) {
  uint32_t total = 0;
  for (int i = 0; i < n; i++)
    if (a[i] & 4) total += b[i];
  return total;
}

KERNEL(stencil, float, float) {
  for (int i = 1; i < n - 1; i++) out[i] = 0.25f * a[i - 1] + 0.5f * a[i] + 0.25f * a[i + 1];
  return 0;
}

KERNEL(differences, uint32_t, uint32_t) {
  uint32_t previous = 0;
  for (int i = 0; i < n; i++) {
    uint32_t current = a[i];
    out[i] = current - previous;
    previous = current;
  }
  return previous;
}

KERNEL(reverse, int32_t, int32_t) {
  for (int i = 0; i < n; i++) out[i] = a[n - 1 - i];
  return 0;
}

KERNEL(ramp, int32_t, int32_t) {
  for (int i = 0; i < n; i++) out[i] = 7 * i + 3;
  return 0;
}

KERNEL(pointer_walk, uint16_t, uint16_t) {
  const uint16_t *end = a + n;
  while (a != end) *out++ = *a++ >> 3;
  return out[-1];
}

KERNEL(bytes_to_floats, float, uint8_t) {
  for (int i = 0; i < n; i++) out[i] = a[i] * (1.0f / 255);
  return 0;
}

KERNEL(complex_multiply, float, float) {
  for (int i = 0; i < n; i++) {
    float re = a[2 * i] * b[2 * i] - a[2 * i + 1] * b[2 * i + 1];
    float im = a[2 * i] * b[2 * i + 1] + a[2 * i + 1] * b[2 * i];
    out[2 * i] = re;
    out[2 * i + 1] = im;
  }
  return 0;
}

KERNEL(rgb_to_gray, uint8_t, uint8_t) {
  for (int i = 0; i < n; i++) out[i] = (77 * a[3 * i] + 150 * a[3 * i + 1] + 29 * a[3 * i + 2]) >> 8;
  return 0;
}

KERNEL(every_other, int32_t, int32_t) {
  for (int i = 0; i < n; i++) out[i] = a[2 * i] ^ b[i];
  return 0;
}

KERNEL(table_lookup, uint32_t, uint32_t) {
  for (int i = 0; i < n; i++) out[i] = b[a[i] & 255];
  return 0;
}

KERNEL(hash_mix, uint32_t, uint32_t) {
  for (int i = 0; i < n; i++) {
    uint32_t x = a[i];
    x = (x ^ x >> 16) * 0x45d9f3b;
    x = (x ^ x >> 16) * 0x45d9f3b;
    out[i] = x ^ x >> 16;
  }
  return 0;
}

KERNEL(multiply_64, uint64_t, uint64_t) {
  for (int i = 0; i < n; i++) out[i] = a[i] * b[i];
  return 0;
}

KERNEL(divide_by_constant, uint32_t, uint32_t) {
  for (int i = 0; i < n; i++) out[i] = a[i] / 10;
  return 0;
}

KERNEL(divide_integers, uint32_t, uint32_t) {
  for (int i = 0; i < n; i++) out[i] = a[i] / (b[i] | 1);
  return 0;
}

KERNEL(near_dependence, uint32_t, uint32_t) {
  for (int i = 3; i < n; i++) out[i] = out[i - 3] + a[i];
  return 0;
}

KERNEL(matrix_multiply, float, float) {
  int size = n / 32;
  for (int i = 0; i < 8; i++)
    for (int k = 0; k < 8; k++) {
      float factor = a[i * size + k];
      for (int j = 0; j < size; j++) out[i * size + j] += factor * b[k * size + j];
    }
  return 0;
}

KERNEL(last_index, int32_t, int32_t) {
  int last = -1;
  for (int i = 0; i < n; i++)
    if (a[i] > b[i]) last = i;
  return last;
}

KERNEL(last_value, float, float) {
  float last = 0;
  for (int i = 0; i < n; i++)
    if (a[i] > 7) last = a[i];
  return (int64_t)last;
}

KERNEL(minimum_with_index, int32_t, int32_t) {
  int32_t least = a[0];
  int at = 0;
  for (int i = 1; i < n; i++)
    if (a[i] < least) least = a[i], at = i;
  return (uint32_t)least ^ (uint64_t)at << 32;
}

KERNEL(index_of_maximum, float, float) {
  int at = 0;
  for (int i = 1; i < n; i++)
    if (a[i] > a[at]) at = i;
  return at;
}

KERNEL(float_maximum, float, float) {
  float most = -INFINITY;
  for (int i = 0; i < n; i++) most = fmaxf(most, a[i]);
  return (int64_t)most;
}

KERNEL(double_minimum, double, double) {
  double least = a[0];
  for (int i = 0; i < n; i++) least = fmin(least, a[i]);
  return (int64_t)least;
}

/* A search reads ahead only in arrays of known size. The driver's first match is near their ends. */
#define SEARCH(name, In)                                                                       \
  __attribute__((noinline)) static uint64_t name##_loop(const In a[static ELEMENTS],           \
                                                        const In b[static ELEMENTS], int n);   \
  static uint64_t name(void *out, const void *a, const void *b, int n) {                       \
    return name##_loop(a, b, n);                                                               \
  }                                                                                            \
  static uint64_t name##_loop(const In a[static ELEMENTS], const In b[static ELEMENTS], int n)

SEARCH(find_first, int32_t) {
  for (int i = 0; i < ELEMENTS; i++)
    if (a[i] < 0) return i;
  return -1;
}

SEARCH(first_mismatch, uint8_t) {
  size_t i = 0;
  while (i < ELEMENTS && a[i] == b[i]) i++;
  return i;
}

SEARCH(sum_until_negative, int32_t) {
  uint32_t total = 0;
  for (int i = 0; i < n && a[i] >= 0; i++) total += a[i];
  return total;
}

#define ENTRY(name, data) {#name, data, name}

const struct Entry VARIANT[] = {
    ENTRY(add_arrays, BITS),         ENTRY(saxpy, FLOATS),
    ENTRY(polynomial, DOUBLES),      ENTRY(divide_floats, FLOATS),
    ENTRY(sum, BITS),                ENTRY(widening_sum, BITS),
    ENTRY(dot_product, FLOATS),      ENTRY(strict_sum, DOUBLES),
    ENTRY(dot_product_16, BITS),     ENTRY(minimum_and_maximum, BITS),
    ENTRY(count_bytes, BITS),        ENTRY(any_equal, BITS),
    ENTRY(absolute_differences, BITS), ENTRY(average_bytes, BITS),
    ENTRY(saturating_add, BITS),     ENTRY(upper_case, BITS),
    ENTRY(conditional_store, BITS),  ENTRY(conditional_sum, BITS),
    ENTRY(stencil, FLOATS),          ENTRY(differences, BITS),
    ENTRY(reverse, BITS),            ENTRY(ramp, BITS),
    ENTRY(pointer_walk, BITS),       ENTRY(bytes_to_floats, BITS),
    ENTRY(complex_multiply, FLOATS), ENTRY(rgb_to_gray, BITS),
    ENTRY(every_other, BITS),        ENTRY(table_lookup, BITS),
    ENTRY(hash_mix, BITS),           ENTRY(multiply_64, BITS),
    ENTRY(divide_by_constant, BITS), ENTRY(divide_integers, BITS),
    ENTRY(near_dependence, BITS),    ENTRY(matrix_multiply, FLOATS),
    ENTRY(last_index, BITS),         ENTRY(last_value, FLOATS),
    ENTRY(minimum_with_index, BITS), ENTRY(index_of_maximum, FLOATS),
    ENTRY(float_maximum, FLOATS),    ENTRY(double_minimum, DOUBLES),
    ENTRY(find_first, LATE_WORD),    ENTRY(first_mismatch, LATE_BYTE),
    ENTRY(sum_until_negative, LATE_WORD),
    {0},
};
