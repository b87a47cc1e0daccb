/* Runs JavaScript that calls, sorts, matches and serialises, and prints its result. */
#include <stdio.h>
#include "duktape.h"

static const char *const script =
    "function fibonacci(n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }"
    "var items = [], seen = {}, seed = 1, matches = 0;"
    "for (var i = 0; i < 20000; i++) {"
    "  seed = seed * 16807 % 2147483647;"
    "  items.push({ id: seed, name: 'item ' + seed.toString(36) });"
    "  seen[seed % 5003] = i;"
    "}"
    "items.sort(function (a, b) { return a.id - b.id; });"
    "items.forEach(function (item) { if (/[a-f]\\d+[x-z]/.test(item.name)) matches++; });"
    "[fibonacci(28), JSON.parse(JSON.stringify(items))[777].name, Object.keys(seen).length, matches].join(' ');";

int main(void) {
  duk_context *context = duk_create_heap_default();
  int failed = duk_peval_string(context, script);
  puts(duk_safe_to_string(context, -1));
  return failed;
}
