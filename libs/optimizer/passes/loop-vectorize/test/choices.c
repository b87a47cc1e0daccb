/*
 * Everyday loops that search, keep a last value, or find a minimum or maximum. Prints a hash of what each gives for
 * many inputs, in arrays that start or end at an unmapped page.
 */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SIZE = 150 };

/* `a` and `b` have SIZE elements where a parameter says so, and otherwise `n`, which is at least 1. */
#define LOOP(name, Type) __attribute__((noinline)) uint64_t name(const Type *a, const Type *b, int n)
#define SEARCH(name, Type) \
  __attribute__((noinline)) uint64_t name(const Type a[static SIZE], const Type b[static SIZE], int n)

static uint64_t pair(uint32_t high, uint32_t low) { return (uint64_t)high << 32 | low; }

static uint32_t bits(float value) {
  uint32_t result;
  memcpy(&result, &value, 4);
  return result;
}

/* C leaves open which NaN and which zero fmin and fmax give. */
static uint64_t loosely(double value) { return value != value ? 1 : bits(value + 0.0); }

SEARCH(find_first, int) {
  for (int i = 0; i < SIZE; i++)
    if (a[i] == -7) return i;
  return -1;
}

SEARCH(find_before, int) {
  int i;
  for (i = 0; i < n; i++)
    if (a[i] < -6) break;
  return i;
}

SEARCH(find_from, short) {
  for (int i = n; i < SIZE; i++)
    if (a[i] < -6) return pair(i, a[i]);
  return 0;
}

SEARCH(find_backwards, int) {
  for (int i = SIZE - 1; i >= 0; i--)
    if (a[i] == -7) return i;
  return -1;
}

SEARCH(find_pointer, char) {
  for (const char *p = a; p != a + SIZE; p++)
    if (*p == -7) return p - a;
  return -1;
}

SEARCH(find_nan, float) {
  for (int i = 0; i < SIZE; i++)
    if (isnan(a[i])) return i;
  return -1;
}

SEARCH(find_either, char) {
  int i = 0;
  while (i < SIZE && a[i] != -7 && a[i] != 100 && a[i] != 10) i++;
  return i;
}

SEARCH(first_mismatch, char) {
  size_t i = 0;
  while (i < SIZE && a[i] == b[i]) i++;
  return i;
}

SEARCH(compare, int) {
  for (int i = 0; i < n; i++) {
    if (a[i] < b[i]) return pair(-1, i);
    if (a[i] > b[i]) return pair(1, i);
  }
  return 0;
}

SEARCH(first_drop, int) {
  for (int i = 1; i < SIZE; i++)
    if (a[i] + 9 < a[i - 1]) return i;
  return 0;
}

SEARCH(sum_until, int) {
  int total = 0, i;
  for (i = 0; i < n && a[i] != -7; i++) total += a[i];
  return pair(total, i);
}

int copy[SIZE + 1];

SEARCH(copy_until, int) {
  int i;
  for (i = 0; i < n && a[i] != -7; i++) copy[i] = a[i] + 1;
  return pair(copy[i], copy[i / 2]);
}

LOOP(sentinel, int) {
  memcpy(copy, a, n * sizeof *a);
  copy[n] = -7;
  int i = 0;
  while (copy[i] != -7) i++;
  return i;
}

LOOP(allocated, int) {
  int *own = malloc(n * sizeof *own), i;
  memcpy(own, a, n * sizeof *a);
  __asm__ volatile("" : : "r"(own) : "memory");
  for (i = 0; i < n && own[i] != -7;) i++;
  free(own);
  return i;
}

LOOP(variable_length, int) {
  int own[n], i;
  memcpy(own, a, sizeof own);
  __asm__ volatile("" : : "r"(own) : "memory");
  for (i = 0; i < n && own[i] != -7;) i++;
  return i;
}

#if __has_builtin(__builtin_assume_dereferenceable)
LOOP(promised, int) {
  __builtin_assume_dereferenceable(a, n * sizeof *a);
  int i = 0;
  while (i < n && a[i] != -7) i++;
  return i;
}
#else
#define promised allocated
#endif

LOOP(last_index, int) {
  int last = -1;
  for (int i = 0; i < n; i++)
    if (a[i] == -7) last = i;
  return last;
}

LOOP(first_index_downwards, char) {
  long first = n;
  for (long i = n - 1; i >= 0; i--)
    if (a[i] != b[i]) first = i;
  return first;
}

LOOP(last_value, int) {
  int last = 99, at = 0;
  for (int i = 0; i < n; i++)
    if (a[i] < -4) last = b[i], at = i;
  return pair(last, at);
}

LOOP(last_float, float) {
  float last = 99;
  for (int i = 0; i < n; i++)
    if (!(a[i] >= -4)) last = a[i];
  return bits(last);
}

LOOP(last_pointer, short) {
  const short *last = 0;
  for (const short *p = a; p < a + n; p++)
    if (*p == 3) last = p;
  return last ? last - a : -1;
}

LOOP(first_minimum, int) {
  int least = a[0], at = 0;
  for (int i = 1; i < n; i++)
    if (a[i] < least) least = a[i], at = i;
  return pair(least, at);
}

LOOP(last_maximum, unsigned) {
  unsigned most = 0;
  size_t at = -1;
  for (size_t i = 0; i < n; i++)
    if (a[i] >= most) most = a[i], at = i;
  return pair(most, at);
}

LOOP(minimum_from_zero, short) {
  short least = a[0];
  int at = 0;
  for (int i = 0; i < n; i++)
    if (a[i] < least) least = a[i], at = i;
  return pair(least, at);
}

LOOP(minimum_byte, uint8_t) {
  int least = 256, at = -1;
  for (int i = 0; i < n; i++)
    if (a[i] < least) least = a[i], at = i;
  return pair(least, at);
}

LOOP(both_extremes, int) {
  int least = a[0], most = a[0], low = 0, high = 0;
  for (int i = 1; i < n; i++) {
    if (a[i] < least) least = a[i], low = i;
    if (a[i] > most) most = a[i], high = i;
  }
  return pair(low, high) + least * most;
}

LOOP(minimum_of_some, int) {
  int least = 1000, at = -1;
  for (int i = 0; i < n; i++)
    if (b[i] & 1 && a[i] < least) least = a[i], at = i;
  return pair(least, at);
}

LOOP(nearest, int) {
  int least = 1000, at = -1, value = 0;
  for (int i = 0; i < n; i++) {
    int distance = abs(a[i] - 2);
    if (distance <= least) least = distance, at = i, value = a[i];
  }
  return pair(value, at);
}

LOOP(index_of_minimum, int) {
  int at = 0;
  for (int i = 1; i < n; i++)
    if (a[i] < a[at]) at = i;
  return at;
}

LOOP(pivot, float) {
  int at = 0;
  for (int i = 1; i < n; i++)
    if (fabsf(a[i]) > fabsf(a[at])) at = i;
  return at;
}

LOOP(maximum_element, short) {
  const short *best = a;
  for (const short *p = a; p != a + n; p++)
    if (*best < *p) best = p;
  return best - a;
}

LOOP(float_with_index, float) {
  float most = a[0];
  int at = 0;
  for (int i = 1; i < n; i++)
    if (a[i] > most) most = a[i], at = i;
  return pair(bits(most), at);
}

LOOP(float_by_comparison, float) {
  float least = INFINITY;
  for (int i = 0; i < n; i++) least = a[i] < least ? a[i] : least;
  return bits(least);
}

LOOP(fmaxf_from_first, float) {
  float most = a[0];
  for (int i = 0; i < n; i++) most = fmaxf(most, a[i]);
  return loosely(most);
}

LOOP(fminf_from_nan, float) {
  float least = NAN;
  for (int i = 0; i < n; i++) least = fminf(fabsf(a[i]), least);
  return loosely(least);
}

LOOP(fmin_and_fmax, float) {
  double least = INFINITY, most = -INFINITY;
  for (int i = 0; i < n; i++) least = fmin(least, a[i]), most = fmax(most, b[i]);
  return pair(loosely(least), loosely(most));
}

struct Case {
  const char *name;
  uint64_t (*run)(const void *, const void *, int);
  int elementSize, isFloat, isWhole;
};

#define CASE(name, Type, isWhole) {#name, (void *)name, sizeof(Type), (Type)0.5 != 0, isWhole}

static const struct Case cases[] = {
    CASE(find_first, int, 1),         CASE(find_before, int, 1),           CASE(find_from, short, 1),
    CASE(find_backwards, int, 1),     CASE(find_pointer, char, 1),         CASE(find_nan, float, 1),
    CASE(find_either, char, 1),       CASE(first_mismatch, char, 1),       CASE(compare, int, 1),
    CASE(first_drop, int, 1),         CASE(sum_until, int, 1),             CASE(copy_until, int, 1),
    CASE(sentinel, int, 0),           CASE(allocated, int, 0),             CASE(variable_length, int, 0),
    CASE(promised, int, 0),           CASE(last_index, int, 0),            CASE(first_index_downwards, char, 0),
    CASE(last_value, int, 0),         CASE(last_float, float, 0),          CASE(last_pointer, short, 0),
    CASE(first_minimum, int, 0),      CASE(last_maximum, int, 0),          CASE(minimum_from_zero, short, 0),
    CASE(minimum_byte, char, 0),      CASE(both_extremes, int, 0),         CASE(minimum_of_some, int, 0),
    CASE(nearest, int, 0),            CASE(index_of_minimum, int, 0),      CASE(pivot, float, 0),
    CASE(maximum_element, short, 0),  CASE(float_with_index, float, 0),    CASE(float_by_comparison, float, 0),
    CASE(fmaxf_from_first, float, 0), CASE(fminf_from_nan, float, 0),      CASE(fmin_and_fmax, float, 0),
};

static uint32_t state = 1;

__attribute__((optnone)) static int below(int limit) { return ((state = state * 1664525 + 1013904223) >> 8) % limit; }

/* Small values, so that ties are common. One in `rarity` is -7 or NaN, and there the arrays differ. */
__attribute__((optnone)) static void fill(const struct Case *test, char *a, char *b, int count, int rarity) {
  const int spread = 1 + below(11), lowest = below(2) ? -5 : 0;
  for (int i = 0; i < count; i++)
    for (int side = 0, isRare = below(rarity) == 0, common = lowest + below(spread); side < 2; side++) {
      int whole = isRare && side == 0 ? -7 : common;
      float number = whole == -7 ? NAN : whole == 0 && below(2) ? -0.0f : whole;
      memcpy((side ? b : a) + i * test->elementSize, test->isFloat ? (void *)&number : (void *)&whole, test->elementSize);
    }
}

__attribute__((optnone)) int main(void) {
  const long page = sysconf(_SC_PAGESIZE);
  char *pages = mmap(0, 5 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return 1;
  char *first = pages + page, *second = pages + 3 * page;
  if (mprotect(first, page, PROT_READ | PROT_WRITE) || mprotect(second, page, PROT_READ | PROT_WRITE)) return 1;
  const int rarities[] = {1, 3, 40, 200, 1000000};
  for (const struct Case *test = cases; test < cases + sizeof cases / sizeof *cases; test++) {
    uint64_t hash = 0;
    for (int n = 1; n <= SIZE; n++)
      for (int round = 0; round < 10; round++) {
        const int count = test->isWhole ? SIZE : n, offset = round % 2 ? page - count * test->elementSize : 0;
        fill(test, first + offset, second + offset, count, rarities[round / 2]);
        hash = hash * 1099511628211u + test->run(first + offset, second + offset, n);
      }
    printf("%s %llx\n", test->name, (unsigned long long)hash);
  }
}
