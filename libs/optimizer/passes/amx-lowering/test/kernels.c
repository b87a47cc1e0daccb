/* The tile code under test, in both interfaces. */
#include "kernels.h"
#include <immintrin.h>

#define HAS_HALVES (__clang_major__ >= 17)
const int product_count = HAS_HALVES ? 8 : 5;

void value_copy(int rows, int bytes, struct rows to, struct rows from, int streams) {
  __tile1024i tile = {rows, bytes};
  if (streams) __tile_stream_loadd(&tile, from.base, from.stride);
  else __tile_loadd(&tile, from.base, from.stride);
  __tile_stored(to.base, to.stride, tile);
}

void value_zero(int rows, int bytes, struct rows to) {
  __tile1024i tile = {rows, bytes};
  __tile_loadd(&tile, to.base, to.stride);
  __tile_zero(&tile);
  __tile_stored(to.base, to.stride, tile);
}

void value_widen(int rows, int bytes, void *whole_tile, struct rows from) {
  __tile1024i tile = {rows, bytes};
  __tile_loadd(&tile, from.base, from.stride);
  __builtin_memcpy(whole_tile, &tile.tile, 1024);
}

#define LOAD_OPERANDS(m, n, k)                               \
  __tile1024i c = {m, n}, a = {m, k}, b = {(k) / 4, n};      \
  __tile_loadd(&c, dot->c.base, dot->c.stride);              \
  __tile_loadd(&a, dot->a.base, dot->a.stride);              \
  __tile_loadd(&b, dot->b.base, dot->b.stride)

void value_dot(const struct dot *dot) {
  LOAD_OPERANDS(dot->m, dot->n, dot->k);
  switch (dot->product) {
    case SSD: __tile_dpbssd(&c, a, b); break;
    case SUD: __tile_dpbsud(&c, a, b); break;
    case USD: __tile_dpbusd(&c, a, b); break;
    case UUD: __tile_dpbuud(&c, a, b); break;
#if HAS_HALVES
    case FP16: __tile_dpfp16ps(&c, a, b); break;
    case COMPLEX_REAL: __tile_cmmrlfp16ps(&c, a, b); break;
    case COMPLEX_IMAGINARY: __tile_cmmimfp16ps(&c, a, b); break;
#endif
    default: __tile_dpbf16ps(&c, a, b);
  }
  __tile_stored(dot->out.base, dot->out.stride, c);
}

#define CONSTANT_SHAPE(m, n, k)                              \
  void value_dot_##m##_##n##_##k(const struct dot *dot) {    \
    LOAD_OPERANDS(m, n, k);                                  \
    __tile_dpbsud(&c, a, b);                                 \
    __tile_stored(dot->out.base, dot->out.stride, c);        \
  }
CONSTANT_SHAPE(16, 64, 64)
CONSTANT_SHAPE(3, 20, 12)

__attribute__((noinline)) static void accumulate(__tile1024i *sum, __tile1024i a, __tile1024i b) { __tile_dpbssd(sum, a, b); }

/* Two sums change places in each round. The lowest bit of `choices` picks the result, which then goes through memory. */
void value_flow(const struct dot *dot, int rounds, unsigned choices) {
  LOAD_OPERANDS(dot->m, dot->n, dot->k);
  __tile1024i other = {dot->m, dot->n};
  for (int round = 0; round < rounds; round++) {
    _tile1024i old = c.tile;
    if (choices >> (round + 1) & 1) __tile_dpbssd(&other, a, b);
    c.tile = other.tile;
    other.tile = old;
  }
  __tile1024i result = {dot->m, dot->n, choices & 1 ? c.tile : other.tile};
  accumulate(&result, a, b);
  __tile_stored(dot->out.base, dot->out.stride, result);
}

void register_load(struct rows from, int streams) {
  if (streams) _tile_stream_loadd(7, from.base, from.stride);
  else _tile_loadd(7, from.base, from.stride);
}

void register_store(struct rows to) { _tile_stored(7, to.base, to.stride); }
void register_zero(void) { _tile_zero(7); }

void register_dot(const struct dot *dot) {
  _tile_loadd(7, dot->c.base, dot->c.stride);
  _tile_loadd(0, dot->a.base, dot->a.stride);
  _tile_loadd(3, dot->b.base, dot->b.stride);
  switch (dot->product) {
    case SSD: _tile_dpbssd(7, 0, 3); break;
    case SUD: _tile_dpbsud(7, 0, 3); break;
    case USD: _tile_dpbusd(7, 0, 3); break;
    case UUD: _tile_dpbuud(7, 0, 3); break;
#if HAS_HALVES
    case FP16: _tile_dpfp16ps(7, 0, 3); break;
    case COMPLEX_REAL: _tile_cmmrlfp16ps(7, 0, 3); break;
    case COMPLEX_IMAGINARY: _tile_cmmimfp16ps(7, 0, 3); break;
#endif
    default: _tile_dpbf16ps(7, 0, 3);
  }
  _tile_stored(7, dot->out.base, dot->out.stride);
}

void assembly_dot(const struct config *config, const struct dot *dot) {
  __asm__ volatile("ldtilecfg %0" ::"m"(*config));
  __asm__ volatile("tileloadd (%0,%1,1), %%tmm7" ::"r"(dot->c.base), "r"(dot->c.stride) : "memory");
  __asm__ volatile("{tileloaddt1\t(%0,%1), %%tmm0|tileloaddt1\t%%tmm0, [%0+%1]}" ::"r"(dot->a.base), "r"(dot->a.stride) : "memory");
  __asm__ volatile("tileloadd (%0,%1,1), %%tmm%c2" ::"r"(dot->b.base), "r"(dot->b.stride), "i"(3) : "memory");
  __asm__ volatile("tdpbsud %%tmm3, %%tmm0, %%tmm7" ::);
  __asm__ volatile("tilestored %%tmm7, (%0,%1,1)" ::"r"(dot->out.base), "r"(dot->out.stride) : "memory");
  __asm__ volatile("tilerelease");
}
