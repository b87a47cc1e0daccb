#include <stddef.h>
#include <stdint.h>

enum product { SSD, SUD, USD, UUD, BF16, FP16, COMPLEX_REAL, COMPLEX_IMAGINARY };

struct rows { void *base; ptrdiff_t stride; };
struct config { uint8_t palette, start_row, reserved[14]; uint16_t bytes[16]; uint8_t rows[16]; };
/* out = c + a * b, where c has m rows of n bytes and a has m rows of k bytes. */
struct dot { enum product product; int m, n, k; struct rows out, c, a, b; };

/* Older compilers lack the products of halves. */
extern const int product_count;

void value_copy(int rows, int bytes, struct rows to, struct rows from, int streams);
void value_zero(int rows, int bytes, struct rows to);
void value_widen(int rows, int bytes, void *whole_tile, struct rows from);
void value_dot(const struct dot *);
void value_dot_16_64_64(const struct dot *);
void value_dot_3_20_12(const struct dot *);
void value_flow(const struct dot *, int rounds, unsigned choices);

void register_configure(const struct config *);
void register_read_config(struct config *);
void register_release(void);
void register_load(struct rows from, int streams);
void register_store(struct rows to);
void register_zero(void);
void register_dot(const struct dot *);
void assembly_dot(const struct config *, const struct dot *);
