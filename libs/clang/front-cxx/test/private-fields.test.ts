import { fieldUsesIn, keepsFieldsUsed, readPrivateFields, type FieldUses } from '../src/private-fields';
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
  expect(known.map(({ name }) => name)).toEqual([
    'Counter::count',
    'Counter::bits',
    'Counter::cells',
    'Counter::handler',
    'Inner::inner',
  ]);
});

const usesIn = (rest: string): FieldUses =>
  fieldUsesIn(known, statementsOf(tokensOf(`${rest}\nvoid Counter::helper(int) const {}`)));

/** Whether taking a use out of one function is known to be harmless, beside this other function. */
function isHarmless(other: string): boolean {
  const [before, after] = ['call(count);', ''].map((body) => usesIn(`${other}\nvoid Counter::edited() { ${body} }`));
  return keepsFieldsUsed(before, after);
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

test('a class draws no warning in a file that leaves one of its functions undefined', () => {
  expect(Object.keys(fieldUsesIn(known, statementsOf(tokensOf('void Counter::edited() {}'))).open)).toEqual([
    'Inner::inner',
  ]);
});

test('a body may gain uses of a field, but not a name that hides it', () => {
  const keeps = (body: string): boolean =>
    keepsFieldsUsed(
      ...(['call(count, 1);', body].map((each) => usesIn(`void Counter::edited() { ${each} }`)) as [
        FieldUses,
        FieldUses,
      ]),
    );
  expect(['other(count, 2);', 'call(count, 1); x = 1 + count;', 'int count; call(count, 1);'].map(keeps)).toEqual([
    true,
    true,
    false,
  ]);
});

test('a function that is newly defined may complete its class', () => {
  const text = 'void Counter::edited() { call(1); }';
  expect(usesIn(text.replace('call', 'other')).declarations).toBe(usesIn(text).declarations);
  expect(usesIn(`${text}\nCounter::~Counter() = default;`).declarations).not.toBe(usesIn(text).declarations);
});
