/** C files and edits to them where compiling only the changed bodies could go wrong. */

export interface Step {
  readonly before: string;
  readonly after: string;
  /** The reason for the full front end. Without one, the edit must take the short path. */
  readonly full?: RegExp;
  /** What the compiler must say. */
  readonly says?: RegExp;
}

export interface Trap {
  readonly name: string;
  readonly source: string;
  readonly steps: readonly Step[];
}

const step = (before: string, after: string, rest: Partial<Step> = {}): Step => ({ before, after, ...rest });

/** A definition with its braces where bodies are blanked. */
const define = (head: string, ...lines: string[]): string =>
  `${head} {\n${lines.map((line) => `  ${line}\n`).join('')}}\n`;

const EDITED = define('int edited(int x)', 'return x + 1;');

export const TRAPS: readonly Trap[] = [
  {
    name: 'statics that become unused and used',
    source: `static int count;\n${define('static int leaf(int x)', 'return count += x;')}${define('static int middle(int x)', 'return leaf(x) * 2;')}${define('int edited(int x)', 'return middle(x);')}`,
    steps: [
      step('return middle(x);', 'return x;', { says: /unused function 'middle'/ }),
      step('return x;', 'return middle(x + 1);', { says: /^$/ }),
    ],
  },
  {
    name: 'a static that another body still uses',
    source:
      define('static int shared(int x)', 'return x * 3;') +
      define('int other(int x)', 'return shared(x);') +
      define('int edited(int x)', 'return shared(x) + 1;'),
    steps: [
      step('shared(x) + 1', 'x + 1', { says: /^$/ }),
      step('return shared(x);', 'return sizeof shared(x);', { says: /not needed/ }),
    ],
  },
  {
    name: 'a static that is never written, until it is',
    source: `static int on;\nvoid missing(void);\n${define('void other(void)', 'if (on) missing();')}${EDITED}`,
    steps: [step('return x + 1;', 'return on = x;'), step('on = x', 'x + 2')],
  },
  {
    name: 'a static that only a discarded expression names',
    source:
      define('static int idle(void)', 'return 4;') + define('int other(void)', '(void)idle;', 'return 0;') + EDITED,
    steps: [
      step('x + 1', 'x + 2'),
      step('x + 2', 'idle()'),
      step('return idle()', 'return x'),
      step('(void)idle;', ''),
    ],
  },
  {
    name: 'inline, extern inline and gnu_inline',
    source: [
      define('inline int plain(int x)', 'return x * 5;'),
      define('extern inline int exported(int x)', 'return x * 6;'),
      define('extern inline __attribute__((gnu_inline)) int lent(int x)', 'return x * 7;'),
      define('static inline __attribute__((always_inline)) int forced(int x)', 'return x * 8;'),
      EDITED,
    ].join(''),
    steps: [
      step('x + 1', 'plain(x) + exported(x) + lent(x) + forced(x)'),
      step('x * 5', 'x * 9'),
      step('x * 8', 'x * 11'),
      step('inline int plain', 'extern inline int plain'),
    ],
  },
  {
    name: 'attributes that only the definition gives',
    source: `int late(int);\n${define('int other(int x)', 'return late(x) + late(x);')}${define('__attribute__((const, noinline)) int late(int x)', 'return x * x;')}${EDITED}`,
    steps: [step('x + 1', 'late(x) + late(x)'), step('const, noinline', 'weak, cold'), step('x * x', 'x * 3')],
  },
  {
    name: 'old-style definitions',
    source: `#pragma clang diagnostic ignored "-Wdeprecated-non-prototype"\nint old();\n${define('int other(void)', 'return old(1, 2.0);')}int old(a, b)\n  char a;\n  float b;\n{\n  return a + b;\n}\n${EDITED}`,
    steps: [step('x + 1', 'old(x, 1.0)'), step('a + b', 'a - b'), step('char a;', 'short a;')],
  },
  {
    name: 'function-local statics',
    source:
      define('int other(int x)', 'static int n = 1;', 'if (x) { static int n = 2; return n++; }', 'return n++;') +
      define('int edited(int x)', 'static int n = 3;', 'return x + n++;'),
    steps: [
      step('return x + n++;', '{ static int n = 4; x += n++; }\n  return x + n++;'),
      step('static int n = 3;', 'int n = 3;'),
      step('n = 2', 'n = 7'),
    ],
  },
  {
    name: 'pragmas in and between bodies',
    source: `${define('int other(void)', '#pragma pack(1)', 'return 1;')}struct packed { char a; int b; };\n${define('int size(void)', 'return sizeof(struct packed);')}${EDITED}`,
    steps: [step('x + 1', 'sizeof(struct packed) + x'), step('pack(1)', 'pack(2)', { full: /pragma/ })],
  },
  {
    name: 'a macro that a body defines',
    source:
      define('int other(void)', '#define LIMIT 5', 'return LIMIT;') +
      define('int later(void)', 'return LIMIT;') +
      EDITED,
    steps: [step('x + 1', 'x + LIMIT'), step('LIMIT 5', 'LIMIT 6')],
  },
  {
    name: 'a macro that a body restores',
    source: `#define LIMIT 1\n#pragma push_macro("LIMIT")\n#undef LIMIT\n#define LIMIT 2\n${EDITED}${define('int later(void)', 'return LIMIT;')}`,
    steps: [step('  return x + 1;', '#pragma pop_macro("LIMIT")\n  return x + 1;', { full: /pragma/ })],
  },
  {
    name: '__LINE__ in bodies and declarations',
    source: `#define HERE __LINE__\n${EDITED}int line = HERE;\n${define('int second(void)', 'return 2;')}${define('int other(void)', 'return HERE;')}${define('int builtin(void)', 'return __builtin_LINE();')}`,
    steps: [step('return 2;', '\n  return 2;'), step('return x + 1;', '\n  return x;', { full: /__LINE__/ })],
  },
  {
    name: '__LINE__ as an argument, which is rewritten only where nothing else comes of it',
    source: [
      'int report(const char *, int), abs(int), printf(const char *, ...);\nvoid narrow(char, int);\n',
      'void *aligned(int) __attribute__((alloc_align(1)));\n',
      define('static int note(int line)', 'return line > 20 ? report("late", line) : 0;'),
      EDITED,
      define('int plain(int x)', 'report("a", __LINE__);', 'return x ? report("b", (__LINE__)) : note(__LINE__);'),
      define('int mixed(void)', 'return report("a", __LINE__) + report("b", 14);'),
      define('int folded(void)', 'return (0 && report("a", __LINE__)) + __builtin_constant_p(abs(__LINE__));'),
      define('int both(void)', 'return printf("%d %d", 22, __LINE__);'),
      define('void converted(void)', 'narrow(__LINE__, 25);'),
      define('void *inspected(void)', 'return aligned(__LINE__);'),
    ].join(''),
    steps: [
      step('  return x + 1;', '\n\n\n\n  return x;'),
      step('\n\n\n  return x;', '  return x + 2;'),
      step('line > 20 ? report("late", line) : 0', 'printf("%d", line)'),
      step('x + 2;', '\n x + 3;'),
      step('printf("%d", line)', 'line > 9 ? printf("%d", line) : 0'),
    ],
  },
  {
    name: 'blank lines and comments between functions',
    source: `${define('int other(int x)', 'return x;')}\n${EDITED}${define('int last(void)', 'return 3;')}`,
    steps: [
      step('\nint edited', '\n\nint edited'),
      step('int last', '\nint last'),
      step('\n\nint edited', 'int edited'),
      step('int other', '/* two\n   lines */\nint other'),
    ],
  },
  {
    name: 'names of unnamed types, which hold their places',
    source: [
      '#pragma clang diagnostic ignored "-Wvisibility"\nint printf(const char *, ...);\n',
      EDITED,
      'typedef struct { int a; } Cells[1];\nstruct outer { struct { int b; } inner; };\n',
      define('const char *direct(struct { int x; } *p)', 'return __PRETTY_FUNCTION__;'),
      define('const char *decayed(Cells cells)', 'return __PRETTY_FUNCTION__;'),
      define('void dump(struct outer *p)', '__builtin_dump_struct(p, printf);'),
    ].join(''),
    steps: [step('  return x + 1;', '\n  return x + 1;'), step('typedef struct', '\n\ntypedef struct')],
  },
  {
    name: "__LINE__ at the end of a macro's arguments",
    source: `#define AT(x) (x + __LINE__)\n#define GETTER(name) int name(void) { return __LINE__; }\nenum { FIRST = AT(1\n  /* one */) };\n${define('int first(void)', 'return FIRST;')}GETTER(got\n  /* two */)\n${EDITED}`,
    steps: [step('  /* two', '\n  /* two'), step('  /* one', '\n  /* one', { full: /__LINE__/ })],
  },
  {
    name: 'a closing brace after a comment of several lines',
    source: `void other(volatile int *p) {\n  *p = 1; /* first\n  second */ }\n${EDITED}`,
    steps: [step('second */', 'the second */')],
  },
  {
    name: 'a type whose twin takes its place',
    source: `#if 1\nstruct twin { int a; };\n#else\nstruct twin { int a; };\n#endif\n${define('int other(struct twin *p)', 'return p->a;')}${EDITED}`,
    steps: [step('#if 1', '#if 0')],
  },
  {
    name: '__LINE__ in a condition',
    source: EDITED + define('int other(void)', '#if __LINE__ > 5', 'return 1;', '#else', 'return 2;', '#endif'),
    steps: [step('return x + 1;', '\n  return x;', { full: /line number/ })],
  },
  {
    name: '__COUNTER__',
    source: EDITED + define('int other(void)', 'return 7;'),
    steps: [
      step('return 7', 'return __COUNTER__', { full: /__COUNTER__/ }),
      step('x + 1', 'x + __COUNTER__', { full: /__COUNTER__/ }),
    ],
  },
  {
    name: 'anonymous types',
    source: `struct { int a; } first;\n${EDITED}${define('int other(void)', 'volatile struct { long b; union { int c; float d; }; } local = {1, {2}};', 'return local.c + first.a;')}`,
    steps: [
      step(
        'return x + 1;',
        'volatile struct { char c[3]; short d; } mine = {{1}, 2};\n  enum { FOUR = 4 };\n  return mine.d + x + FOUR;',
      ),
      step('struct { int a; }', 'struct { long z; int a; }'),
    ],
  },
  {
    name: 'warnings in other bodies, which move',
    source: EDITED + define('int other(int x)', 'int spare;', 'return x;'),
    steps: [
      step('return x + 1;', 'int mine;\n  return x;', { says: /'mine'[^]*'spare'[^]*2 warnings/ }),
      step('int spare;', '', { says: /1 warning/ }),
    ],
  },
  {
    name: 'a warning on a pasted token',
    source: `#define NAME(x) name_##x\n${define('int other(int NAME(a))', 'return NAME(a) + NAME(a);')}${EDITED}${define('void last(void)', 'int NAME(b);')}`,
    steps: [step('x + 1', 'x + 2', { says: /scratch space/ })],
  },
  {
    name: 'functions that come, go and move',
    source: define('int other(void)', 'return 1;') + EDITED,
    steps: [
      step('int edited', `${define('static int added(int x)', 'return x * 9;')}int edited`),
      step('x + 1', 'added(x)'),
      step(define('int other(void)', 'return 1;'), ''),
      step('static int added', 'int added'),
    ],
  },
  {
    name: 'a comment around a function that holds one',
    source: `// opening\n${define('int other(void)', '/* inner */', 'return 1;')}// closing */\n${EDITED}`,
    steps: [step('// opening', '/* opening', { full: /./, says: /error/ })],
  },
  {
    name: 'a library function that is also called as a builtin',
    source: `int puts(const char *), printf(const char *, ...);\n${EDITED}${define('int other(void)', 'return puts("a") + 1;')}`,
    steps: [
      step('x + 1', 'x + __builtin_printf("%d", x)'),
      step('puts("a")', 'printf("a%d", 1)'),
      step('__builtin_printf("%d", x)', '2'),
    ],
  },
  {
    name: 'a variable list in the first function and in a later one',
    source:
      define(
        'int other(int n, ...)',
        '__builtin_va_list list;',
        '__builtin_va_start(list, n);',
        'return __builtin_va_arg(list, int);',
      ) +
      define(
        'int edited(int x, ...)',
        '__builtin_va_list list;',
        '__builtin_va_start(list, x);',
        'return __builtin_va_arg(list, int) + 1;',
      ),
    steps: [step('int) + 1', 'int) + 2')],
  },
  {
    name: 'a declaration that a body makes for later ones',
    source: EDITED + define('int other(void)', 'extern int outside(void);', 'return outside();'),
    steps: [
      step('x + 1', 'x + 2'),
      step('return x + 2;', 'extern int outside(void) __attribute__((weak));\n  return x;', {
        full: /external declarations/,
      }),
    ],
  },
  {
    name: 'a variable that becomes weak after its first use',
    source: `extern int w;\n${define('int edited(void)', 'return w + 1;')}extern int w __attribute__((weak));\n${define('int other(void)', 'return &w != 0;')}`,
    steps: [step('w + 1', '2', { full: /first use of w/ }), step('return 2', 'return !&w', { full: /\bw / })],
  },
  {
    name: 'a type that is completed after its first use',
    source: `extern struct late v;\n${define('void *edited(void)', 'return &v;')}struct late { int a; };\n${define('int other(int x)', 'return x ? v.a : 0;')}`,
    steps: [step('return &v;', 'return 0;', { full: /first use of v/ })],
  },
  {
    name: 'a new prototype and its first call',
    source: define('int other(void)', 'return 1;') + EDITED,
    steps: [step('int edited', 'int fresh(int);\nint edited'), step('x + 1', 'fresh(x)')],
  },
  {
    name: 'definitions in a named section',
    source:
      ['one', 'two']
        .map((name) =>
          define(
            `static __attribute__((section("own"), noinline)) int ${name}(int x)`,
            `return x * ${name.charCodeAt(0)};`,
          ),
        )
        .join('') +
      define('int other(int x)', 'return one(x) + two(x);') +
      EDITED,
    steps: [step('x + 1', 'x + 2'), step('one(x) + two(x)', 'two(x) + one(x)', { full: /reorder/ })],
  },
  {
    name: 'macros that reach a body by way of others, by pasting, or without changing its tokens',
    source: [
      '#define SIZE 4\n#define AREA (SIZE * SIZE)\n#define PASTE(a, b) a##b\n#define WIDE 1\nint same(int);\n',
      define('int area(void)', 'return AREA;'),
      define('int pasted(void)', 'return PASTE(SI, ZE);'),
      define('int twin(int x)', '#if WIDE', 'x++;', '#else', 'x++;', '#endif', 'return x;'),
      define('int column(int x)', 'return same(x + 1);'),
      `#if WIDE\n${define('int either(void)', 'return 1;')}#else\n${define('int either(void)', 'return 1;')}#endif\n`,
    ].join(''),
    steps: [step('SIZE 4', 'SIZE 5'), step('WIDE 1', 'WIDE 0'), step('(int);', '(int);\n#define same(x) same(x)')],
  },
  {
    name: 'a macro that turns on a pragma which leaves no trace',
    source: `#define OLD 1\n#define STRICT 0\n#if STRICT\n#pragma clang deprecated(OLD)\n#endif\n${define('int other(void)', 'return OLD;')}${EDITED}`,
    steps: [step('STRICT 0', 'STRICT 1', { full: /pragma/, says: /deprecated/ })],
  },
  {
    name: 'types that a body reaches without naming them',
    source: [
      'enum { ROOM = 2 };\nstruct leaf {\n  char name[ROOM];\n  int weight;\n};\nstruct tree { struct leaf *first; };\n',
      'struct tree *plant(void);\nstatic struct leaf spare = {.weight = 3};\nstatic void *kept = &spare;\n',
      define('int weigh(void)', 'return plant()->first->weight;'),
      define('void *other(void)', 'return kept;'),
      EDITED,
    ].join(''),
    steps: [step('ROOM = 2', 'ROOM = 9'), step('  int weight', '  long age;\n  int weight'), step('x + 1', 'x + ROOM')],
  },
  {
    name: 'a new type that begins with the lines of an old one, and edits on both sides of a type',
    source: `// above\ntypedef struct {\n  int a;\n} Old;\n// below\n${define('int other(Old *old)', 'return old->a;')}${EDITED}`,
    steps: [
      step('typedef struct {', 'typedef struct {\n  int a;\n} New;\ntypedef struct {'),
      step('// above\ntypedef struct {\n  int a;\n} New;', '// more\n// above\ntypedef struct {\n  long a;\n} New;'),
      step('int a;\n} Old', 'int a; // why\n} Old'),
    ],
  },
  {
    name: 'a type that only expressions name',
    source: `enum { OFF, ON };\ntypedef long Wide;\n${define('int other(int x)', 'return (Wide)x + ON;')}${define('int edited(int x)', 'return (Wide)x + OFF;')}`,
    steps: [step('(Wide)x + OFF', 'x'), step('(Wide)x + ON', 'x + 1')],
  },
  {
    name: 'includes that come and go',
    source: `#include <stddef.h>\n${define('int other(void)', '#ifdef INT_MAX', 'return 1;', '#endif', 'return 2;')}${EDITED}`,
    steps: [
      step('<stddef.h>', '<stddef.h>\n#include <limits.h>\n#include <stdlib.h>'),
      step('x + 1', 'x + atoi("4")'),
      step('#include <limits.h>\n', ''),
    ],
  },
  {
    name: '#line between and within functions',
    source: [
      `#line 100 "first.y"\n${EDITED}`,
      define('int warns(void)', 'int spare;', 'return 0;'),
      define('int within(int x)', 'x++;', '#line 150', 'x++;', '#line 300 "second.y"', 'return x;'),
      define('const char *place(void)', 'return &__FILE__[__LINE__ % 4];'),
    ].join(''),
    steps: [
      step('  return x + 1;', '\n  return x;', { says: /first.y:105/ }),
      step('#line 300', '#line 301'),
      step('#line 150', '#line 109'),
      step('#line 100', '#line 90', { says: /first.y:95/ }),
      step('second.y', 'third.y', { full: /#line/ }),
    ],
  },
  {
    name: 'labels as values and strings',
    source:
      EDITED +
      define(
        'const char *other(int x)',
        'static void *targets[] = {&&a, &&b};',
        'goto *targets[x];',
        'a: return "a";',
        'b: return __func__;',
      ),
    steps: [step('x + 1', '"new"[x]'), step('"a"', '"new"')],
  },
];
