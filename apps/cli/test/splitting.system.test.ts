/** Each case is built function by function, linked and run, and must do what clang's build does. */
import { CLANG, Sandbox } from './harness';

const PRINT = '#include <stdio.h>\n';

const C_CASES = {
  'statics of the same name in two files': {
    'a.c': `${PRINT}int other(void);\nstatic int n = 1;\n__attribute__((noinline)) static int h(void) { return n++; }\nint main(void) { h(); printf("%d %d\\n", h(), other()); }`,
    'b.c':
      'static int n = 50;\n__attribute__((noinline)) static int h(void) { return n++; }\nint other(void) { return h(); }',
  },
  'a static that shares its name with a library function': {
    'a.c':
      'int printf(const char *, ...);\nstatic int calls;\n__attribute__((noinline)) static int isascii(int x) { calls++; return x + 1; }\nint main(int n, char **v) { isascii(n); int r = isascii(-n); printf("%d %d\\n", r, calls); }',
  },
  'a weak definition that another file replaces': {
    'a.c': `${PRINT}__attribute__((weak)) int f(void) { return 1; }\n__attribute__((weak)) const int k = 3;\nextern int absent(void) __attribute__((weak));\nint main(void) { printf("%d %d %d\\n", f(), k, absent != 0); }`,
    'b.c': `${PRINT}int f(void) { puts("strong"); return 2; }\nconst int k = 4;`,
  },
  'aliases and an ifunc': {
    'a.c': `${PRINT}int x = 1;\nextern int y __attribute__((alias("x"))), z __attribute__((weak, alias("x")));
static int target(int a) { return a + 1; }\nint g(int) __attribute__((alias("target"))), w(int) __attribute__((weak, alias("target")));
static int (*resolve(void))(int) { return target; }\nint chosen(int) __attribute__((ifunc("resolve")));
__attribute__((noinline)) int mix(void) { x = 5; y = 6; z += 1; return x; }
int main(void) { printf("%d %d %d %d\\n", mix(), g(1), w(2), chosen(3)); }`,
  },
  'a table of labels': {
    'a.c': `${PRINT}static int run(const char *code) { static void *const table[] = {&&add, &&twice, &&end}; static const int offsets[] = {&&add - &&add, &&end - &&add}; int v = 0;
goto *table[*code++]; add: v++; goto *table[*code++]; twice: v *= 2; goto *(&&add + offsets[*code++]); end: return v; }
int main(void) { printf("%d %d\\n", run("\\0\\1\\0\\1\\1"), run("\\2")); }`,
  },
  'named sections and constructors in source order': {
    'a.c': `${PRINT}#define ITEM __attribute__((used, section("items"))) static int\nITEM z = 1; ITEM a = 2; ITEM m = 3;\nextern int __start_items[], __stop_items[];
#define CODE __attribute__((section("code"), noinline)) int\nCODE zz(void) { return 1; } CODE aa(void) { return 2; }
__attribute__((constructor)) static void z1(void) { puts("z"); }\n__attribute__((constructor)) static void a2(void) { puts("a"); }
__attribute__((constructor(200))) static void early(void) { puts("early"); }\n__attribute__((destructor)) static void last(void) { puts("last"); }
int main(void) { for (int *p = __start_items; p < __stop_items; p++) printf("%d\\n", *p); char *volatile p = (char *)zz, *volatile q = (char *)aa; printf("%d\\n", p < q); }`,
  },
  'one address for one object': {
    'a.c': `${PRINT}static const int table[3] = {1, 2, 3};\nstatic const char *text(void) { return "a\\0b"; }
__attribute__((noinline)) const void *p(int i) { return i ? (const void *)table : text(); }\n__attribute__((noinline)) const void *q(int i) { return i ? (const void *)table : text(); }
int main(void) { printf("%d %d\\n", p(0) == q(0), p(1) == q(1)); }`,
  },
  'thread-locals': {
    'a.c': `${PRINT}#include <pthread.h>\nstatic __thread int mine = 4;\n__thread int fast __attribute__((tls_model("initial-exec")));
void *work(void *p) { mine++; fast += 2; printf("%d %d\\n", mine, fast); return p; }\nint main(void) { pthread_t t; work(0); pthread_create(&t, 0, work, 0); pthread_join(t, 0); work(0); }`,
  },
  'labels and macros in module-level assembly': {
    'a.c': `${PRINT}__asm__(".macro triple r\\nlea (\\\\r,\\\\r,2), \\\\r\\n.endm\\n.text\\nlocal_label: mov $7, %eax\\nret\\n.Lhidden: jmp helper\\n.globl entry\\nentry: jmp .Lhidden");
__attribute__((used)) static int helper(void) { return 9; }\nint local_label(void), entry(void);
static long triple(long v) { __asm__("triple %0" : "+r"(v)); return v; }\n__attribute__((noinline)) long outer(long v) { return triple(v); }
int main(int n, char **v) { printf("%ld %d %d\\n", outer(n), local_label(), entry()); }`,
  },
  'a label in one function that another names': {
    'a.c': `${PRINT}void define(void) { __asm__(".pushsection .rodata\\n.Lvalue: .long 42\\n.popsection"); }
int main(void) { int v; __asm__("movl .Lvalue(%%rip), %0" : "=r"(v)); printf("%d\\n", v); }`,
  },
  'always_inline and flatten at any size': {
    'a.c': `${PRINT}#define TEN(s) s s s s s s s s s s\nvolatile int sink;
extern inline __attribute__((always_inline, gnu_inline)) int big(int v) { TEN(TEN(sink = v++;)) return v; }
static int large(int v) { TEN(TEN(sink = v++;)) return v; }\n__attribute__((flatten)) int flat(int v) { return large(v) + large(v); }
int main(int n, char **v) { printf("%d %d %d\\n", big(n), big(2), flat(n)); }`,
  },
  'common symbols, odd names and recursion': {
    'a.c': `${PRINT}int shared __attribute__((common));\nint größe(int n) __asm__("odd name");\nstatic int odd(int n);
static int even(int n) { return n ? odd(n - 1) : 1; }\nstatic int odd(int n) { return n ? even(n - 1) : 0; }\nint größe(int n) { return even(n) + shared; }\nstatic int é(int n) { return n; }
int main(int n, char **v) { printf("%d\\n", größe(n + 9) + é(n)); }`,
    'b.c': 'int shared = 3;',
  },
};

const OPTIMISED_CASES = {
  'statics that are never written': {
    'a.c': `${PRINT}void missing(void);\nstatic int on, reset;\nstatic struct { int a, b; } options;\nstatic int flags[4];\nvoid clear(void) { reset = 0; }
int main(int n, char **v) { if (on || reset || options.b || flags[2]) missing(); puts("linked"); }`,
  },
  'arguments that are the same at every call': {
    'a.c': `${PRINT}void missing(void);\nstatic int level;
__attribute__((noinline)) static void inner(_Bool on, int v) { if (on) missing(); printf("%d\\n", v); }
__attribute__((noinline)) static void outer(int on, int v) { inner(on, v); }
__attribute__((noinline)) static void varies(int on) { if (on) puts("on"); }
int main(int n, char **v) { int off = 0; outer(0, n); outer(off, 2); outer(level, 3); inner(0, 4); varies(0); varies(1); }`,
  },
  'statics that are written in roundabout ways': {
    'a.c': `${PRINT}#include <string.h>\nstatic int a, b, c[4], d, e, f;\nint *to_b = &b;\nstatic void set(int *p) { *p = 1; }
__attribute__((noinline)) static void show(int v) { if (v) puts("set"); }\n__attribute__((noinline)) static void told(int v) { if (v) puts("told"); }
void change(int i) { set(&a); *to_b = 1; c[i] = 1; memcpy(&d, &i, 4); __atomic_fetch_add(&e, 1, 0); *(i ? &f : &a) = 1; }
int main(int n, char **v) { change(n); show(0); int x = 0; set(&x); show(x); told(0); void (*volatile p)(int) = told; p(1); printf("%d%d%d%d%d%d\\n", a, b, c[1], d, e, f); }`,
  },
};

const SHARED_HEADER = `#include <cstdio>
struct Loud { Loud(const char *name) { std::puts(name); } ~Loud(); };
__attribute__((visibility("hidden"), noinline)) inline int next() { static int count; return ++count; }
template <class T> struct Box { static inline Loud once{"box"}; static T value; virtual ~Box() {} virtual T get() const { return value + next(); } };
template <class T> T Box<T>::value = next();
struct Error { int code; };
inline thread_local int perThread = next();`;

const CPP_CASES = {
  'comdats, vtables, RTTI, exceptions and initialisers': {
    'shared.h': SHARED_HEADER,
    'a.cpp': `#include "shared.h"\n#include <typeinfo>\nLoud::~Loud() { std::puts("bye"); }\nstatic Loud z("z"), a("a");\nthread_local Loud local("local");
Box<int> *make(); void fail();\nstruct Derived : Box<int> { int get() const override { return -1; } };
int main() { (void)&local; (void)&Box<int>::once; Derived d; Box<int> *b = make(); int n = next(); std::printf("%d %d %s %d\\n", n, perThread > 0, typeid(*b).name(), dynamic_cast<Derived *>(b) != nullptr);
try { Loud guard("guard"); fail(); } catch (const Error &e) { std::printf("%d %d\\n", e.code, b->get() > 0); } delete b; }`,
    'b.cpp':
      '#include "shared.h"\nBox<int> *make() { next(); return new Box<int>; }\nvoid fail() { (void)&Box<int>::once; throw Error{next() + perThread}; }',
  },
  coroutines: {
    'a.cpp': `#include <coroutine>\n#include <cstdio>
struct Numbers { struct promise_type { int value; Numbers get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
std::suspend_always initial_suspend() { return {}; } std::suspend_always final_suspend() noexcept { return {}; }
std::suspend_always yield_value(int v) { value = v; return {}; } void return_void() {} void unhandled_exception() {} }; std::coroutine_handle<promise_type> handle; };
inline Numbers count(int n) { for (int i = 0; i < n; i++) co_yield i * i; }
int main() { auto h = count(4).handle; for (h.resume(); !h.done(); h.resume()) std::printf("%d\\n", h.promise().value); h.destroy(); }`,
  },
};

function strongSymbols(box, object) {
  return (
    box
      .exec('llvm-nm-19', '--extern-only', '--defined-only', object)
      .match(/ [BDRTCi] .*/g)
      ?.sort() ?? []
  );
}

function expectSameAsClang(files, cc, flags) {
  const box = new Sandbox(files);
  const sources = Object.keys(files).filter((name) => !name.endsWith('.h'));
  const linker = sources[0].endsWith('.cpp') ? cc.replace('clang', 'clang++') : cc;
  const all = [...flags, '-w', ...(linker === cc ? [] : ['-std=c++20'])];
  for (const source of sources) {
    expect(box.build(source, all, { cc, output: `${source}.o` })).toMatchObject({ mode: 'functions' });
    box.exec(cc, ...all, '-c', source, '-o', `${source}.clang.o`);
    expect(strongSymbols(box, `${source}.o`)).toEqual(strongSymbols(box, `${source}.clang.o`));
  }
  const expected = box.output(linker, ...sources.map((source) => `${source}.clang.o`));
  const objects = sources.map((source) => `${source}.o`);
  expect(box.output(linker, ...objects, '-Wl,--fatal-warnings')).toBe(expected);
  expect(
    box.output(linker, ...objects, '-fuse-ld=lld', '-Wl,--icf=safe,--gc-sections,--fatal-warnings,-z,nostart-stop-gc'),
  ).toBe(expected);
}

describe.each([
  [CLANG, ['-O2'], { ...C_CASES, ...OPTIMISED_CASES, ...CPP_CASES }],
  [CLANG, ['-O0'], { ...C_CASES, ...CPP_CASES }],
  ['clang-14', ['-Os', '-fPIC'], { ...C_CASES, ...OPTIMISED_CASES, ...CPP_CASES }],
  [
    'clang-22',
    ['-O3', '-ffunction-sections', '-fdata-sections', '-fstack-protector-strong'],
    { ...C_CASES, ...OPTIMISED_CASES, ...CPP_CASES },
  ],
])('%s %j', (cc, flags, cases) => {
  test.each(Object.entries(cases))('%s', (_, files) => expectSameAsClang(files, cc, flags));
});

test.each([
  [['-fsemantic-interposition'], '2\n'],
  [[], '1\n'],
])('a shared library with -fPIC %j is interposed as with clang', (flags, expected) => {
  const box = new Sandbox({
    'lib.c': 'int f(void) { return 1; }\nint g(void) { return f(); }',
    'main.c': `${PRINT}int f(void) { return 2; }\nint g(void);\nint main(void) { printf("%d\\n", g()); }`,
  });
  expect(box.build('lib.c', ['-O2', '-fPIC', ...flags]).mode).toBe('functions');
  box.exec(CLANG, '-shared', 'lib.o', '-o', 'lib.so');
  expect(box.output(CLANG, 'main.c', box.path('lib.so'))).toBe(expected);
});

test('-fno-semantic-interposition binds calls within a shared library', () => {
  const box = new Sandbox({
    'lib.c':
      'int n;\n__attribute__((noinline)) int f(void) { return ++n; }\nvoid *p(void) { return f; }\nint g(void) { return f(); }',
    'main.c': `${PRINT}int f(void) { return 7; }\nint g(void);\nint main(void) { printf("%d\\n", g()); }`,
  });
  expect(box.build('lib.c', ['-O2', '-fPIC', '-fno-semantic-interposition']).mode).toBe('functions');
  box.exec(CLANG, '-shared', 'lib.o', '-o', 'lib.so');
  expect(box.output(CLANG, 'main.c', box.path('lib.so'))).toBe('1\n');
});

test('--gc-sections drops what is unused and keeps what is retained', () => {
  const box = new Sandbox({
    'a.c': `void missing(int);\nint unused_data = 1;\nvoid unused(int v) { switch (v) { case 0: missing(3); case 1: missing(9); case 2: missing(v); case 3: missing(1); case 4: missing(8); } }
__attribute__((retain, used)) static void kept(void) {}\nint main(void) { return 0; }`,
  });
  expect(box.build('a.c', ['-O2', '-ffunction-sections', '-fdata-sections']).mode).toBe('functions');
  box.output(CLANG, 'a.o', '-Wl,--gc-sections');
  const symbols = box.exec('llvm-nm-19', 'program');
  expect(symbols).toMatch(/ t kept$/m);
  expect(symbols).not.toMatch(/unused/);
});

test('a template instance built for one file is a hit in another', () => {
  const shared =
    'template <class T> __attribute__((noinline)) T sum(T *p, int n) { T s = 0; while (n--) s += *p++; return s + sizeof("text"); }\n';
  const box = new Sandbox({
    'a.cpp': `${shared}int a(int *p) { return sum(p, 3); }`,
    'b.cpp': `const char *s = "first";\n${shared}int b(int *p, int n) { return sum(p, n); }`,
  });
  expect(box.build('a.cpp').rebuilt).toEqual(['_Z1aPi', '_Z3sumIiET_PS0_i']);
  expect(box.build('b.cpp').rebuilt).toEqual(['_Z1bPii']);
});

describe.each([
  ['aarch64-linux-gnu', 'qemu-aarch64', [], 'register long r __asm__("x0") = code, n __asm__("x8") = 93;'],
  [
    'arm-linux-gnueabihf',
    'qemu-arm',
    ['-marm', '-funwind-tables'],
    'register long r __asm__("r0") = code, n __asm__("r7") = 1;',
  ],
  [
    'arm-linux-gnueabihf',
    'qemu-arm',
    ['-mthumb', '-funwind-tables', '-ffunction-sections'],
    'register long r __asm__("r0") = code, n __asm__("r7") = 1;',
  ],
])('%s under %s %j', (target, emulator, flags, registers) => {
  test.each(['clang-14', CLANG, 'clang-22'])('runs with %s', (cc) => {
    const box = new Sandbox({
      'a.c': `static volatile double scale = 1.5;\nstatic const char *const names[] = {"one", "three"};\nstatic int calls;
void __aeabi_unwind_cpp_pr0(void) {}\nvoid __aeabi_unwind_cpp_pr1(void) {}
__attribute__((noinline)) static int length(const char *s) { int n = calls++ * 0; while (*(const volatile char *)s++) n++; return n; }
__attribute__((noinline)) static int pick(int v) { switch (v) { case 0: return length(names[calls]); case 1: return 9 * calls; case 2: return scale * 4.25; case 3: return length("x"); case 4: return 77; } return 0; }
void _start(void) { int code = 0; for (volatile int i = 0; i < 5; i++) code += pick(i); ${registers} __asm__ volatile("svc 0" :: "r"(r), "r"(n)); }`,
    });
    expect(box.build('a.c', [`--target=${target}`, '-O2', '-ffreestanding', ...flags], { cc }).mode).toBe('functions');
    box.exec('ld.lld-19', '--fatal-warnings', 'a.o', '-o', 'program');
    expect(box.tryExec(emulator, ['program']).status).toBe(3 + 9 + 6 + 1 + 77);
  });
});
