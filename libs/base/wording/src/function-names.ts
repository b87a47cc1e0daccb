/** Finds functions by the names that people give them, for `explain`, `report` and the page's search. */

export interface FunctionName {
  /** As the IR has it. */
  readonly name: string;
  readonly demangled?: string;
}

const ANONYMOUS = '(anonymous namespace)::';
const OPENING = '<({[';
const CLOSING = '>)}]';
/** An operator's own brackets and spaces are part of its name. */
const TOKEN =
  /\boperator(?:\(\)|\[\]|<=>|->\*?|<<=?(?!\w)|>>=?|[<>]=?|\s+(?:new|delete)(?:\[\])?|\s[^()]+(?=\(\)))|->|::|[^]/gu;

/**
 * `int ns::f<int>(int) const` is also known as `ns::f<int>(int) const`, `ns::f<int>(int)`, `ns::f(int)`, `ns::f<int>`
 * and `ns::f`. The shortest comes first.
 */
function spellingsOf(label: string): string[] {
  const tidied = label.replaceAll(ANONYMOUS, '').replace(/\[abi:\w+\]|::h[0-9a-f]{16}$/g, '');
  let [plain, templated, parameters, qualifiers, depth, opener] = ['', '', '', '', 0, ''];
  for (const [token] of tidied.matchAll(TOKEN)) {
    if (depth === 0 && OPENING.includes(token)) opener = token;
    if (OPENING.includes(token)) depth++;
    if (depth > 0) {
      if (opener === '(') parameters += token;
      else templated += token;
      // Braces hold a lambda's name.
      if (opener === '{') plain += token;
      if (CLOSING.includes(token)) depth--;
    } else if (token === ' ' && (!parameters || /^(?:decltype)?$/.test(plain))) {
      // All before the space was the return type.
      if (!/\boperator\W+$/.test(plain)) [plain, templated, parameters] = ['', '', ''];
    } else if (parameters && token !== '::') qualifiers += token;
    else [plain, templated, parameters, qualifiers] = [plain + token, templated + token, '', ''];
  }
  const [short, full] = [plain, templated].map((name) => name.replace(/^(?:[*&]|::)+/, ''));
  return [short, full, short + parameters, full + parameters, full + parameters + qualifiers, label];
}

const normal = (text: string): string => text.normalize().replace(/\s+/g, '');

/** The better, the lower. Up to `unqualified`, a query names the function, and beyond it only resembles it. */
const RANK = { whole: 0, unqualified: 1, otherCase: 2, prefix: 3, inName: 4, anywhere: 5 };

interface Known {
  readonly spellings: readonly string[];
  /** Its shortest spelling, and all that a word of a search may be found in, in lower case. */
  readonly short: string;
  readonly text: string;
}

export class NameLookup<Item extends FunctionName> {
  private readonly known: Known[] = [];

  /** `placeOf` gives more words for a search to find, such as the file. */
  constructor(
    private readonly items: readonly Item[],
    private readonly placeOf: (item: Item) => string = () => '',
  ) {}

  /** Those that have this name. Without any, those that have it when some of their scopes are left out. */
  find(query: string): Item[] {
    const ranked = this.ranked(query);
    return ranked[RANK.whole].length > 0 ? ranked[RANK.whole] : ranked[RANK.unqualified];
  }

  /** What `find` gives comes first, and then all that resemble the query, the closest first. */
  search(query: string): Item[] {
    return this.ranked(query).flat();
  }

  /** The names that a mistyped one may have been meant for. */
  names(): string[] {
    const shortest = this.items.map((_, at) => this.knownAt(at).spellings[0]);
    return [...new Set(shortest.flatMap((name) => [name, name.replace(/^.*::/, '')]))];
  }

  private ranked(query: string): Item[][] {
    const typed = query.trim().replace(/^@"(.*)"$|^@|^::/, '$1');
    const [wanted, lower] = [normal(typed), normal(typed).toLowerCase()];
    const [tail, lowerTail, words] = [`::${wanted}`, `::${lower}`, typed.normalize().toLowerCase().split(/\s+/)];
    const rankOf = ({ spellings, short, text }: Known): number | undefined => {
      if (spellings.includes(wanted)) return RANK.whole;
      if (spellings.some((spelling) => isScopeAnd(spelling, tail))) return RANK.unqualified;
      if (short === lower || short.endsWith(lowerTail)) return RANK.otherCase;
      if (short.startsWith(lower) || short.includes(lowerTail)) return RANK.prefix;
      if (short.includes(lower)) return RANK.inName;
      return words.every((word) => text.includes(word)) ? RANK.anywhere : undefined;
    };
    const ranked = Object.values(RANK).map((): Item[] => []);
    this.items.forEach((item, at) => {
      const rank = rankOf(this.knownAt(at));
      if (rank !== undefined) ranked[rank].push(item);
    });
    return ranked;
  }

  private knownAt(at: number): Known {
    if (this.known[at]) return this.known[at];
    const { name, demangled } = this.items[at];
    const spellings = [...(demangled === undefined ? [] : spellingsOf(demangled)), name].map(normal);
    const text = `${spellings[0]} ${demangled ?? ''} ${name} ${this.placeOf(this.items[at])}`.normalize().toLowerCase();
    return (this.known[at] = { spellings, short: spellings[0].toLowerCase(), text });
  }
}

/** Whether `tail` ends the spelling outside all brackets, and so is no part of a parameter's type. */
function isScopeAnd(spelling: string, tail: string): boolean {
  if (!spelling.endsWith(tail)) return false;
  const scope = [...spelling.slice(0, -tail.length)];
  return (
    scope.filter((each) => OPENING.includes(each)).length === scope.filter((each) => CLOSING.includes(each)).length
  );
}
