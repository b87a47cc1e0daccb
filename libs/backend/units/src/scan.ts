import { Unsplittable, unquote } from './syntax';

/** A module cut into its top-level entities, with nothing parsed or renamed. */
export interface ScannedModule {
  sourceFileName: string;
  /** The `target` lines. */
  target: string[];
  /** The `module asm` lines. */
  assembly: string[];
  /** Name to what follows `type`. */
  types: Map<string, string>;
  /** Name to selection kind. */
  comdats: Map<string, string>;
  /** The whole text of each variable, alias, ifunc and function. */
  globals: string[];
  /** By number, braces included. */
  attributes: string[];
  /** By number, what follows `=`. */
  metadata: string[];
  /** Name to what follows `=`. */
  namedMetadata: Map<string, string>;
}

export function scanModule(text: string): ScannedModule {
  const module: ScannedModule = {
    sourceFileName: '',
    target: [],
    assembly: [],
    types: new Map(),
    comdats: new Map(),
    globals: [],
    attributes: [],
    metadata: [],
    namedMetadata: new Map(),
  };
  for (let at = 0, end; at < text.length; at = end + 1) {
    end = text.startsWith('define ', at) ? text.indexOf('\n}\n', at) + 2 : text.indexOf('\n', at);
    if (end < at) end = text.length;
    if (end > at && text[at] !== ';') addEntity(module, text.slice(at, end));
  }
  return module;
}

function addEntity(module: ScannedModule, entity: string): void {
  const sigil = entity[0];
  if (sigil === '@' || sigil === 'd') {
    module.globals.push(entity);
    return;
  }
  const equals = entity.indexOf(' = ', entity[1] === '"' ? entity.indexOf('"', 2) : 0);
  const name = entity.slice(1, equals);
  const value = entity.slice(equals + 3);
  if (sigil === '!') {
    if (entity[1] >= '0' && entity[1] <= '9') module.metadata[Number(name)] = value;
    else module.namedMetadata.set(name, value);
  } else if (sigil === '%') {
    // `%3` would be a type in one place and a value in another.
    if (/^\d+$/.test(name)) throw new Unsplittable('the IR has unnamed struct types');
    module.types.set(name, value.slice('type '.length));
  } else if (sigil === '$') module.comdats.set(name, value.slice('comdat '.length));
  else if (entity.startsWith('attributes #')) module.attributes[Number(name.slice(name.indexOf('#') + 1))] = value;
  else if (entity.startsWith('source_filename')) module.sourceFileName = unquote(value);
  else if (entity.startsWith('target ')) module.target.push(entity);
  else if (entity.startsWith('module asm ')) module.assembly.push(entity);
  else throw new Unsplittable(`the IR has an entity of an unknown kind: ${entity.slice(0, 40)}`);
}
