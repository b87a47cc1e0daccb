/** Rewrites entities so that nothing in them depends on how their module numbered or named things. */
import { hash } from 'node:crypto';
import { LOCAL, SHARED, type Fragment, type SharedEntry } from './model';
import type { ScannedModule } from './scan';
import { NAME } from './syntax';

/** 128 bits of SHA-256. */
export function fingerprint(text: string): string {
  return hash('sha256', text, 'hex').slice(0, 32);
}

// Values have no names here, so a `%` before anything but a digit begins a type.
const TOKEN = new RegExp(`, !srcloc !\\d+|[#!]\\d+|: +;.*|@${NAME}|%(?!\\d)${NAME}|"[^"]*"`, 'g');
const TYPE = new RegExp(`%${NAME}|"[^"]*"`, 'g');
const CANONICAL_TYPE = /^t[0-9a-f]{32}$/;
const NODE = /"[^"]*"|!\d+|@/g;
/** Most nodes of a debug build are locations. Each reaches its function's subprogram, and holds no string or name. */
const LOCATION = '!DILocation(';
/** A variable reaches its subprogram too. A subprogram's stand-in file serves no other, so an id would only cost. */
const OF_ONE_FUNCTION = /^!DI(?:LocalVariable\(|File\(filename: "#[0-9a-f]{16}")/;

function rewriteLocation(source: string, reference: (number: number) => string): string {
  let text = '';
  let copied = 0;
  for (let at = source.indexOf('!', 1); at >= 0; at = source.indexOf('!', copied)) {
    text += source.slice(copied, at);
    let number = 0;
    for (copied = at + 1; source[copied] >= '0' && source[copied] <= '9'; copied++)
      number = number * 10 + source.charCodeAt(copied) - 48;
    text += reference(number);
  }
  return text + source.slice(copied);
}

export class FragmentMaker {
  readonly shared: Record<string, SharedEntry> = {};
  private readonly typeIds = new Map<string, string>();
  private readonly groupIds: string[] = [];
  /** Null for a node that has identity, reaches one that has, names a global, or serves one function. */
  private readonly nodeIds: (string | null | undefined)[];

  constructor(
    private readonly module: ScannedModule,
    private readonly rename: (name: string, declared: boolean) => string,
  ) {
    this.nodeIds = new Array<string | null | undefined>(module.metadata.length);
  }

  /**
   * `own` names an alias whose declaration this is, which must not be taken for a use of its target.
   * `met` gathers the tokens that stand for something else in the module.
   */
  make(source: string, own?: string, met?: Set<string>): Fragment {
    const shared = new Map<string, number>();
    const locals = new Map<number, number>();
    const references = new Set<string>();
    const indexIn = <Key>(table: Map<Key, number>, key: Key): number =>
      table.get(key) ?? table.set(key, table.size).size - 1;
    const reference = (number: number): string => {
      met?.add(`!${number}`);
      const id = this.nodeId(number);
      return id === null ? `!${LOCAL}${indexIn(locals, number)}` : `!${SHARED}${indexIn(shared, id)}`;
    };
    const rewrite = (token: string): string => {
      if (met && '#%@'.includes(token[0])) met.add(token);
      switch (token[0]) {
        case '!':
          return reference(Number(token.slice(1)));
        case '#':
          return `#${SHARED}${indexIn(shared, this.groupId(Number(token.slice(1))))}`;
        case '%': {
          const id = this.typeId(token.slice(1));
          indexIn(shared, id);
          return `%${id}`;
        }
        case '@': {
          const name = this.rename(token.slice(1), token.slice(1) === own);
          references.add(name);
          return `@${name}`;
        }
        case ':':
          return ':';
        // The byte offset of inline assembly only serves diagnostics, and those come from the real compiler.
        case ',':
          return '';
        default:
          return token;
      }
    };
    let text = source.replace(TOKEN, rewrite);
    const nodes = [''];
    for (const [number, index] of locals) {
      const node = this.module.metadata[number];
      nodes.push(
        `!${LOCAL}${index} = ${node.startsWith(LOCATION) ? rewriteLocation(node, reference) : node.replace(TOKEN, rewrite)}`,
      );
    }
    text += nodes.join('\n');
    const ids = [...shared.keys()];
    return { hash: fingerprint(ids.join('') + text), text, shared: ids, references: [...references] };
  }

  /** All that `make` takes from the module for this token. */
  meaningOf(token: string): string {
    const name = token.slice(1);
    if (token[0] === '@') return this.rename(name, false);
    if (token[0] === '%') return this.typeId(name);
    if (token[0] === '#') return this.groupId(Number(name));
    return this.nodeId(Number(name)) ?? fingerprint(this.module.metadata[Number(name)]);
  }

  private share(kind: string, source: string): string {
    const { hash: content, text, shared } = this.make(source);
    this.shared[kind + content] = { text, shared };
    return kind + content;
  }

  private groupId(number: number): string {
    return (this.groupIds[number] ??= this.share('a', this.module.attributes[number]));
  }

  private nodeId(number: number): string | null {
    const known = this.nodeIds[number];
    if (known !== undefined) return known;
    // Until the node is decided it counts as having identity, and so does every cycle through it.
    this.nodeIds[number] = null;
    const source = this.module.metadata[number];
    if (source.startsWith(LOCATION) || OF_ONE_FUNCTION.test(source)) return null;
    // All functions of a unit must name one compile unit, which by then holds nothing that tells it from another.
    if (source.startsWith('distinct') && !source.startsWith('distinct !DICompileUnit(')) return null;
    for (const token of source.match(NODE) ?? []) {
      if (token === '@' || (token[0] === '!' && this.nodeId(Number(token.slice(1))) === null)) return null;
    }
    return (this.nodeIds[number] = this.share('m', source));
  }

  private typeId(name: string): string {
    if (CANONICAL_TYPE.test(name)) return name;
    let id = this.typeIds.get(name);
    if (id !== undefined) return id;
    const source = this.module.types.get(name);
    if (source === undefined) throw new Error(`%${name} is no type`);
    if (!source.includes('*')) {
      this.typeIds.set(name, (id = this.share('t', source)));
      return id;
    }
    this.typeIds.set(name, (id = `t${fingerprint(this.spellRecursiveType(name))}`));
    const { text, shared } = this.make(source);
    this.shared[id] = { text, shared };
    return id;
  }

  /** A typed pointer can close a cycle, so such a type is spelled with all that it reaches, numbered as met. */
  private spellRecursiveType(name: string): string {
    const met = new Map([[name, 0]]);
    let spelled = '';
    for (const [next] of met) {
      spelled += (this.module.types.get(next) as string).replace(TYPE, (token) => {
        const inner = token.slice(1);
        if (token[0] === '"' || CANONICAL_TYPE.test(inner)) return token;
        if (!met.has(inner)) met.set(inner, met.size);
        return `%${met.get(inner)}`;
      });
      spelled += '\n';
    }
    return spelled;
  }
}
