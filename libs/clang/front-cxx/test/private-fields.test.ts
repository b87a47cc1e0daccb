import { hashOfFieldUses, readPrivateFields } from '../src/private-fields';
import { statementsOf, tokensOf } from '../src/statements';

const PREPROCESSED = `# 1 "/usr/include/library.h" 1 3
class Library { int hidden; };
# 1 "own.h" 2
namespace n __attribute__((visibility("default"))) {
class __attribute__((aligned(8))) Counter final : public Base<void(int)> {
  int count = 1 < 2, bits : 2, cells[2]{};
  void (*handler)(int);
  static int shared;
  void helper(int parameter) const;
  int read;
  struct Inner { int open; private: int inner; };
 public:
  Counter() : count{0}, bits(1) {}
  bool operator<(const Counter &) const { return read; }
  int visible;
};
}
`;
const known = readPrivateFields(statementsOf(tokensOf(PREPROCESSED)), false);

test('the private fields of its own headers are found, less those that the headers use', () => {
  expect(known).toEqual(['Counter::count', 'Counter::bits', 'Counter::cells', 'Counter::handler', 'Inner::inner']);
});

const hashOf = (rest: string): string =>
  hashOfFieldUses(known, '#include "own.h"\n', `# 1 "main.cpp"\n${PREPROCESSED}# 2 "main.cpp" 2\n${rest}\n`);

/** Whether taking a use out of one function is known to be harmless, beside this other function. */
function isHarmless(other: string): boolean {
  const [before, after] = ['call(count);', ''].map((body) => hashOf(`${other}\nvoid Counter::edited() { ${body} }`));
  return before === after;
}

test.each([
  'void n::Counter::other() { count++; }',
  'int Counter::other(int count) const { return call(this->count); }',
  'Counter::~Counter() { if (count) call(); }',
])('%s surely uses the field', (other) => {
  expect(isHarmless(other)).toBe(true);
});

test.each([
  'void Counter::other(int count) { count++; }',
  'void Counter::other() { int *count; count++; }',
  'void Counter::other() { enum { count }; }',
  'void Counter::other() { count: call(); }',
  'void Counter::other(Other o) { o.count++; }',
  'void Other::other() { count++; }',
  'namespace m { struct Counter { int count; void other(); }; void Counter::other() { count++; } }',
  'Counter::Counter(int) : count(0) {}',
])('%j may not use the field', (other) => {
  expect(isHarmless(other)).toBe(false);
});

test('the hash holds through edits that name no field and through new lines, but not once a function is defined', () => {
  const text = 'void Counter::edited() { call(1); }\nint test = add("main.cpp", 3);';
  expect(hashOf(`\n${text.replace('call(1)', 'other()').replace('3', '4')}`)).toBe(hashOf(text));
  expect(hashOf(`${text}\nCounter::~Counter() = default;`)).not.toBe(hashOf(text));
});
