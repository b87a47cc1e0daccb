#include <stdarg.h>
#include "shapes.h"

enum { LIMIT = 3 };
struct OnlyCast { long first, second; };

volatile int sink;
_Thread_local int depth = 7;
static int visits;
static const short steps[] = {2, 3, 5};
struct Shape *head;

__attribute__((noinline)) void observe(int value) {
  sink += value; // stop
}

static int area(const struct Shape *shape) {
  int height = shape->corners[1].y - shape->corners[0].y;
  observe(height);
  return width(shape) * height;
}

static int never_called(int unused) {
  return unused + 1;
}

__attribute__((noinline)) int sum(int count, ...) {
  va_list rest;
  int total = 0;
  va_start(rest, count);
  while (count-- > 0) total += va_arg(rest, int);
  va_end(rest);
  observe(total); // stop
  return total;
}

__attribute__((noinline)) int forgets(int first, int second) {
  observe(first + second);
  observe(1); // stop
  return sink;
}

__attribute__((noinline)) int walk(struct Shape *shape, int rounds) {
  static volatile int calls = 100;
  int total = 0;
  int seen[rounds];
  for (int round = 0; round < rounds; round++) {
    int step = steps[round % LIMIT];
    seen[round] = step;
    visits += step;
    calls++;
    total += area(shape);
    observe(seen[round / 2] + visits); // stop
  }
  if (total < 0) goto done;
  depth += ((struct OnlyCast *)shape)->first != 0;
done:
  return total;
}

#line 900 "generated.y"
__attribute__((noinline)) int generated(int value) {
  observe(value * 2);
  return sink;
}
#line 66 "shapes.c"

int main(void) {
  static struct Shape tail = {"tail", {{0, 0}, {2, 2}}, 0, 9, BLUE, {.bits = 1}, 0, 0};
  struct Shape box = {"box", {{1, 2}, {5, 9}}, 1, 17, GREEN, {.ratio = 1.5f}, &tail, area};
  head = &box;
  if (0) never_called(1);
  observe(generated(4));
  observe(walk(head, 2));
  observe(sum(3, 4, 5, 6));
  observe(forgets(11, 31));
  return 0;
}
