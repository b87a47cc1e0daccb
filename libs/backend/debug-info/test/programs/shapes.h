// LLVM starts no statement where an inlined line has its caller's number, so these lines differ from those of shapes.c.





#include <stdint.h>

typedef struct Point { int x, y; } Point;
enum Colour { RED, GREEN = 5, BLUE = -2 };

struct Shape {
  const char *name;
  Point corners[2];
  unsigned filled : 1, layer : 5;
  enum Colour colour;
  union { float ratio; uint32_t bits; };
  struct Shape *next;
  int (*measure)(const struct Shape *);
};

void observe(int value);

static inline int width(const struct Shape *shape) {
  int span = shape->corners[1].x - shape->corners[0].x;
  observe(span); // stop
  return span;
}
