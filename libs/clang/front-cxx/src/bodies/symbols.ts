/** Which symbols a body may stand for, as far as the start of a mangled name says. */

/** A function's own name, and that of the class or namespace around it. */
export interface Path {
  /** That of its class for a constructor or a destructor. An operator has its sign, or none if it is spelled with words. */
  readonly name: string;
  readonly owner?: string;
  /** Of a template, or a member of one: the name that its symbols spell before their first template arguments. */
  readonly template?: string;
}

const SIGNS = new Map(
  (
    'ps + ng - ad & de * co ~ pl + mi - ml * dv / rm % an & or | eo ^ aS = pL += mI -= mL *= dV /= rM %= aN &= oR |= ' +
    'eO ^= ls << rs >> lS <<= rS >>= eq == ne != lt < gt > le <= ge >= ss <=> nt ! aa && oo || pp ++ mm -- cm , ' +
    'pm ->* pt -> cl () ix []'
  )
    .match(/\S+ \S+/g)
    ?.map((pair) => pair.split(' ') as [string, string]),
);

/** `spelled` are the tokens of the name, between spaces. */
export function nameOfFunction(spelled: string): string {
  if (!/^operator\b/.test(spelled)) return spelled;
  const sign = spelled.slice('operator'.length).replaceAll(' ', '');
  return [...SIGNS.values()].includes(sign) ? sign : '';
}

/** As far as its first template arguments. If it has some, `template` is the name before them. */
function leadingPathOf(symbol: string): Path | undefined {
  const start = /^"?_Z(N[VKROH]*)?/.exec(symbol);
  if (!start) return /^\w+$/.test(symbol) ? { name: symbol } : undefined;
  const names: string[] = [];
  const part = /(?:St)?L?(?:(\d+)|([CD]\d)|([a-z]\w))|B(\d+)/y;
  let at = start[0].length;
  for (let found; (part.lastIndex = at), (found = part.exec(symbol));) {
    const [whole, length, structor, operator, tag] = found;
    at += whole.length + Number(length ?? tag ?? 0);
    if (length !== undefined) names.push(symbol.slice(at - Number(length), at));
    else if (tag === undefined) names.push((structor ? names.at(-1) : SIGNS.get(operator)) ?? '');
    // The type of a conversion follows its code.
    if (operator === 'cv') return { name: '', owner: names.at(-2) };
    if (!start[1]) break;
  }
  const [name, owner] = [names.at(-1), names.at(-2)];
  if (name === undefined) return undefined;
  if (symbol[at] === 'I') return { name, owner, template: name };
  return !start[1] || symbol[at] === 'E' ? { name, owner } : undefined;
}

/** Undefined for what is local to a function, instantiated from a template, or made up by the compiler. */
export function pathOf(symbol: string): Path | undefined {
  const path = leadingPathOf(symbol);
  return path?.template === undefined ? path : undefined;
}

const paths = new WeakMap<object, Path | undefined>();

/** An edit hands most globals on, and each is asked about several times. */
export function pathOfGlobal(global: { readonly name: string }): Path | undefined {
  if (!paths.has(global)) paths.set(global, pathOf(global.name));
  return paths.get(global);
}

/** It holds for overloads too, and for all members of a class template that are named by no word. */
export function mayBeInstanceOf({ template, name }: Path, symbol: string): boolean {
  const spellsName = name === template || !/^\w/.test(name) || symbol.includes(mangled(name));
  return template !== undefined && spellsName && leadingPathOf(symbol)?.template === template;
}

/** It holds for overloads too. */
export function mayStandFor({ name, owner }: Path, path: Path | undefined): boolean {
  return path?.name === name && (owner === undefined || path.owner === owner);
}

export const mangled = (word: string): string => `${word.length}${word}`;

/** Whether the symbol may be the body's function, something local to that, or a template's instance for such a thing. */
export function mayBelongTo(body: Path, symbol: string): boolean {
  if (body.template === undefined ? mayStandFor(body, pathOf(symbol)) : mayBeInstanceOf(body, symbol)) return true;
  const word = /^\w/.test(body.name) ? body.name : body.owner;
  const codes = word ? [mangled(word)] : [...SIGNS].flatMap(([code, sign]) => (sign === body.name ? code : []));
  return codes.some((code) => symbol.includes(code)) && symbol.includes('Z', symbol.indexOf('Z') + 1);
}
