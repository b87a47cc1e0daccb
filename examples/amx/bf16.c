/* C = A × B on bf16 values, with tiles as variables. The tiles at the edges have shapes known only at run time. */
#include <immintrin.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#ifndef SIZE
#define SIZE 100 /* even */
#endif

typedef uint16_t bf16;

static bf16 narrow(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits >> 16;
}

static int at_most(int limit, int count) { return count < limit ? count : limit; }

/* A tile product wants B with each two rows interleaved: packed[k / 2][n][k % 2] is B[k][n]. */
void multiply(float c[SIZE][SIZE], const bf16 a[SIZE][SIZE], const bf16 packed[SIZE / 2][SIZE][2]) {
  for (int m = 0; m < SIZE; m += 16)
    for (int n = 0; n < SIZE; n += 16) {
      int rows = at_most(16, SIZE - m), columns = at_most(16, SIZE - n);
      __tile1024i sum = {rows, 4 * columns};
      __tile_zero(&sum);
      for (int k = 0; k < SIZE; k += 32) {
        int depth = at_most(32, SIZE - k);
        __tile1024i left = {rows, 2 * depth}, right = {depth / 2, 4 * columns};
        __tile_loadd(&left, &a[m][k], sizeof a[0]);
        __tile_loadd(&right, &packed[k / 2][n], sizeof packed[0]);
        __tile_dpbf16ps(&sum, left, right);
      }
      __tile_stored(&c[m][n], sizeof c[0], sum);
    }
}

/* Small multiples of a quarter, so that every product and sum is exact. */
static float element_of_a(int m, int k) { return (m * 5 + k * 3) % 33 / 4.0f - 4; }
static float element_of_b(int k, int n) { return (k * n + 1) % 29 / 4.0f - 3; }

int main(void) {
  static bf16 a[SIZE][SIZE], packed[SIZE / 2][SIZE][2];
  static float c[SIZE][SIZE];
  for (int row = 0; row < SIZE; row++)
    for (int column = 0; column < SIZE; column++) {
      a[row][column] = narrow(element_of_a(row, column));
      packed[row / 2][column][row % 2] = narrow(element_of_b(row, column));
    }
  multiply(c, a, packed);

  int wrong = 0;
  for (int m = 0; m < SIZE; m++)
    for (int n = 0; n < SIZE; n++) {
      float sum = 0;
      for (int k = 0; k < SIZE; k++) sum += element_of_a(m, k) * element_of_b(k, n);
      wrong += sum != c[m][n];
    }
  printf("bf16 %d x %d: %d wrong\n", SIZE, SIZE, wrong);
  return wrong != 0;
}
