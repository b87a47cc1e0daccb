/* Plain C loops with one signature. Each build defines VARIANT, which names its table. */
#include "loops.h"

#define LOOP(name, Out, In) static uint32_t name(Out *out, const In *a, const In *b, int n)

LOOP(multiply_words, uint32_t, uint32_t) {
  for (int i = 0; i < n; i++) out[i] = a[i] * b[i];
  return 0;
}

LOOP(subtract_halves, int16_t, int16_t) {
  for (int i = 0; i < n; i++) out[i] = a[i] - b[i];
  return 0;
}

LOOP(mix_bytes, uint8_t, uint8_t) {
  for (unsigned i = 0; i < (unsigned)n; i++) out[i] = a[i] ^ b[i];
  return 0;
}

LOOP(widen_bytes, int32_t, int8_t) {
  for (int i = 0; i < n; i++) out[i] = a[i] * b[i] + i;
  return 0;
}

LOOP(sum_words, uint32_t, uint32_t) {
  uint32_t total = 7;
  for (int i = 0; i < n; i++) total += a[i];
  return total;
}

LOOP(dot_product, uint32_t, int16_t) {
  uint32_t total = 0;
  for (int i = 0; i < n; i++) total += a[i] * b[i];
  return total;
}

LOOP(largest_word, int32_t, int32_t) {
  int32_t largest = INT32_MIN;
  for (int i = 0; i < n; i++) largest = a[i] > largest ? a[i] : largest;
  return largest;
}

LOOP(copy_positive, int32_t, int32_t) {
  for (int i = 0; i < n; i++)
    if (a[i] > 0) out[i] = b[i];
  return 0;
}

LOOP(count_down, uint32_t, uint32_t) {
  while (n--) *out++ = *a++ + *b++;
  return 0;
}

LOOP(last_value, uint32_t, uint32_t) {
  uint32_t last = 0;
  for (int i = 0; i < n; i++) out[i] = last = a[i] + b[i];
  return last;
}

LOOP(scale_floats, float, int32_t) {
  for (int i = 0; i < n; i++) out[i] = (a[i] >> 20) * 0.25f;
  return 0;
}

LOOP(fixed_count, uint32_t, uint32_t) {
  for (int i = 0; i < 131; i++) out[i] = a[i] - b[i] + n;
  return 0;
}

#define ENTRY(name) {#name, (Loop *)name}

const struct Entry VARIANT[] = {
    ENTRY(multiply_words), ENTRY(subtract_halves), ENTRY(mix_bytes),     ENTRY(widen_bytes),
    ENTRY(sum_words),      ENTRY(largest_word),    ENTRY(copy_positive), ENTRY(count_down),
    ENTRY(last_value),     ENTRY(scale_floats),    ENTRY(fixed_count),   ENTRY(dot_product),
    {0},
};
