typedef float Quad __attribute__((vector_size(16)));
int values[100], doubled[100];

static inline int twice(int value) {
  return value * 2 + 1;
}

__attribute__((noinline)) int fill(int *restrict to, const int *restrict from, int count) {
  int total = 0;
  for (int index = 0; index < count; index++) {
    to[index] = twice(from[index]);
    total += from[index];
  }
  return total;
}

__attribute__((noinline)) Quad mix(Quad left, Quad right) {
  float sum = left[0] + right[0];
  Quad result = left;
  result[0] = sum;
  return result;
}

int main(void) {
  for (int index = 0; index < 100; index++) values[index] = index;
  return fill(doubled, values, 99) != 4851 || doubled[98] != 197 || mix((Quad){1, 2, 3, 4}, (Quad){5, 6, 7, 8})[0] != 6;
}
