#include <pthread.h>
#include <coroutine>
#include "shared.h"

static Noisy first("main first"), second("main second");
[[gnu::init_priority(300)]] static Noisy early("main early");
extern "C" int original(int), renamed(int);

namespace {
struct Hidden : Base {
  int value() const override { return 8; }
};
}  // namespace

template <class T> struct Generator {
  struct promise_type {
    T current;
    std::coroutine_handle<> waiting = std::noop_coroutine();
    struct Return : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> own) noexcept { return own.promise().waiting; }
    };
    Generator get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    Return final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(T value) { return current = value, std::suspend_always(); }
    void return_value(T value) { current = value; }
    void unhandled_exception() { current = -1; }
  };
  std::coroutine_handle<promise_type> handle;
  ~Generator() { handle.destroy(); }
  bool await_ready() { return false; }
  auto await_suspend(std::coroutine_handle<> waiting) { return handle.promise().waiting = waiting, handle; }
  T await_resume() { return handle.promise().current; }
};

template <class T> Generator<T> attempt(T choice) { co_return dispatch(choice); }

static Generator<int> attempts() {
  Noisy guard("coroutine");
  for (int choice = 0; choice < 2; choice++) co_yield co_await attempt(choice);
  co_return co_await attempt(5L);
}

static void *inThread(void *) {
  static thread_local Noisy own("own thread-local");
  note(external.name, perThread);
  return nullptr;
}

int main() {
  note(external.name, 2);
  Addresses there = elsewhere();
  note("one address", there.table == table && there.counter == &counter() && there.word == word);
  note("one type", *(const std::type_info *)there.type == typeid(Both));
  note(word(counter() % 4), lambda(3) + interpret((const unsigned char *)"\1\1\2"));
  note(Registered<1>::entries[0].name, Box<long>(4).twice() + Box<char>(2).twice());
  note("alias", renamed(original(1)));
  for (int kind = 0; kind < 4; kind++) {
    Base *made = kind < 3 ? make(kind) : new Hidden;
    note(typeid(*made).name(), made->self()->value());
    note("casts", !!dynamic_cast<Right *>(made) + 2 * !!dynamic_cast<Left *>(made) + 4 * !!dynamic_cast<Hidden *>(made));
    delete made;
  }
  for (int choice = 0; choice < 7; choice++) {
    try {
      note("returned", rethrowing(choice) + dispatch(choice));
    } catch (const Failure<int> &failure) {
      note("failure", failure.code);
    } catch (Right &right) {
      note("base class", right.value());
    } catch (const char *text) {
      note(text);
    } catch (...) {
      note("something else");
    }
  }
  for (Generator<int> running = attempts(); !running.handle.done();) {
    running.handle.resume();
    note("yielded", running.handle.promise().current);
  }
  pthread_t thread;
  pthread_create(&thread, nullptr, inThread, nullptr);
  pthread_join(thread, nullptr);
  inThread(nullptr);
}
