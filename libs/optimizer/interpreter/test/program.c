/* Control flow, memory, calls and aggregates, printed as checksums. */
int printf(const char *, ...);

struct node { struct node *next; short weight; unsigned flag : 3, rest : 17; };
struct wide { long long parts[5]; double scale; };

static const char text[] = "the quick brown fox";
static int table[67];
int *volatile cursor = &table[3];

static unsigned mix(unsigned hash, unsigned value) { return ((hash << 5) | (hash >> 27)) ^ (value * 2654435761u); }
static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
static int ascending(int a, int b) { return a < b; }
static int descending(int a, int b) { return a > b; }

__attribute__((noinline)) static struct wide scaled(struct wide value, int by) {
  for (int i = 0; i < 5; i++) value.parts[i] = value.parts[i] * by - i;
  value.scale /= by;
  return value;
}

__attribute__((noinline)) void sort(int *values, int count, int (*before)(int, int)) {
  int copy[count];
  __builtin_memcpy(copy, values, sizeof copy);
  for (int i = 0; i < count; i++) {
    int j = i;
    for (; j > 0 && before(copy[i], values[j - 1]); j--) values[j] = values[j - 1];
    values[j] = copy[i];
  }
}

__attribute__((noinline)) int conditional_sum(int *restrict out, const int *in, int count) {
  int sum = 0;
  for (int i = 0; i < count; i++)
    if (in[i] & 1) sum += out[i] = in[i] / 3;
  return sum;
}

int main(void) {
  unsigned hash = 1;
  for (int i = 0; i < 67; i++) table[i] = (int)(hash = mix(hash, text[i % 19])) >> 12;
  int thirds[67] = {0};
  printf("%X\n", conditional_sum(thirds, table, 67) + thirds[66]);
  sort(table, 40, ascending);
  sort(cursor + 20, 30, descending);
  __builtin_memmove(table + 1, table, 100);
  for (int i = 0; i < 67; i++) hash = mix(hash, table[i]);
  printf("%X\n", hash);

  struct node nodes[9];
  for (int i = 0; i < 9; i++) nodes[i] = (struct node){i ? &nodes[i - 1] : 0, (short)table[i], i, table[i + 9]};
  for (struct node *node = &nodes[8]; node; node = node->next) switch (node->flag) {
    case 0: hash += node->weight; break;
    case 3: hash ^= node->rest; /* fall through */
    case 5: hash = mix(hash, node - nodes); break;
    default: hash -= fibonacci(node->flag + 3);
  }
  printf("%X\n", hash);

  struct wide first = {{1, -2, 3, 1ll << 40, hash}, 1e3}, second = scaled(first, table[5] % 7 + 9);
  float total = 0;
  for (int i = 0; i < 5; i++) total += (float)(second.parts[i] + first.parts[i]) / (float)second.scale;
  __atomic_fetch_add(&hash, (unsigned)(long long)total, __ATOMIC_SEQ_CST);
  printf("%X\n", hash);
  return 0;
}
