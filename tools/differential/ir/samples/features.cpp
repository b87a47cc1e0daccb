// Meant to make a compiler emit as many kinds of IR as it can. It needs no headers, so it builds for any target.
void note(int, const char * = __PRETTY_FUNCTION__);

namespace shapes {
struct Shape {
  virtual ~Shape() { note(0, "gone"); }
  virtual int sides() const = 0;
};
struct Named { virtual const char *name() const { return "named"; } };
template <int Count, typename... Tags> struct Polygon : Named, virtual Shape {
  int sides() const override { return Count + sizeof...(Tags); }
  static inline int made = Count;
};
}

struct Guard { Guard(); ~Guard() noexcept; };
static Guard early;
thread_local Guard local;

inline int &counter() {
  static int value = shapes::Polygon<3>().sides();
  return value;
}

int call(const shapes::Shape &shape, int (shapes::Shape::*member)() const) try {
  Guard guard;
  auto twice = [&](auto x) { return x * (shape.*member)(); };
  if (counter()++ > 3) throw shapes::Polygon<5, char, long>::made;
  return twice(2) + static_cast<int>(twice(0.5));
} catch (int code) {
  note(code, "caught");
  throw;
} catch (...) {
  return -1;
}

shapes::Shape *make(unsigned count) {
  delete[] new Guard[count];
  return new shapes::Polygon<4, Guard>;
}
