/* C = A × B on signed bytes, with the interface that names tile registers. */
#include <immintrin.h>
#include <stdint.h>
#include <stdio.h>

#ifndef SIZE
#define SIZE 128 /* a multiple of 64 */
#endif

struct tile_config {
  uint8_t palette, start_row, reserved[14];
  uint16_t bytes[16];
  uint8_t rows[16];
};

/* A tile product wants B with each four rows interleaved: packed[k / 4][n][k % 4] is B[k][n]. */
void pack(int8_t packed[SIZE / 4][SIZE][4], const int8_t b[SIZE][SIZE]) {
  for (int k = 0; k < SIZE; k++)
    for (int n = 0; n < SIZE; n++) packed[k / 4][n][k % 4] = b[k][n];
}

void multiply(int32_t c[SIZE][SIZE], const int8_t a[SIZE][SIZE], const int8_t packed[SIZE / 4][SIZE][4]) {
  static const struct tile_config config = {.palette = 1, .bytes = {64, 64, 64}, .rows = {16, 16, 16}};
  _tile_loadconfig(&config);
  for (int m = 0; m < SIZE; m += 16)
    for (int n = 0; n < SIZE; n += 16) {
      _tile_zero(0);
      for (int k = 0; k < SIZE; k += 64) {
        _tile_loadd(1, &a[m][k], sizeof a[0]);
        _tile_loadd(2, &packed[k / 4][n], sizeof packed[0]);
        _tile_dpbssd(0, 1, 2);
      }
      _tile_stored(0, &c[m][n], sizeof c[0]);
    }
  _tile_release();
}

int main(void) {
  static int8_t a[SIZE][SIZE], b[SIZE][SIZE], packed[SIZE / 4][SIZE][4];
  static int32_t c[SIZE][SIZE];
  for (int row = 0; row < SIZE; row++)
    for (int column = 0; column < SIZE; column++) {
      a[row][column] = (int8_t)(row * 31 + column * 7);
      b[row][column] = (int8_t)(row * column - 90);
    }
  pack(packed, b);
  multiply(c, a, packed);

  int wrong = 0;
  for (int m = 0; m < SIZE; m++)
    for (int n = 0; n < SIZE; n++) {
      int32_t sum = 0;
      for (int k = 0; k < SIZE; k++) sum += a[m][k] * b[k][n];
      wrong += sum != c[m][n];
    }
  printf("int8 %d x %d: %d wrong\n", SIZE, SIZE, wrong);
  return wrong != 0;
}
