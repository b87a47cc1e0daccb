/** A generated run of C++ functions, whose bodies are edited. */
import type { Random } from '@defuse/testing';

/** Each has the compiler make up a function or a variable. */
export const MADE_UP = [
  '  { static idioms::Scope both[2] = {idioms::Scope(1), idioms::Scope(2)}; idioms::sink(both); }',
  '  { static thread_local idioms::Scope own(x); idioms::sink(&own); }',
  '  { static const unsigned &kept = x + 1; idioms::sink(&kept); }',
  '  idioms::sink("text");',
  // These draw warnings.
  '  x += (char)1000 + (signed char){1} / 0;',
  '  { int unused; char narrow = 1000 +\n    1; }',
  '  idioms::sink(__func__);',
];
/** Like GoogleTest's `TEST`. */
export const CASE = `struct Case { virtual unsigned run(unsigned) = 0; };
template <class T> Case *makeCase() { return new T; }
int enrol(const char *, int, Case *(*)());
#define CASE(n) static_assert(n + 1, ""); class Case##n : public Case { unsigned run(unsigned) override; static const int at; }; \\
  const int Case##n::at = enrol(__FILE__, __LINE__, makeCase<Case##n>); unsigned Case##n::run(unsigned x)`;

/** How function `#` is opened, closed and called, with a value of some type for `@`. Clang emits each kind at another time. The first four are free. */
export const KINDS = [
  ['unsigned f#(unsigned x) {', '}', 'f#(x)'],
  ['unsigned f#(unsigned x) {', '}', 'f#(x)'],
  ['static unsigned f#(unsigned x) {', '}', 'f#(x)'],
  ['inline unsigned f#(unsigned x)\n{', '}', 'f#(x)'],
  ['struct S# { unsigned get(unsigned x) const {', '} };', 'S#().get(x)'],
  ['struct S# { S#(unsigned); unsigned y; };\nS#::S#(unsigned x) : y(x) {', '} ', 'S#(x).y'],
  ['struct S# { ~S#(); unsigned x; };\nS#::~S#() {', '} ', 'S#{x}.x'],
  [
    'namespace {\nstruct S# { virtual unsigned get(unsigned); };\nunsigned S#::get(unsigned x) {',
    '}\n}',
    'S#().get(x)',
  ],
  // As a test does that registers itself.
  [
    'namespace {\nstruct S# { S#(); virtual unsigned get(unsigned); } t#;\nS#::S#() {}\nunsigned S#::get(unsigned x) {',
    '}\n}',
    't#.get(x)',
  ],
  // LLVM numbers the initialisers and the strings with one counter.
  ['unsigned f#(unsigned x) {', '}\nidioms::Scope g#(1), h#[1] = {idioms::Scope(2)};', 'f#(x)'],
  ['unsigned f#(unsigned x) {', '}\nconst unsigned &r# = idioms::loud(3);', 'f#(x) + r#'],
  ['int at# = (idioms::note(__FILE__, __LINE__), #);\nunsigned f#(unsigned x) {', '}', 'f#(x)'],
  // A partial compile leaves these definitions out, unless it uses them.
  [
    'struct S# : idioms::Shape { S#(); ~S#(); idioms::Box<short> box; virtual unsigned get(unsigned); };\n' +
      'S#::S#() : box{1} {}\nS#::~S#() = default;\nunsigned S#::get(unsigned x) {',
    '}',
    'S#().get(x)',
  ],
  [
    'struct S# { virtual ~S#(); virtual unsigned get(unsigned); };\nS#::~S#() {}\nunsigned S#::get(unsigned x) {',
    '}',
    '(dynamic_cast<idioms::Shape *>((S# *)idioms::findOpaque()) ? 1 : S#().get(x))',
  ],
  [
    'struct S# { static unsigned get(unsigned); static unsigned get(long); };\nidioms::Pair<S#> *p#(idioms::Pair<S#> *p) { return p; }\n' +
      'inline unsigned S#::get(long) { return 1; }\nunsigned S#::get(unsigned x) {',
    '}',
    'S#::get(x)',
  ],
  ['struct S# {\nfriend unsigned operator<<(S#, unsigned x) {', '} };', '(S#() << x)'],
  ['struct S# {\nfriend unsigned reach(S#, unsigned x) {', '} };', 'reach(S#(), x)'],
  ['CASE(#) {', '}', 'x'],
  ['namespace {\nCASE(#) {', '}\n}', 'x'],
  ['struct S# {};\nunsigned operator<<(S#, unsigned x) {', '}', '(S#() << x)'],
  ['struct S# { unsigned operator()(unsigned) const; };\nunsigned S#::operator()(unsigned x) const {', '}', 'S#()(x)'],
  ['template <class T> T f#(T x) {', '}', 'f#(x)'],
  ['template <class T> unsigned f#(T, unsigned x) {', '}', 'f#(@, x)'],
  ['template <class T> unsigned f#(T, unsigned x) {', '}\ntemplate unsigned f#(long, unsigned);', 'f#(@, x)'],
  ['template <class T> struct S# { S#(T) {}\nunsigned get(unsigned x) {', '} };', 'S#(@).get(x)'],
  [
    'template <class T> struct S# { unsigned y; S#(T, unsigned); };\ntemplate <class T> S#<T>::S#(T, unsigned x) : y(x) {',
    '} ',
    'S#(@, x).y',
  ],
  [
    'template <class T> struct S# { S#(T) {} virtual unsigned get(unsigned); };\ntemplate <class T> unsigned S#<T>::get(unsigned x) {',
    '}',
    '(S#(@), x)',
  ],
  ['struct S# {};\ntemplate <class T> unsigned operator<<(S#, T x) {', '}', '(S#() << x)'],
  ['struct S# { inline unsigned get(unsigned); };\nusing A# = S#;\nunsigned A#::get(unsigned x) {', '}', 'S#().get(x)'],
];

/** What each of these does depends on a template's argument. */
const DEPENDENT = [
  '  x += sizeof(T);',
  '  x += 8 / (sizeof(T) - 1);',
  '  x += idioms::Box<T>(1).twice();',
  '  if constexpr (sizeof(T) == 1) x += idioms::Box<T>::made;',
  '  { static T kept = T(x); idioms::sink(&kept); }',
];

interface Definition {
  readonly kind: readonly string[];
  readonly lines: string[];
}

export class Program {
  private readonly functions: Definition[] = [];
  private count = 0;
  private pinned: readonly Definition[] = [];
  /** Few, so that bodies often share what they use. */
  private readonly idioms: string[];

  constructor(
    private readonly random: Random,
    idioms: readonly string[],
    more: readonly string[],
    private readonly kinds = KINDS,
  ) {
    this.idioms = Array.from({ length: random.between(5, 14) }, () => random.pick(idioms)).concat(more);
    for (let at = 0, count = random.between(3, 7); at < count; at++) {
      const { lines } = this.add(at, random.pick(kinds));
      for (let more = random.between(0, 3); more > 0; more--) lines.push(this.statement(at));
    }
    const calls = this.functions.flatMap((each) => (random.chance(0.7) ? `  x += ${this.call(each)};` : []));
    this.add(this.functions.length, kinds[0]).lines.push(...calls);
  }

  get text(): string {
    const spell = ({ kind: [open, close], lines }: Definition): string[] =>
      // A space marks those that return nothing.
      [open, ...lines, close.endsWith(' ') ? '  idioms::sink(&x);' : '  return x;', close];
    return `${this.functions.flatMap(spell).join('\n')}\n`;
  }

  /** An expression on `x` for each function. */
  get calls(): string[] {
    return this.functions.map(({ kind }) => kind[2]);
  }

  /** No edit removes the functions that it has now. */
  pin(): void {
    this.pinned = [...this.functions];
  }

  edit(): void {
    const { random, functions } = this;
    const at = random.between(0, functions.length - 1);
    const { kind, lines } = functions[at];
    const [choice, line] = [random.next(), random.between(0, lines.length)];
    if (choice < 0.45) lines.splice(line, 0, this.statement(at));
    else if (choice < 0.65) lines.splice(Math.min(line, lines.length - 1), 1);
    else if (choice < 0.8) lines.splice(line, 1, this.statement(at));
    else if (choice < 0.83) lines.reverse();
    else if (choice < 0.88) lines.splice(line, 0, '');
    else if (choice < 0.95) {
      const helper = this.add(at, random.pick(this.kinds.slice(1, 4)));
      helper.lines.push(this.statement(at));
      lines.push(`  x += ${helper.kind[2]};`);
    } else if (at + 1 < functions.length && !this.pinned.includes(functions[at])) {
      functions.splice(at, 1);
      for (const other of functions)
        other.lines.splice(0, Infinity, ...other.lines.filter((each) => !each.includes(kind[2].split('@')[0])));
    }
  }

  private call({ kind }: Definition): string {
    return kind[2].includes('@') ? kind[2].replace('@', this.random.pick(['1', '1L', "'1'", '1.0'])) : kind[2];
  }

  private add(at: number, kind: readonly string[]): Definition {
    const number = String(this.count++);
    this.functions.splice(at, 0, { kind: kind.map((part) => part.replaceAll('#', number)), lines: [] });
    return this.functions[at];
  }

  statement(at = -1): string {
    const { random } = this;
    if (at > 0 && random.chance(0.2)) {
      const call = this.call(this.functions[random.between(0, at - 1)]);
      return `  ${random.pick(['', '', '', 'if (false) '])}x += ${call};`;
    }
    if (/^template <class T>/.test(this.functions[at]?.kind[0] ?? '') && random.chance(0.3))
      return random.pick(DEPENDENT);
    return random.chance(0.8) ? random.pick(this.idioms) : random.pick(['', `  x ^= ${random.between(1, 99)};`]);
  }
}
