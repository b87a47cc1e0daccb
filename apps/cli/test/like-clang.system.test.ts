/** Shell scenarios that must print the same with the launcher as with plain clang, with a server and without. */
import { defuseCommand, scratchFolder } from '@defuse/testing';
import { CLANG, Sandbox } from './harness';

const PRELUDE = `
  compile() { $LAUNCHER ${CLANG} -O2 "$@" 2>&1; echo "status $?"; }
  show() { compile -c a.c "$@"; ${CLANG} a.o -o a 2> /dev/null && ./a | od -An -c; }
  program() { printf '%s\\nint printf(const char *, ...);\\nint main(void) { printf(%s); }\\n' "$1" "$2" > a.c; }
  program '' '"%d", N'`;
const sought = (test) => `program '${test}
#define N 2
#else
#define N 1
#endif' '"%d", N'; show; touch wanted.h; show; rm wanted.h; show`;

const SCENARIOS = {
  'a header sought through an alias': sought('#define FINDS __has_include\n#if FINDS(<stddef.h>) && FINDS("wanted.h")'),
  'a header sought by a pasted name': sought(
    '#define TEXT(x) #x\n#define OF(a, b) TEXT(a##b.h)\n#if __has_include(OF(wan, ted))',
  ),
  'a link that begins and ceases to lead anywhere': `mkdir one two; ln -s ../real.h one/n.h; echo '#define N 1' > two/n.h
    flags='-Ione -Itwo -include n.h'; show $flags; echo '#define N 2' > real.h; show $flags; rm real.h; show $flags`,
  'a link to a folder that is pointed elsewhere': `for n in 1 2; do mkdir $n; echo "#define N $n" > $n/n.h; done
    for n in 1 2 1; do ln -sfn $n current; show -include current/n.h; done`,
  'two names that become one file under #pragma once': `printf '#pragma once\\n+ 1\\n' | tee x.h > y.h
    program 'int n = 0
#include "x.h"
#include "y.h"
;' '"%d", n'; show; ln -f x.h y.h; show`,
  'a configuration file within another': `echo @inner.cfg > outer.cfg
    for n in 1 2; do echo -DN=$n > inner.cfg; show --config=./outer.cfg; done`,
  'configuration files that appear': `mkdir settings; flags="-w --config-system-dir=$PWD/settings"; show $flags
    echo -DN=2 > settings/clang.cfg; show $flags; echo -DN=3 > settings/x86_64-pc-linux-gnu-clang.cfg; show $flags`,
  'options in a variable': 'for n in 1 2; do CCC_OVERRIDE_OPTIONS="# +-DN=$n" show; done',
  'a header inside a PCH': `echo '#include "n.h"' > all.h; echo '#define N 1' > n.h
    compile -x c-header all.h -o all.pch; show -include-pch all.pch -MD; cat a.d; echo '#define N 222' > n.h
    show -include-pch all.pch | grep -v 'mtime\\|size changed'; compile -x c-header all.h -o all.pch; show -include-pch all.pch`,
  'a macro that only a pragma uses': `program '#pragma pack(WIDTH)
struct pair { char first; long second; };' '"%d", (int)sizeof(struct pair)'; show -DWIDTH=2; show -DWIDTH=4`,
  'a comment that brings a warning': `show -DN=1 -Wall; echo '/* a /* b */' >> a.c; show -DN=1 -Wall -fno-caret-diagnostics
    echo '/* c /* d */' >> a.c; show -DN=1 -Wall`,
  "the driver's own files": `echo -MJ entry > flags; for n in 1 2; do rm -f entry log; show -DN=1 @flags; wc -l < entry
    CC_PRINT_OPTIONS=1 CC_PRINT_OPTIONS_FILE=log show -DN=1; wc -l < log; done`,
  'bytes that are not UTF-8': `program '' 'N'; e=$(printf '\\351'); show -w "-DN=\\"$e\\""; echo "'-DN=\\"$e$e\\"'" > flags; show -w @flags
    mkdir "$e"; echo '#define N "in"' > "$e/n.h"; CPATH=$e show -w -include n.h; compile -DN='""' -w -c a.c -o "$e/$e.o"; ls "$e" | od -An -c`,
  'an inherited descriptor': 'show -DN=1 -MD -MF /dev/fd/7 7> written; cat written; show @/dev/fd/8 8<<E\n-DN=4\nE',
  'a response file longer than a command line': `program '' '"%d", (int)sizeof N'
    printf -- "'-DN=\\"%0150000d\\"'" 0 > flags; show @flags; show @flags`,
  'outputs that are links': `for n in 1 2; do for e in o d; do echo old > target.$e; ln -sf target.$e a.$e; done
    show -DN=1 -MD; stat -c %F a.o a.d; cat target.o target.d; done`,
  'outputs that cannot be written': 'compile -DN=1 -c a.c -o absent/a.o; compile -DN=1 -c a.c -MD -MF absent/a.d',
  'a umask': 'for mask in 077 002; do rm -f a.[od]; umask $mask; show -DN=1 -MD; stat -c %a a.o a.d; done',
};

const folders = { DEFUSE_CACHE_DIR: scratchFolder(), TMPDIR: scratchFolder() };
afterAll(() => new Sandbox({}, folders).defuse(['server', 'stop']));

test.each(Object.entries(SCENARIOS))('%s', (_, scenario) => {
  const box = new Sandbox({}, folders);
  const printedWith = (env) => {
    box.exec('find', '.', '-mindepth', '1', '-delete');
    return box.tryExec('bash', ['-c', `${PRELUDE}\n${scenario}`], { env });
  };
  const expected = printedWith({});
  expect(expected).toMatchObject({ stdout: expect.stringContaining('status'), stderr: '' });
  expect(printedWith({ LAUNCHER: defuseCommand, DEFUSE_SERVER: 'on' })).toEqual(expected);
  const alone = { DEFUSE_SERVER: 'off', DEFUSE_SPLIT: 'auto', DEFUSE_CACHE_DIR: scratchFolder() };
  expect(printedWith({ LAUNCHER: defuseCommand, ...alone })).toEqual(expected);
});

test('without the tracer, a new header is still seen', () => {
  const box = new Sandbox({}, { XDG_RUNTIME_DIR: '/dev/null', DEFUSE_SERVER: 'on', LAUNCHER: defuseCommand });
  const script = `${PRELUDE}\n${SCENARIOS['a header sought through an alias']}`;
  expect(box.exec('bash', '-c', script).replace(/status 0|\s/g, '')).toBe('121');
  expect(box.defuse(['doctor', '--cc', CLANG]).stdout).toMatch(/warning +tracer[^]*warning +server/);
});

test('a plugin and its imports are in the dependency file', () => {
  const box = new Sandbox({
    'a.c': 'int f(void) { return 1; }\n',
    'pass.ts': `import { definePass } from 'defuse-build';
      import { name } from './name';
      export default definePass({ name, run: () => 'nothing' });`,
    'name.ts': "export const name = 'mine';\n",
  });
  for (const cached of [undefined, true]) {
    const ran = box.launch([CLANG, '-O2', '-MD', '-c', 'a.c'], { DEFUSE_PLUGINS: 'pass.ts', DEFUSE_PASSES: 'mine' });
    expect([ran.stderr, ran.result.cached]).toEqual(['', cached]);
    expect(box.read('a.d').toString()).toMatch(/^a\.o: a\.c(?=[^]*pass\.ts)(?=[^]*name\.ts)/);
  }
});
