/*
 * Runs three builds of each kernel in turns, so that a busy moment hits all alike, and keeps each one's best time.
 * Prints: name, 1 if the three gave the same result, then nanoseconds per call for scalar, LLVM and Defuse.
 */
#include "kernels.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

extern const struct Entry scalar[], llvm[], defuse[];

enum { VARIANTS = 3, ELEMENTS = 2053, BYTES = 4 * 8 * ELEMENTS, CALLS = 40 };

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
  uint64_t hash = entry->run(memory.out, memory.a, memory.b, ELEMENTS);
  for (int i = 0; i < BYTES; i++) hash = hash * 1099511628211u + memory.out[i];
  return hash;
}

static double nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e9 + now.tv_nsec;
}

int main(int count, char **arguments) {
  int rounds = count > 1 ? atoi(arguments[1]) : 300;
  for (int kernel = 0; scalar[kernel].name; kernel++) {
    const struct Entry *entries[VARIANTS] = {&scalar[kernel], &llvm[kernel], &defuse[kernel]};
    uint64_t expected = checksum(entries[0]);
    int same = checksum(entries[1]) == expected && checksum(entries[2]) == expected;
    double best[VARIANTS] = {1e30, 1e30, 1e30};
    for (int round = 0; round < rounds; round++)
      for (int variant = 0; variant < VARIANTS; variant++) {
        double start = nanoseconds();
        for (int call = 0; call < CALLS; call++) entries[variant]->run(memory.out, memory.a, memory.b, ELEMENTS);
        double elapsed = (nanoseconds() - start) / CALLS;
        if (elapsed < best[variant]) best[variant] = elapsed;
      }
    printf("%s %d %.1f %.1f %.1f\n", entries[0]->name, same, best[0], best[1], best[2]);
  }
  return 0;
}
