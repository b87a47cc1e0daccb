/* Compares kernels.c with plain C on seeded shapes, strides and values. Arguments: seed, rounds. */
#include "kernels.h"
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { AREA = 4096, OUT = 0, C, A, B };
/* Each area lies between pages that may not be touched. */
static uint8_t *areas[4], expected[AREA];
static int checks, failures;

static int between(int low, int high) { return low + (int)(random() % (high - low + 1)); }
static int extent(void) { return between(0, 3) ? between(1, 16) : between(0, 1) * 15 + 1; }
static uint8_t *at(struct rows rows, int row, int byte) { return (uint8_t *)rows.base + row * rows.stride + byte; }
static struct rows mirrored(struct rows out) { return (struct rows){expected + ((uint8_t *)out.base - areas[OUT]), out.stride}; }

static void require(int holds, const char *what) {
  checks++;
  if (!holds && failures++ < 10) printf("wrong: %s\n", what);
}

static void compare(const char *what) { require(memcmp(expected, areas[OUT], AREA) == 0, what); }

/* The rows touch the start or the end of their area. */
static struct rows place(int area, int rows, int bytes) {
  int strides[] = {0, 1, bytes, -bytes, 64, between(-200, 200), between(bytes, 200) | 1, -(between(bytes, 200) | 1)};
  int stride = strides[between(0, 7)], span = abs(stride) * (rows - 1);
  uint8_t *start = areas[area] + between(0, 1) * (AREA - span - bytes);
  return (struct rows){start + (stride < 0 ? span : 0), stride};
}

static void fill_bytes(int area) {
  static const uint8_t extremes[] = {0, 1, 0x7f, 0x80, 0xff};
  int style = between(0, 3), same = extremes[between(2, 4)];
  for (int i = 0; i < AREA; i++) areas[area][i] = style == 0 ? same : style == 1 ? extremes[between(0, 4)] : random();
  if (area == OUT) memcpy(expected, areas[OUT], AREA);
}

static void fill_floats(struct rows rows, int count, int bytes, int is_half) {
  static const uint16_t edges[2][9] = {{0, 1, 0x7f, 0x80, 0x3f80, 0x7f7f, 0x7f80, 0x7fc0, 0x7f81},
                                       {0, 1, 0x3ff, 0x400, 0x3c00, 0x7bff, 0x7c00, 0x7e00, 0x7c01}};
  int edge_odds = between(0, 1) ? 3 : 200, edge_count = between(0, 1) ? 5 : 9;
  for (int row = 0; row < count; row++)
    for (int byte = 0; byte < bytes; byte += 2) {
      uint16_t bits = between(0, edge_odds) ? between(0x3000, 0x47ff) : edges[is_half][between(0, edge_count - 1)];
      bits |= between(0, 1) << 15;
      memcpy(at(rows, row, byte), &bits, 2);
    }
}

static float widened(const uint8_t *place, enum product product) {
  uint32_t bits = place[0] | place[1] << 8, exponent = bits >> 10 & 31, fraction = bits & 1023, high = bits << 16;
  float value = exponent == 31 ? (fraction ? NAN : INFINITY) : ldexpf(exponent ? fraction + 1024 : 2 * fraction, (int)exponent - 25);
  if (product != BF16) return bits >> 15 ? -value : value;
  memcpy(&value, &high, 4);
  return value;
}

/* Adds a * b, `times` over, to c or to zero. */
static void expect_dot(const struct dot *dot, int starts_at_c, int times) {
  enum product product = dot->product;
  for (int m = 0; m < dot->m; m++)
    for (int n = 0; n < dot->n; n += 4) {
      union { uint32_t bits; float value; } sum = {0};
      if (starts_at_c) memcpy(&sum, at(dot->c, m, n), 4);
      for (int k = 0; k < dot->k; k += 4) {
        uint8_t *a = at(dot->a, m, k), *b = at(dot->b, k / 4, n);
        if (product < BF16) {
          for (int i = 0; i < 4; i++)
            sum.bits += times * (product <= SUD ? (int8_t)a[i] : a[i]) * (product == SSD || product == USD ? (int8_t)b[i] : b[i]);
          continue;
        }
        int cross = product == COMPLEX_IMAGINARY ? 2 : 0;
        sum.value += widened(a, product) * widened(b + cross, product);
        sum.value += (product == COMPLEX_REAL ? -1 : 1) * widened(a + 2, product) * widened(b + 2 - cross, product);
      }
      /* Any NaN will do. */
      float found;
      memcpy(&found, at(dot->out, m, n), 4);
      if (product >= BF16 && isnan(sum.value) && isnan(found)) memcpy(&sum, at(dot->out, m, n), 4);
      memcpy(at(mirrored(dot->out), m, n), &sum, 4);
    }
}

static struct dot random_dot(enum product product, int m, int n, int k) {
  struct dot dot = {product, m, n, k, place(OUT, m, n), place(C, m, n), place(A, m, k), place(B, k / 4, n)};
  while (product >= BF16 && labs(dot.out.stride) < n) dot.out = place(OUT, m, n);
  for (int area = OUT; area <= B; area++) fill_bytes(area);
  if (product < BF16) return dot;
  fill_floats(dot.c, m, n, 0);
  fill_floats(dot.a, m, k, product != BF16);
  fill_floats(dot.b, k / 4, n, product != BF16);
  return dot;
}

static struct config config_for(const struct dot *dot) {
  return (struct config){.palette = 1, .bytes = {[0] = dot->k, [3] = dot->n, [7] = dot->n}, .rows = {[0] = dot->m, [3] = dot->k / 4, [7] = dot->m}};
}

/* Rows from `first_loaded` on come from c, and the others are zero. */
static void expect_rows(const struct dot *dot, int first_stored, int first_loaded) {
  for (int row = first_stored; row < dot->m; row++)
    for (int byte = 0; byte < dot->n; byte++) *at(mirrored(dot->out), row, byte) = row < first_loaded ? 0 : *at(dot->c, row, byte);
}

#define NEW_CASE(product) dot = random_dot(product, extent(), 4 * extent(), 4 * extent()), config = config_for(&dot)

static void check_values(int round) {
  struct dot dot;
  struct config config;
  NEW_CASE(SSD);
  value_copy(dot.m, dot.n, dot.out, dot.c, round & 1), expect_rows(&dot, 0, 0), compare("value load and store");
  value_zero(dot.m, dot.n, dot.out), expect_rows(&dot, 0, 16), compare("value zero");
  dot.out = (struct rows){areas[OUT], 64};
  memset(expected, 0, 1024);
  value_widen(dot.m, dot.n, areas[OUT], dot.c), expect_rows(&dot, 0, 0), compare("lanes outside the shape");
  NEW_CASE(round % product_count);
  value_dot(&dot), expect_dot(&dot, 1, 1), compare("value product");
  dot = random_dot(SUD, 16, 64, 64);
  value_dot_16_64_64(&dot), expect_dot(&dot, 1, 1), compare("whole constant shape");
  dot = random_dot(SUD, 3, 20, 12);
  value_dot_3_20_12(&dot), expect_dot(&dot, 1, 1), compare("small constant shape");

  NEW_CASE(SSD);
  int rounds = between(0, 6), choices = between(0, 127), added[2] = {0, 0};
  for (int done = 0; done < rounds; done++) added[!(done & 1)] += choices >> (done + 1) & 1;
  int result = !(choices & 1) ^ (rounds & 1);
  value_flow(&dot, rounds, choices), expect_dot(&dot, result == 0, added[result] + 1), compare("tiles through phis and memory");
}

static void require_config(struct config wanted, const char *what) {
  struct config found;
  memset(&found, 0x55, sizeof found);
  register_read_config(&found);
  require(memcmp(&found, &wanted, sizeof found) == 0, what);
}

static void check_registers(int round) {
  struct dot dot;
  struct config config;
  NEW_CASE(round % product_count);
  register_configure(&config), require_config(config, "stored configuration");
  register_dot(&dot), expect_dot(&dot, 1, 1), compare("register product");
  NEW_CASE(SSD);
  register_configure(&config);
  register_store(dot.out), expect_rows(&dot, 0, 16), compare("a configuration zeroes the tiles");
  register_load(dot.c, round & 1), register_store(dot.out), expect_rows(&dot, 0, 0), compare("register load and store");
  register_zero(), register_store(dot.out), expect_rows(&dot, 0, 16), compare("register zero");

  NEW_CASE(SSD);
  struct config restarted = config;
  restarted.start_row = between(0, dot.m - 1);
  register_configure(&restarted), require_config(restarted, "stored start_row");
  register_store(dot.out), expect_rows(&dot, restarted.start_row, 16), compare("a store begins at start_row");
  require_config(config, "a store resets start_row");
  register_configure(&restarted), register_load(dot.c, 0), require_config(config, "a load resets start_row");
  register_store(dot.out), expect_rows(&dot, 0, restarted.start_row), compare("a load begins at start_row");

  restarted.palette = 0;
  if (round & 1) register_release();
  else register_configure(&restarted);
  require_config((struct config){0}, "released configuration");
  NEW_CASE(SUD);
  assembly_dot(&config, &dot), expect_dot(&dot, 1, 1), compare("inline assembly");
}

static void *use_tiles_elsewhere(void *config) {
  require_config((struct config){0}, "a new thread's configuration");
  register_configure(config);
  register_release();
  return NULL;
}

#define REQUIRE_FAULT(statements, what)                                         \
  do {                                                                          \
    int status;                                                                 \
    if (fork() == 0) statements, _exit(0);                                      \
    wait(&status);                                                              \
    require(WIFSIGNALED(status) && WTERMSIG(status) == SIGILL, what " faults"); \
  } while (0)

static void check_threads_and_faults(void) {
  struct dot dot = random_dot(SSD, 5, 24, 8);
  struct config config = config_for(&dot);
  pthread_t thread;
  register_configure(&config), register_load(dot.c, 0);
  pthread_create(&thread, NULL, use_tiles_elsewhere, &config), pthread_join(thread, NULL);
  register_store(dot.out), expect_rows(&dot, 0, 0), compare("another thread leaves the tiles alone");

  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  REQUIRE_FAULT((register_release(), register_zero()), "a released tile");
  REQUIRE_FAULT((config.palette = 2, register_configure(&config)), "palette 2");
  REQUIRE_FAULT((config.rows[7] = 17, register_configure(&config)), "a configuration of 17 rows");
  REQUIRE_FAULT((config.bytes[0] = 4, register_configure(&config), register_dot(&dot)), "a product of unmatched shapes");
  REQUIRE_FAULT(value_copy(1, 68, dot.out, (struct rows){areas[C], 0}, 0), "a value of 68 bytes");
}

int main(int count, char **arguments) {
  if (count != 3) return 2;
  srandom(atoi(arguments[1]));
  uint8_t *pages = mmap(NULL, 9 * AREA, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int area = OUT; area <= B; area++) mprotect(areas[area] = pages + (2 * area + 1) * AREA, AREA, PROT_READ | PROT_WRITE);
  for (int round = 0; round < atoi(arguments[2]); round++) check_values(round), check_registers(round);
  check_threads_and_faults();
  printf("%d checks, %d wrong\n", checks, failures);
  return 0;
}
