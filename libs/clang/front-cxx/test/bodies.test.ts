import { compareVersions } from '../src/bodies/edit';
import { markedText, outlineOf } from '../src/bodies/outline';
import { headerFactsOf } from '../src/bodies/places';
import { pathOf } from '../src/bodies/symbols';
import { tokensOf } from '../src/statements';

const HEADER = `void log(const char *, int);
constexpr int fold(const char *, int line, Tag = {}) { return line; }
void guarded(const char *, int line) __attribute__((enable_if(line > 3, "")));`;

/** The texts hold no macro, so the preprocessor would only replace `__LINE__`. */
function versionOf(text: string) {
  const code = markedText(text, 0).replace(/^#.*\n/gm, '');
  const expansion = code.replaceAll('__LINE__', '__defuse_line').replaceAll('__FILE__', '"main.cpp"');
  const forPlaces = headerFactsOf(tokensOf(HEADER), '"main.cpp"');
  const outline = outlineOf(`# 1 "main.cpp"\n${expansion}`, { fields: [], asksForLine: false, forPlaces });
  return { text, outline, module: { globals: [] } };
}

test.each([
  ['namespace n { int f(int x) { return x; } }', ['f']],
  ['struct S { S() : a{1}, b(2) { run(); } int get() const noexcept { return 1; } };', ['S', 'get']],
  ['S::~S() { run(); } bool S::operator<(S) const { return 1; }', ['S', '<']],
  [
    'S &operator<<(S &s, int) { return s; } S::operator bool() { return 1; } void *operator new(long) { run(); }',
    ['<<', ''],
  ],
  ['auto f() -> int { return 1; } extern "C" { void g() { run(); } }', ['f', 'g']],
  ['constexpr int f() { return 1; } auto g() { return 1; } void h(auto x) { run(); }', []],
  ['template <class T> struct S { friend void f(S) { run(); } }; template <> void g<int>() { run(); }', []],
  ['struct S { friend void f(S) { run(); } };', ['f']],
  ['void Trait<int>::f() { run(); } std::vector<int>::iterator n::g() { run(); }', ['g']],
  ['void f(Node *target) { run(); } __attribute__((target("avx"))) void g() { run(); }', ['f']],
  ['S::~S() {} void f() { throw 1; } void g() { extern int x; }', []],
  ['int a(1), b{2}; auto c = [] { return 1; }; void f() try { run(); } catch (...) { run(); }', []],
])('in %j, the bodies that no other code sees into are %j', (text, names) => {
  expect(versionOf(text).outline.bodies.map(({ name }) => name)).toEqual(names);
});

test.each([
  ['template <class T> void f(T) { run(); } struct S { template <class T> void g(T) { run(); } };', ['f', 'g']],
  ['template <class T> struct S : Base<T> { struct Inner { void f() { run(); } }; };', ['S']],
  ['template <class T> std::vector<T>::iterator S<T>::Inner::f() { run(); }', ['S']],
  ['template <class T> S<T>::~S() { run(); } void f() { run(); }', ['S', undefined]],
])('in %j, the outermost templates of the bodies are %j', (text, names) => {
  expect(versionOf(text).outline.bodies.map(({ template }) => template)).toEqual(names);
});

test.each([
  ['S::S() : a{1} {} namespace n { S::~S() = default; int f() { return 1; } }', ['S::S', 'S::S', 'f']],
  ['bool S::operator==(S) const { return 1; } S &S::operator=(S &&) = default;', ['S::==', 'S::=']],
  ['inline void S::f() { run(); } void S::g(int x = 1) { run(); } [[noreturn]] void S::h() { run(); }', []],
  ['struct S { void f() { run(); } }; template <class T> void B<T>::f() { run(); }', []],
  ['void S::f() { extern int x; } void S::g() { run(__defuse_counter); }', []],
])('in %j, the definitions that can be left out are %j', (text, names) => {
  const { definitions } = versionOf(text).outline;
  expect(definitions.map(({ owner, name }) => (owner ? `${owner}::${name}` : name))).toEqual(names);
});

test.each([
  ['log(__FILE__, __LINE__); n::fail(f<1>(a), __FILE__,\n__LINE__, "x");', ['log', 'fail']],
  ['Trace trace(__FILE__, __LINE__); throw Error(__FILE__, __LINE__);', ['Trace', 'Error']],
  ['log(__FILE__, __LINE__); log(__FILE__, 12);', undefined],
  ['log(__FILE__, __LINE__); log("main" R"x(.cpp)x", 12);', undefined],
  ['log(__FILE__, __LINE__); log(__FILE__, __LINE__ + 1);', undefined],
  ['log(__FILE__, __LINE__); log(__builtin_FILE(), 12);', undefined],
  ['int cells[fold(__FILE__, __LINE__)];', undefined],
  ['guarded(__FILE__, __LINE__);', undefined],
  ['auto log = [](auto, int line) { return line; }; int cells[log(__FILE__, __LINE__)];', undefined],
  ['struct L { constexpr L(const char *, int) {} }; L(__FILE__, __LINE__);', undefined],
  ['log(At<1, __FILE__, __LINE__, 2>());', undefined],
  ['log(Site{1, __FILE__, __LINE__, 2});', undefined],
])('in %j, the callees that only pass a place on are %j', (code, callees) => {
  expect(versionOf(`void f() { ${code} }`).outline.places?.callees).toEqual(callees);
});

const TEXT = 'int f() {\n  return 1;\n}\nint g() {\n  return __LINE__;\n}\nint h() {\n  return 3;\n}\n';

function editedIn(text: string, old = TEXT): string[] {
  const { pairs } = compareVersions(versionOf(old), versionOf(text), ' known ');
  return pairs.flatMap(({ before, after, isEdited }) => (isEdited ? ((after ?? before)?.name ?? []) : []));
}

test('a body is edited if its text changed, or if it reads its line and moved', () => {
  expect(editedIn(TEXT.replace('1', '2'))).toEqual(['f']);
  expect(editedIn(`// A note.\n${TEXT}`)).toEqual(['g']);
  expect(editedIn(`${TEXT}int added() { return 4; }\n`)).toEqual(['added']);
  expect(editedIn(TEXT.replace(/int h[^]*/, ''))).toEqual(['h']);
});

test.each([
  [`${TEXT}int known() { return 4; }\n`, TEXT, /declaration changed/],
  [`${TEXT}int f(int) { return 4; }\n`, TEXT, /declaration changed/],
  [TEXT.replace('int h', ' int h'), TEXT, /declaration changed at line 7/],
  [TEXT.replace('return 1;', '\n#define A\nreturn 1;'), TEXT, /directive changed/],
  [`\n${TEXT}int line = __LINE__;\n`, `${TEXT}int line = __LINE__;\n`, /expands __LINE__ moved/],
])('%j is more than an edit of bodies', (text, old, reason) => {
  expect(() => editedIn(text, old)).toThrow(reason);
});

test.each([
  ['_ZL6helperi', { name: 'helper' }],
  ['main', { name: 'main' }],
  ['_ZNK4shop4Till4nameB5cxx11Ev', { name: 'name', owner: 'Till' }],
  ['_ZN12_GLOBAL__N_14TillD2Ev', { name: 'Till', owner: 'Till' }],
  ['_ZNK4TillcvbEv', { name: '', owner: 'Till' }],
  ['_Z5twiceIiET_S0_', undefined],
  ['_ZN3BoxIiE3getEv', undefined],
  ['"_ZZ4mainENK3$_0clEv"', undefined],
])('%s stands for %j', (symbol, path) => {
  expect(pathOf(symbol)).toEqual(path);
});
