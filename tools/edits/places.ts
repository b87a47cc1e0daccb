/** C++ statements that hand `__FILE__` and `__LINE__` on, and those that only seem to. Each may use an unsigned `x`. */

export const PLACE_DECLARATIONS: readonly string[] = [
  'namespace idioms {',
  'void note(const char *, int);',
  'static void quietly(int, const char *, unsigned) {}',
  'struct Trace { int line; Trace(const char *, int at) : line(at) {} ~Trace() { note(__FILE__, __LINE__); } };',
  'template <class T> struct Registry { static int enter(const char *file, int line) { note(file, line); return 0; } };',
  'template <class Text> struct Origin { static int keep(const Text &, int line) { return line; } };',
  'constexpr int folded(const char *, int line) { return line; }',
  'struct Constant { int line; constexpr Constant(const char *, int at) : line(at) {} };',
  'struct Derived : Constant { using Constant::Constant; };',
  'using Alias = Constant;',
  'void wide(const char *, long);',
  'void referred(const char *, const int &);',
  'void reversed(int, const char *);',
  'struct Site { int id; const char *file; int line, more; };',
  '}',
  '#define EXPECT(x) ((x) ? (void)0 : idioms::note(__FILE__, __LINE__))',
  '#define PASTE(a, b) a##b',
  '#define NAMED(line) PASTE(trace, line)',
];

export const PLACES: readonly string[] = [
  '  EXPECT(x);',
  '  EXPECT(x &&\n    x > 2\n  );',
  '  EXPECT(true);',
  '  idioms::quietly(4, __FILE__, __LINE__); idioms::quietly(4, "other", 9);',
  '  { idioms::Trace trace(__FILE__, __LINE__); }',
  '  { idioms::Trace NAMED(__LINE__)(__FILE__, __LINE__); }',
  '  { static int once = idioms::Registry<int>::enter(__FILE__, __LINE__); x += once; }',
  '  x += idioms::apply([](auto y) { EXPECT(y); return y; });',
  '  printf("%s:%d", __FILE__, __LINE__);',
  '  idioms::note("other", __LINE__);',
];

export const LIBRARY_PLACES: readonly string[] = [
  '  EXPECT(x);',
  '  x += idioms::Origin<std::string>::keep(__FILE__, __LINE__);',
];

export const DISGUISED_PLACES: readonly string[] = [
  '  idioms::note(__FILE__, 9);',
  '  idioms::note("main" ".cpp", 12);',
  '  { const char *const file = __FILE__; idioms::note(file, 10); }',
  '  idioms::note(__FILE__, __LINE__ / 2);',
  '  { char cells[idioms::folded(__FILE__, __LINE__)]; x += idioms::folded(__FILE__, __LINE__); idioms::sink(cells); }',
  '  { constexpr int at = idioms::Derived(__FILE__, __LINE__).line; x += at + idioms::Derived(__FILE__, __LINE__).line; }',
  '  { constexpr int at = idioms::Alias(__FILE__, __LINE__).line; x += at + idioms::Alias(__FILE__, __LINE__).line; }',
  '  idioms::wide(__FILE__, __LINE__);',
  '  idioms::referred(__FILE__, __LINE__);',
  '  idioms::reversed(__LINE__, __FILE__);',
  '  { static idioms::Site site{1, __FILE__, __LINE__, 2}; idioms::sink(&site); }',
  '  x += ((void)0, __FILE__, __LINE__);',
];
