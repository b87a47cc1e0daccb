/* Prints a checksum for each product that LLVM 14 can lower, on a few shapes. */
#include <immintrin.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static uint16_t inputs[3][16][40];
static uint32_t output[16][20];

#define DEFINE(product)                                             \
  static void product(int m, int n, int k) {                        \
    __tile1024i c = {m, n}, a = {m, k}, b = {k / 4, n};             \
    __tile_loadd(&c, inputs[0], 80);                                \
    __tile_loadd(&a, inputs[1], 80);                                \
    __tile_loadd(&b, inputs[2], 80);                                \
    __tile_##product(&c, a, b);                                     \
    __tile_stored(output, 80, c);                                   \
  }
DEFINE(dpbssd) DEFINE(dpbsud) DEFINE(dpbusd) DEFINE(dpbuud) DEFINE(dpbf16ps)

int main(void) {
  void (*products[])(int, int, int) = {dpbssd, dpbsud, dpbusd, dpbuud, dpbf16ps};
  for (int round = 0; round < 30; round++) {
    /* Finite bf16 values of both signs, whose sums round. */
    for (int i = 0; i < 3 * 16 * 40; i++) ((uint16_t *)inputs)[i] = (rand() & 0x87ff) | 0x3800;
    int m = rand() % 16 + 1, n = rand() % 16 + 1, k = rand() % 16 + 1;
    products[round % 5](m, 4 * n, 4 * k);
    uint32_t checksum = 0;
    for (int i = 0; i < 16 * 20; i++) checksum = checksum * 31 + ((uint32_t *)output)[i];
    printf("%08x\n", checksum);
  }
}
