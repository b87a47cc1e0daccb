#include "shared.h"

static Noisy first("library first"), second("library second");
[[gnu::init_priority(200)]] static Noisy early("library early");
thread_local Noisy external("external thread-local");

namespace {
struct Hidden : Base {
  int value() const override { return 7; }
};
}  // namespace

Keyed::Keyed() { left = 40; }
Keyed::~Keyed() { note("~Keyed"); }
int Keyed::value() const { return left + perThread; }
template struct Box<long>;

Addresses elsewhere() {
  note(Registered<1>::entries[1].name, lambda(2) + interpret((const unsigned char *)"\1\2\1"));
  return {table, &counter(), &typeid(Both), word};
}

Base *make(int kind) { return kind == 0 ? (Base *)new Both : kind == 1 ? (Base *)new Keyed : new Hidden; }

int rethrowing(int choice) try {
  Noisy guard("rethrowing");
  return dispatch(choice);
} catch (Failure<int> &failure) {
  failure.code += 100;
  throw;
}

extern "C" int original(int value) { return value + 1; }
extern "C" int renamed(int) __attribute__((alias("original")));
