/* A 512 × 512 multiplication of signed bytes, in the form that a macro names. Prints a checksum and its best CPU time. */
#include <immintrin.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { SIZE = 512 };
int8_t a[SIZE][SIZE], b[SIZE][SIZE], transposed[SIZE][SIZE], packed[SIZE / 4][SIZE][4];
int32_t c[SIZE][SIZE];

#define EACH(index, step) for (int index = 0; index < SIZE; index += step)

#if defined(TILE_VALUES)
void multiply(void) {
  EACH(m, 16) EACH(n, 16) {
    __tile1024i sum = {16, 64}, left = {16, 64}, right = {16, 64};
    __tile_zero(&sum);
    EACH(k, 64) {
      __tile_loadd(&left, &a[m][k], SIZE);
      __tile_loadd(&right, &packed[k / 4][n], 4 * SIZE);
      __tile_dpbssd(&sum, left, right);
    }
    __tile_stored(&c[m][n], 4 * SIZE, sum);
  }
}
#elif defined(TILE_REGISTERS)
void multiply(void) {
  static const uint8_t config[64] = {1, [16] = 64, [18] = 64, [20] = 64, [48] = 16, 16, 16};
  _tile_loadconfig(config);
  EACH(m, 16) EACH(n, 16) {
    _tile_zero(0);
    EACH(k, 64) {
      _tile_loadd(1, &a[m][k], SIZE);
      _tile_loadd(2, &packed[k / 4][n], 4 * SIZE);
      _tile_dpbssd(0, 1, 2);
    }
    _tile_stored(0, &c[m][n], 4 * SIZE);
  }
  _tile_release();
}
#elif defined(PLAIN_ROWS)
void multiply(void) {
  EACH(m, 1) {
    EACH(n, 1) c[m][n] = 0;
    EACH(k, 1) EACH(n, 1) c[m][n] += a[m][k] * b[k][n];
  }
}
#else
void multiply(void) {
  EACH(m, 1) EACH(n, 1) {
    int32_t sum = 0;
#ifdef PLAIN
    EACH(k, 1) sum += a[m][k] * b[k][n];
#else
    EACH(k, 1) sum += a[m][k] * transposed[n][k];
#endif
    c[m][n] = sum;
  }
}
#endif

int main(void) {
  EACH(k, 1) EACH(n, 1) a[k][n] = rand(), b[k][n] = transposed[n][k] = packed[k / 4][n][k % 4] = rand();
  void (*volatile timed)(void) = multiply;
  clock_t best = 0;
  do {
    clock_t start = clock();
    timed();
    clock_t taken = clock() - start;
    if (best == 0 || taken < best) best = taken;
  } while (clock() < CLOCKS_PER_SEC / 2);
  uint32_t checksum = 0;
  EACH(m, 1) EACH(n, 1) checksum = checksum * 31 + c[m][n];
  printf("%u %f\n", checksum, 1000.0 * best / CLOCKS_PER_SEC);
}
