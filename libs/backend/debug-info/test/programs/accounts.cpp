volatile int sink;

__attribute__((noinline)) void observe(int value) {
  sink = sink + value; // stop
}

namespace bank {
enum class Kind : signed char { Debit = -1, Credit = 1 };
constexpr double rate = 2.5;

struct Named {
  const char *name = "plain";
  virtual int weight() const { return 1; }
};

template <class Value, int Size> class Ledger : public virtual Named {
public:
  static const int capacity = Size;
  static int opened;
  Ledger() { opened++; }
  int weight() const override {
    observe(used);
    return used;
  }
  void add(Value value, Kind kind) {
    Value amount = value * static_cast<int>(kind);
    entries[used++] = amount;
    observe(amount); // stop
    sink = value;
  }

private:
  Value entries[Size] = {};
  int used = 0;
};
template <class Value, int Size> int Ledger<Value, Size>::opened = 40;

namespace {
int audits = 3;
}

__attribute__((noinline)) int audit(const Named &named, int Named::*field) {
  struct Note { int weight; bool seen; } note = {named.weight(), field == nullptr};
  auto report = [&](int extra) {
    observe(note.weight + extra + audits++); // stop
  };
  report(2);
  return note.weight + (field ? named.*field : 0);
}
} // namespace bank

using namespace bank;
Ledger<long, 4> books;

__attribute__((noinline)) int post(Ledger<long, 4> *ledger, int count) {
  for (int index = 0; index < count; index++) {
    ledger->add(10 + index, index % 2 ? Kind::Debit : Kind::Credit);
  }
  observe(count * rate); // stop
  return audit(*ledger, nullptr);
}

int main() {
  observe(post(&books, 2));
  return 0;
}
