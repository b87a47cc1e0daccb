/*
 * Runs three builds of each kernel in turns, so that a busy moment hits all alike, and keeps each one's least CPU time.
 * Prints: name, 1 if the three gave the same result, then nanoseconds per call for scalar, LLVM and Defuse.
 */
#include "kernels.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

extern const struct Entry scalar[], llvm[], defuse[];

enum { VARIANTS = 3, ROUNDS_IN_A_ROW = 10, BYTES = 4 * 8 * ELEMENTS };

/* One measurement takes about this long, beside which reading the clock is cheap. */
static const double BATCH_NANOSECONDS = 1e5;

/* The odd gaps keep the arrays from sharing cache sets. */
static struct {
  _Alignas(64) char a[BYTES + 1024];
  _Alignas(64) char b[BYTES + 1024];
  _Alignas(64) char out[BYTES];
} memory;

static void fill(char *array, enum Data data, uint64_t state) {
  for (int i = 0; i < BYTES / 8; i++) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    uint64_t bits = state ^ state >> 29;
    float floats[2] = {bits >> 60, bits >> 56 & 15};
    double number = bits >> 60;
    memcpy(array + 8 * i, data == BITS ? (void *)&bits : data == FLOATS ? (void *)floats : (void *)&number, 8);
  }
}

static uint64_t checksum(const struct Entry *entry) {
  fill(memory.a, entry->data, 1);
  fill(memory.b, entry->data, 2);
  fill(memory.out, entry->data, 3);
  if (entry->data == LATE_WORD || entry->data == LATE_BYTE) {
    fill(memory.a, BITS, 1);
    for (int i = 0; i < BYTES; i++) memory.b[i] = memory.a[i] &= 127;
    int late = ELEMENTS * 9 / 10;
    memset(memory.a + (entry->data == LATE_WORD ? 4 * late : late), -1, 4);
  }
  uint64_t hash = entry->run(memory.out, memory.a, memory.b, ELEMENTS);
  for (int i = 0; i < BYTES; i++) hash = hash * 1099511628211u + memory.out[i];
  return hash;
}

static double nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1e9 + now.tv_nsec;
}

static void measure(const struct Entry *entry, double *best) {
  int calls = *best ? 1 + BATCH_NANOSECONDS / *best : 20;
  double start = nanoseconds();
  for (int call = 0; call < calls; call++) entry->run(memory.out, memory.a, memory.b, ELEMENTS);
  double elapsed = (nanoseconds() - start) / calls;
  if (!*best || elapsed < *best) *best = elapsed;
}

int main(int count, char **arguments) {
  int rounds = count > 1 ? atoi(arguments[1]) : 300, kernels = 0;
  while (scalar[kernels].name) kernels++;
  double best[kernels][VARIANTS];
  memset(best, 0, sizeof best);
  /* Each kernel's rounds are spread over the whole run, so that it meets the machine's quiet moments too. */
  for (int done = 0; done < rounds; done += ROUNDS_IN_A_ROW)
    for (int kernel = 0; kernel < kernels; kernel++) {
      const struct Entry *entries[VARIANTS] = {&scalar[kernel], &llvm[kernel], &defuse[kernel]};
      uint64_t expected = checksum(entries[0]);
      int same = checksum(entries[1]) == expected && checksum(entries[2]) == expected;
      double *times = best[kernel];
      for (int round = 0; round < ROUNDS_IN_A_ROW; round++)
        for (int variant = 0; variant < VARIANTS; variant++) measure(entries[variant], &times[variant]);
      if (done + ROUNDS_IN_A_ROW >= rounds)
        printf("%s %d %.1f %.1f %.1f\n", entries[0]->name, same, times[0], times[1], times[2]);
    }
  return 0;
}
