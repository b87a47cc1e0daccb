/*
 * Reads calls from standard input, one a line: function, offsets of a, b and c, n, x. Runs each before and after
 * vectorization on one page between two unmapped ones, and prints the number of each call whose outcomes differ.
 */
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef int64_t Function(void *a, void *b, void *c, int64_t n, int64_t x);
extern Function *const before[], *const after[];

enum { BYTES = 4096 };
static int call;

static void on_fault(int number) {
  printf("%d\n", call);
  fflush(stdout);
  _exit(number);
}

int main(void) {
  long page = sysconf(_SC_PAGESIZE);
  unsigned char *pages = mmap(0, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED || mprotect(pages + page, page, PROT_READ | PROT_WRITE)) return 1;
  unsigned char *memory = pages + 2 * page - BYTES, initial[BYTES], expected[BYTES];
  signal(SIGSEGV, on_fault);
  signal(SIGFPE, on_fault);
  uint32_t state = 1;
  for (int i = 0; i < BYTES; i++) initial[i] = (state = state * 1664525 + 1013904223) >> 24;
  long function, a, b, c, n, x;
  for (; scanf("%ld %ld %ld %ld %ld %ld", &function, &a, &b, &c, &n, &x) == 6; call++) {
    memcpy(memory, initial, BYTES);
    int64_t result = before[function](memory + a, memory + b, memory + c, n, x);
    memcpy(expected, memory, BYTES);
    memcpy(memory, initial, BYTES);
    if (after[function](memory + a, memory + b, memory + c, n, x) != result || memcmp(expected, memory, BYTES)) printf("%d\n", call);
  }
  return 0;
}
