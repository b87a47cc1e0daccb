/** Compiles that a team expects its launcher to cache. Each has two shell commands, and the second could be a hit. */

export interface LauncherCase {
  readonly name: string;
  /** `$CC` and `$CXX` hold the launcher, `$PLAIN` is the bare C compiler. Both start in the folder `one`. */
  readonly first: string;
  /** By default `first` again, in a folder from which its outputs were removed. */
  readonly second?: string;
  /** Runs once beforehand, and what it makes counts as input. */
  readonly setUp?: string;
  readonly only?: 'clang' | 'gcc';
  /** Files that the compiler itself writes differently each time. */
  readonly unstable?: RegExp;
  /** A hit would be wrong. */
  readonly mustMiss?: boolean;
  /** Both launchers get their base folder set to the parent of the checkouts. */
  readonly hasBaseFolder?: boolean;
}

export const FILES: Readonly<Record<string, string>> = {
  'include/a.h': '#define FACTOR 3\nint scale(int);\n',
  'a.c': '#include "a.h"\n// Scales.\nint zero;\nint scale(int x) { return x > zero ? x * FACTOR : 0; }\n',
  'main.c': '#include "a.h"\nint main(void) { return scale(0); }\n',
  'place.c': 'const char *place = __FILE__;\n',
  'warn.c': 'int f(void) { int unused; return 0; }\n',
  'b.cpp':
    '#include "a.h"\nstruct B { virtual int f(); };\nint B::f() { return FACTOR; }\nint g(B &b) { return b.f(); }\n',
  'include/c.h': '#define FACTOR 3\n',
  'c.S': '#include "c.h"\n.data\n.long FACTOR\n',
  'd.s': '.data\n.incbin "blob"\n',
  blob: 'one',
  'm.cppm': 'export module m;\nexport int three() { return 3; }\n',
  'use.cpp': 'import m;\nint six() { return 2 * three(); }\n',
};

const A = '$CC -O2 -Iinclude -c a.c';
const ABSOLUTE = '$CC -O2 -I$PWD/include -c $PWD/a.c -o a.o';
const withFlag = (flag: string, only?: LauncherCase['only']): LauncherCase => ({
  name: `\`${flag}\``,
  first: `${A} ${flag}`,
  only,
});
const elsewhere = (name: string, first: string, rest: Partial<LauncherCase> = {}): LauncherCase => ({
  name,
  first,
  second: `cd ../two && ${first}`,
  ...rest,
});
const after = (name: string, change: string, first: string, rest: Partial<LauncherCase> = {}): LauncherCase => ({
  name,
  first,
  second: `${change} && ${first}`,
  ...rest,
});
const PROFILED = '$PLAIN -O2 -Iinclude -fprofile-generate';
const CLANG_PROFILE = `${PROFILED}=. a.c main.c -o p && ./p && llvm-profdata-19 merge *.profraw -o a.profdata && rm p *.profraw`;
const CLANG_PCH = '-Winvalid-pch -Xclang -fno-pch-timestamp -Xclang -emit-pch -x c-header -c include/a.h -o a.pch';
const MODULE = '-std=c++20 -MD -MF m.d @m.modmap -c m.cppm -o m.o';
const MODULE_MAPS = "echo '-x c++-module -fmodule-output=m.pcm' > m.modmap; echo -fmodule-file=m=m.pcm > use.modmap";

export const CASES: readonly LauncherCase[] = [
  { name: 'The same command', first: `${A} -MD` },
  { name: 'C++', first: '$CXX -O2 -g -Iinclude -c b.cpp' },
  { name: 'A warning', first: '$CC -Wall -c warn.c' },
  { name: 'A cross compiler', first: '$LAUNCHER aarch64-linux-gnu-gcc -O2 -Iinclude -c a.c', only: 'gcc' },
  { name: 'A response file', setUp: 'echo -O2 -Iinclude > flags', first: '$CC @flags -c a.c' },
  elsewhere('Another checkout', `${A} -MD`),
  elsewhere('Another checkout, absolute paths', `${ABSOLUTE} -MD`),
  elsewhere('Another checkout, `-g`', `${A} -g`, { mustMiss: true }),
  elsewhere('Another checkout, `__FILE__`', '$CC -c $PWD/place.c', { mustMiss: true }),
  elsewhere('Another checkout, a warning with its path', '$CC -Wall -c $PWD/warn.c', { mustMiss: true }),
  elsewhere('Another checkout, `-g -fdebug-prefix-map`', `${A} -g -fdebug-prefix-map=$PWD=.`),
  elsewhere('Another checkout, `-g -ffile-prefix-map`, absolute paths', `${ABSOLUTE} -g -ffile-prefix-map=$PWD=/src`),
  elsewhere('Another checkout, `__FILE__`, a base folder', '$CC -c ${BASE:+$PWD/}place.c', { hasBaseFolder: true }),
  { name: 'Another `-o`', first: `${A} -MD -o x.o`, second: `${A} -MD -o y.o` },
  { name: 'Another `-MT`', first: `${A} -MD -MT x -MF x.d`, second: `${A} -MD -MT y -MF y.d` },
  { name: "The kernel's `-Wp,-MMD`", first: `${A} -Wp,-MMD,.a.o.d -o a.o` },
  { name: 'An unused `-D` or `-I`', first: `${A} -g`, second: `${A} -g -DUNUSED -Iabsent` },
  after('A comment edit', 'sed -i s/Scales/Multiplies/ a.c', A),
  after('A header edit', 'sed -i s/3/4/ include/a.h', A, { mustMiss: true }),
  after('A new header hides the old one', "echo '#define FACTOR 5' > a.h", A, { mustMiss: true }),
  {
    name: 'Back to an older branch',
    first: `${A} && sed -i s/3/4/ include/a.h && ${A}`,
    second: `sed -i s/4/3/ include/a.h && ${A}`,
  },
  withFlag('-g -gsplit-dwarf -frandom-seed=1'),
  withFlag('--coverage -frandom-seed=1'),
  withFlag('-fstack-usage'),
  withFlag('--serialize-diagnostics a.dia', 'clang'),
  withFlag('-fsave-optimization-record', 'clang'),
  { name: '`-fprofile-use`', setUp: CLANG_PROFILE, first: `${A} -fprofile-use=a.profdata`, only: 'clang' },
  {
    name: '`-fprofile-use`',
    setUp: `${PROFILED} -c a.c main.c && ${PROFILED} a.o main.o -o p && ./p && rm p *.o`,
    first: `${A} -fprofile-use`,
    only: 'gcc',
  },
  { name: 'Making a PCH', first: `$CC ${CLANG_PCH}`, only: 'clang' },
  { name: 'Making a PCH', first: '$CC -x c-header -c include/a.h -o a.h.gch', only: 'gcc', unstable: /gch$/ },
  {
    name: 'Using a PCH',
    setUp: `$PLAIN -O2 ${CLANG_PCH}`,
    first: `${A} -Xclang -include-pch -Xclang a.pch`,
    only: 'clang',
  },
  {
    name: 'Using a PCH',
    setUp: '$PLAIN -O2 include/a.h',
    first: `${A} -Winvalid-pch -include include/a.h`,
    only: 'gcc',
  },
  { name: 'A `.S` file', first: '$CC -Iinclude -MD -c c.S' },
  { name: 'A `.s` file', first: '$CC -c d.s' },
  after('A `.s` file whose `.incbin` changed', 'echo two > blob', '$CC -c d.s', { mustMiss: true }),
  { name: 'Making a C++20 module', setUp: MODULE_MAPS, first: `$CXX ${MODULE}`, only: 'clang' },
  {
    name: 'Importing a C++20 module',
    setUp: `${MODULE_MAPS}; $PLAIN @m.modmap -std=c++20 -c m.cppm`,
    first: '$CXX -std=c++20 @use.modmap -c use.cpp',
    only: 'clang',
  },
  withFlag('-S'),
  withFlag('-flto -frandom-seed=1'),
  withFlag('-pg -Wa,--noexecstack -falign-loops=32'),
  withFlag('-fno-zero-initialized-in-bss -frecord-gcc-switches'),
  withFlag('-fpatchable-function-entry=2 -mfunction-return=thunk-extern'),
  withFlag('-mstack-alignment=32 -femulated-tls -fstack-size-section', 'clang'),
  withFlag('-flto -fwhole-program-vtables', 'clang'),
  withFlag('-fsanitize=address,undefined'),
  withFlag('-march=native'),
];
