import { type GivenParameters, type Parameter, type ParameterTable, UserError } from '@defuse/ir';
import { closest, distance } from 'fastest-levenshtein';

export interface NamedPass {
  readonly name: string;
  readonly parameters?: ParameterTable;
}

export interface ListedPass<P extends NamedPass> {
  readonly pass: P;
  /** With the defaults filled in, in the order of the pass's table. */
  readonly parameters: GivenParameters;
}

function suggestion(given: string, known: readonly string[]): string {
  const nearest = known.length > 0 ? closest(given, known) : undefined;
  return nearest && distance(given, nearest) <= Math.max(2, nearest.length / 3) ? ` Did you mean '${nearest}'?` : '';
}

function parameterValue(title: string, parameter: Parameter, text: string | undefined): boolean | number | string {
  const refuse = (wanted: string): never => {
    throw new UserError(`${title} takes ${wanted}${text === undefined ? '' : `, not '${text}'`}`);
  };
  if (parameter.type === 'flag')
    return text === undefined || text === 'true' || (text === 'false' ? false : refuse('no value'));
  if (parameter.type === 'string') {
    if (text !== undefined && (parameter.choices?.includes(text) ?? true)) return text;
    return refuse(parameter.choices ? `one of ${parameter.choices.join(', ')}` : 'a value');
  }
  const { minimum = Number.MIN_SAFE_INTEGER, maximum = Number.MAX_SAFE_INTEGER } = parameter;
  if (/^-?\d+$/.test(text ?? '') && Number(text) >= minimum && Number(text) <= maximum) return Number(text);
  const from = parameter.minimum === undefined ? '' : ` from ${minimum}`;
  return refuse(`an integer${from}${parameter.maximum === undefined ? '' : ` up to ${maximum}`}`);
}

function parseParameters({ name: passName, parameters: table = {} }: NamedPass, text: string): GivenParameters {
  const names = Object.keys(table);
  const values = Object.fromEntries(names.map((name) => [name, table[name].default]));
  for (const setting of text.split(';').filter((part) => part.trim() !== '')) {
    const [name, value] = setting.split(/=(.*)/s).map((part) => part.trim()) as [string, string?];
    const negated = name.slice('no-'.length);
    if (names.includes(name))
      values[name] = parameterValue(`the parameter '${name}' of ${passName}`, table[name], value);
    else if (name.startsWith('no-') && value === undefined && names.includes(negated) && table[negated].type === 'flag')
      values[negated] = false;
    else {
      const known = names.length === 0 ? 'It takes none.' : `It takes ${names.join(', ')}.`;
      throw new UserError(`${passName} has no parameter '${name}'.${suggestion(name, names)} ${known}`);
    }
  }
  return values;
}

/** Reads `a,b<width=4;flag>`. */
export function parsePassList<P extends NamedPass>(list: string, available: readonly P[]): ListedPass<P>[] {
  const listed: ListedPass<P>[] = [];
  const item = /\s*([^\s,<>]+)\s*(?:<([^<>]*)>)?\s*(?:,|$)/y;
  for (let at = 0; list.slice(at).trim() !== ''; at = item.lastIndex) {
    const found = item.exec(list);
    if (!found) {
      throw new UserError(
        `cannot read the pass list from '${list.slice(at).trim()}' on. It looks like: scalar-folds,loop-vectorize<width=4;fold-tail>`,
      );
    }
    const pass = available.find(({ name }) => name === found[1]);
    if (!pass) {
      const names = available.map(({ name }) => name);
      throw new UserError(
        `unknown pass '${found[1]}'.${suggestion(found[1], names)} The passes are ${names.join(', ')}.`,
      );
    }
    listed.push({ pass, parameters: parseParameters(pass, found[2] ?? '') });
  }
  return listed;
}
