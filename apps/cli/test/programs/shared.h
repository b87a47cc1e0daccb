// What both files of the C++ program define, so that the linker must choose between their comdats.
#include <stdio.h>
#include <typeinfo>

inline int note(const char *what, int value = 0) {
  printf("%s %d\n", what, value);
  return value;
}

struct Noisy {
  const char *name;
  explicit Noisy(const char *name) : name(name) { note(name, 1); }
  ~Noisy() { note(name, -1); }
};

inline int &counter() {
  static int count = note("first use", 10);
  return count;
}

inline Noisy once("inline variable");
inline thread_local int perThread = ++counter();
extern thread_local Noisy external;

template <int N> struct Registered {
  static Noisy entries[2];
};
template <int N> Noisy Registered<N>::entries[2] = {Noisy("entry a"), Noisy("entry b")};

struct Base {
  int base = 1;
  virtual ~Base() { note("~Base", base); }
  virtual Base *self() { return this; }
  virtual int value() const = 0;
};
struct Left : virtual Base {
  int left = 2;
  int value() const override { return left; }
};
struct Right : virtual Base {
  int right = 3;
  Right *self() override { return this; }
};
struct Both final : Left, Right {
  int value() const override { return base + 10 * left + 100 * right; }
  Both *self() override { return this; }
};
struct Keyed : Left {
  Keyed();
  ~Keyed() override;
  int value() const override;
};

template <class T> struct Box {
  T held;
  Box(T held) : held(held) { note("Box"); }
  ~Box() { note("~Box"); }
  T twice() const { return held + held; }
};
extern template struct Box<long>;

template <class T> struct Failure {
  T code;
};

template <class T> [[gnu::noinline]] T dispatch(T choice) {
  Noisy guard("dispatch");
  switch (choice) {
    case 0: return note("zero", 5);
    case 1: throw Failure<T>{choice};
    case 2: throw Both();
    case 3: throw "text";
    case 4: return counter();
    case 5: return note("five", 9) * 2;
    default: throw &typeid(T);
  }
}

[[gnu::noinline]] inline const char *word(int number) {
  switch (number) {
    case 0: return "none";
    case 1: return "one";
    case 2: return "two";
    case 3: return "three";
    default: return "many";
  }
}

[[gnu::noinline]] inline int interpret(const unsigned char *code) {
  static void *const steps[] = {&&stop, &&add, &&shift};
  int value = 0;
  goto *steps[*code++];
add:
  value += 3;
  goto *steps[*code++];
shift:
  value <<= 2;
  goto *steps[*code++];
stop:
  return value;
}

inline constexpr int table[] = {4, 5, 6};
inline auto lambda = [](int step) { static int total; return total += step; };

struct Addresses {
  const void *table, *counter, *type;
  const char *(*word)(int);
};
Addresses elsewhere();
Base *make(int kind);
int rethrowing(int choice);
