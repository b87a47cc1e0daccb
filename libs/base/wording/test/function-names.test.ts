import { NameLookup } from '../src/function-names';

const lookupOf = (...labels) => new NameLookup(labels.map((demangled, at) => ({ name: `_Z${at}`, demangled })));
const labelsOf = (items) => items.map(({ demangled }) => demangled);

test.each([
  ['geo::Vec<float>::dot(geo::Vec<float> const&) const', 'dot', 'Vec::dot', 'geo::Vec::dot', 'Vec<float>::dot'],
  ['geo::Vec<float>::dot(int, char*) const', 'dot(int,char *)', 'geo::Vec::dot(int, char*)', '::geo::Vec::dot', '@_Z0'],
  ['std::pair<int, long> const* ns::make<int, 3>(int (*)(int))', 'make', 'ns::make', 'make<int,3>'],
  ['(anonymous namespace)::Table::name[abi:cxx11]() const', 'Table::name', 'name()'],
  ['bool ns::operator< <int>(A<int>, A<int>)', 'operator<', 'ns::operator<'],
  ['bool ns::operator<<int>(A<int>, A<int>)', 'operator<', 'ns::operator<'],
  ['Out& ns::operator<<<int>(Out&, A<int>)', 'operator<<', 'ns::operator<<'],
  ['Out::operator<<(int)', 'operator<<'],
  ['Ptr<int>::operator->() const', 'Ptr::operator->'],
  ['Ptr<int>::operator bool() const', 'operator bool'],
  ['Pool::operator new[](unsigned long)', 'operator new[]'],
  ['Tree::~Tree()', '~Tree'],
  ['run(int) const::$_0::operator()(char) const', 'operator()', 'run::$_0::operator()'],
  ['decltype((a) + (b)) add<int>(int, int)', 'add'],
  ['core::fmt::write::h0123456789abcdef', 'write', 'fmt::write'],
  ['<shapes::Circle as shapes::Area>::area', 'area'],
  ['geo::größe(int)', 'größe', 'gro\u0308ße'],
])('%s is found by its shorter names', (label, ...names) => {
  const lookup = lookupOf(label, 'other(int)');
  expect([label, ...names].map((name) => labelsOf(lookup.find(name)))).toEqual([label, ...names].map(() => [label]));
});

test('a scope, a parameter or a part of a name is no name', () => {
  const lookup = lookupOf('int geo::Vec<geo::Unit>::dot(geo::Point)');
  expect(
    ['geo', 'Vec', 'Point', 'Point)', 'Unit', 'do', 'ot', 'int', 'DOT'].flatMap((name) => lookup.find(name)),
  ).toEqual([]);
});

test('a search puts the closest first, and `find` gives its first rank', () => {
  const ranked = [
    'sort(int)',
    'void std::sort<int*>(int*, int*)',
    'Sort()',
    'sorted(int)',
    'std::__insertion_sort(int*)',
    'use(sort_key)',
  ];
  const lookup = lookupOf('nothing()', ...ranked.toReversed());
  expect(labelsOf(lookup.search('sort'))).toEqual(ranked);
  expect(labelsOf(lookup.find('sort'))).toEqual(['sort(int)']);
  expect(labelsOf(lookup.search('key USE'))).toEqual(['use(sort_key)']);
});
