/* Counts the words of a text in a hash table, and prints the commonest. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SLOTS = 256, LONGEST = 23 };

struct entry {
  char word[LONGEST + 1];
  unsigned count;
};

static struct entry table[SLOTS];

static unsigned hash(const char *word) {
  unsigned value = 5381;
  while (*word) value = value * 33 + (unsigned char)*word++;
  return value;
}

void add_word(const char *word) {
  for (unsigned step = 0, slot = hash(word); step < SLOTS; step++, slot++) {
    struct entry *entry = &table[slot % SLOTS];
    if (entry->count == 0) strcpy(entry->word, word);
    if (strcmp(entry->word, word) != 0) continue;
    entry->count++;
    return;
  }
}

__attribute__((noinline)) void add_text(const char *text) {
  while (*text) {
    char word[LONGEST + 1];
    size_t length = 0;
    while (isalpha((unsigned char)*text) && length < LONGEST) word[length++] = (char)tolower((unsigned char)*text++);
    word[length] = '\0';
    if (length > 0) add_word(word);
    else text++;
  }
}

static int by_count(const void *first, const void *second) {
  const struct entry *left = first, *right = second;
  if (left->count != right->count) return left->count < right->count ? 1 : -1;
  return strcmp(left->word, right->word);
}

__attribute__((noinline)) void print_commonest(void) {
  qsort(table, SLOTS, sizeof table[0], by_count);
  for (int rank = 0; rank < 2; rank++) printf("%u %s\n", table[rank].count, table[rank].word);
}

int main(void) {
  add_text("Edit one function, and one function is built. Edit no function, and nothing is built.");
  print_commonest();
  return 0;
}
