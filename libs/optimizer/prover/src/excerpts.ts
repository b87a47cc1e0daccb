/** A function as a small module of its own. A proof is given two of these and nothing else, so they are its key. */
import { CanonicalWriter, declarationOf, type Renamer } from '@defuse/analysis';
import {
  detectDialect,
  type Dialect,
  type Entity,
  entityText,
  indexModule,
  type IrFunction,
  type ModuleIndex,
  parseIndexedModule,
} from '@defuse/ir';

export interface Excerpt {
  /** The function comes first. */
  readonly text: string;
  readonly dialect: Dialect;
}

export interface CutExcerpt extends Excerpt {
  /** The keys of the globals that it names. */
  readonly globals: readonly string[];
  /** Whether it only declares a function that the module defines. */
  readonly omitsBodies: boolean;
}

/** In characters. */
const longestSeenVariable = 16_384;
export const longestWithBodies = 2 << 20;

const debugNode = /^!\d+\s*=\s*(?:distinct\s+)?!(DI\w+)\s*\(/;

/** Keeps names, by which messages and the two functions' globals go. The numbers of nodes and groups move with every edit. */
class Cutter implements Renamer {
  readonly writer = new CanonicalWriter(this);
  readonly pending: (Entity | string)[] = [];
  readonly spellings = new Map<string, string>();
  private nodeCount = 0;
  private groupCount = 0;

  constructor(private readonly index: ModuleIndex) {}

  private named(key: string, spell: () => string): string {
    let spelling = this.spellings.get(key);
    if (spelling === undefined) {
      this.spellings.set(key, (spelling = spell()));
      const entity = this.index.byKey.get(key);
      const kind = entity?.kind === 'metadata' && debugNode.exec(entityText(entity))?.[1];
      if (entity)
        this.pending.push(kind && !/^DI(Expression|ArgList)$/.test(kind) ? `${spelling} = !${kind}(withheld)` : entity);
    }
    return spelling;
  }

  local(key: string): string {
    return this.named(key, () => key);
  }

  defineNumber(): void {}

  global(key: string): string {
    return this.named(key, () => (/^@\d/.test(key) ? `@"number ${key.slice(1)}"` : key));
  }

  node(key: string): string {
    return this.named(key, () => `!${this.nodeCount++}`);
  }

  group(key: string): string {
    return this.named(key, () => `#${this.groupCount++}`);
  }
}

function isSeenWhole(variable: Entity): boolean {
  return (
    variable.end - variable.start <= longestSeenVariable && !entityText(variable).includes('@', variable.key.length)
  );
}

export class ModuleExcerpts {
  private readonly dialect: Dialect;
  private readonly targetLines: string;

  constructor(readonly index: ModuleIndex) {
    this.dialect = detectDialect(index);
    this.targetLines = index.entities
      .flatMap((entity) => (entity.kind === 'target' ? entityText(entity) : []))
      .join('\n');
  }

  /** The bodies of the functions that it reaches are included while the text is shorter than `roomForBodies`. */
  cut(key: string, roomForBodies = 0): CutExcerpt {
    const cutter = new Cutter(this.index);
    const { writer, pending } = cutter;
    let omitsBodies = false;
    cutter.global(key);
    for (const next of pending) {
      if (typeof next === 'string') writer.write(next);
      else {
        const isOmitted = next.kind === 'define' && next.key !== key && writer.written.length >= roomForBodies;
        omitsBodies ||= isOmitted;
        writer.copy(
          isOmitted || (next.kind === 'global' && !isSeenWhole(next)) ? declarationOf(next).text : entityText(next),
        );
      }
      writer.write('\n');
    }
    const globals = [...cutter.spellings.keys()].filter((name) => name.startsWith('@'));
    return { text: `${this.targetLines}\n${writer.written.toString()}`, dialect: this.dialect, globals, omitsBodies };
  }

  /** The keys of the globals that a variable or an alias names in its definition. */
  namedBy(variable: Entity): string[] {
    const cutter = new Cutter(this.index);
    cutter.writer.copy(entityText(variable));
    return [...cutter.spellings.keys()].filter((name) => name.startsWith('@'));
  }
}

export function parseExcerpt({ text, dialect }: Excerpt): IrFunction {
  return parseIndexedModule(indexModule({ text, fileName: '<excerpt>' }), { dialect, isUnit: true })
    .definedFunctions[0];
}
