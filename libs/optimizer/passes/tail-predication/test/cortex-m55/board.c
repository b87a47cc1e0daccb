/* Starts an MPS3 AN547 board, runs both builds of each loop, and reports over semihosting. */
#include "loops.h"

extern const struct Entry scalar[], predicated[];

enum { WORDS = 160, WRITE_TEXT = 0x04, EXIT = 0x18, NORMAL_END = 0x20026 };

static void semihost(int operation, const void *argument) {
  register int r0 __asm__("r0") = operation;
  register const void *r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

/* The hash covers all the memory, so a lane written past the end shows. */
static uint32_t outcome(Loop *run, int n, int overlapping) {
  uint32_t memory[3 * WORDS], state = n;
  for (int i = 0; i < 3 * WORDS; i++) memory[i] = state = state * 1664525 + 1013904223;
  uint32_t hash = run(memory + (overlapping ? WORDS + 1 : 0), memory + WORDS, memory + 2 * WORDS, n);
  for (int i = 0; i < 3 * WORDS; i++) hash = hash * 16777619 + memory[i];
  return hash;
}

__attribute__((noinline)) static void compare(void) {
  for (int loop = 0; scalar[loop].name; loop++) {
    int same = 1;
    for (int n = 0; n <= 50; n++)
      for (int overlapping = 0; overlapping < 2; overlapping++)
        same &= outcome(scalar[loop].run, n, overlapping) == outcome(predicated[loop].run, n, overlapping);
    semihost(WRITE_TEXT, scalar[loop].name);
    semihost(WRITE_TEXT, same ? " same\n" : " differs\n");
  }
}

static void fault(void) {
  semihost(WRITE_TEXT, "fault\n");
  semihost(EXIT, 0);
}

void reset(void) {
  /* Grants access to the floating-point and vector unit. */
  *(volatile uint32_t *)0xE000ED88 = 0xF00000;
  __asm__ volatile("dsb\n isb" ::: "memory");
  compare();
  semihost(EXIT, (void *)NORMAL_END);
}

__attribute__((section(".vectors"), used)) static const void *const vectors[] = {(void *)0x20040000, reset, fault, fault};
