#include <stdio.h>
#include <stdlib.h>

void divided_by_zero(void) {
  puts("there is nothing to average");
  exit(0);
}

int average(int total, int count) { return total / count; }

unsigned bucket(unsigned hash, unsigned size) { return hash % (size | 1); }

int main(int count, char **words) {
  int total = 0;
  for (int at = 1; at < count; at++) total += atoi(words[at]);
  printf("%d\n", average(total, count - 1));
}
