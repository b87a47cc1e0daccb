/**
 * The def-use fingerprint. A function's unit is a small module that holds the function and all that it sees, with every
 * name and number that carries no meaning replaced in order of first use. The fingerprint is the unit's hash, and a pass
 * is given the unit and nothing else: so what the key ignores cannot reach the result.
 */
import { createHash } from 'node:crypto';
import {
  describeValue,
  detectDialect,
  type Dialect,
  type Entity,
  entityText,
  indexModule,
  type IrFunction,
  keyOfToken,
  Lexer,
  type ModuleIndex,
  parseIndexedModule,
  Token,
} from '@defuse/ir';
import { declarationOf } from './fingerprint-declarations';
import { CanonicalWriter, type Renamer } from './fingerprint-writer';

/** What all the units of one module share. */
export class ModuleFacts {
  readonly dialect: Dialect;
  /** The keys of the blocks whose addresses are taken, by their function's key. */
  readonly addressedBlocks = new Map<string, Set<string>>();
  /** Above every `!N` of the module. */
  readonly firstFreeNode: number = 0;
  readonly targetLines: string = '';
  readonly hasNumberedTypes: boolean = false;

  constructor(readonly index: ModuleIndex) {
    this.dialect = detectDialect(index);
    const hasAddresses = index.source.text.includes('blockaddress');
    for (const entity of index.entities) {
      if (entity.kind === 'target') this.targetLines += `${entityText(entity)}\n`;
      else if (entity.kind === 'type') this.hasNumberedTypes ||= isNumbered(entity.key);
      else if (entity.kind === 'metadata') this.firstFreeNode = Math.max(this.firstFreeNode, Number(entity.name) + 1);
      if (hasAddresses && entityText(entity).includes('blockaddress')) this.findAddresses(entity);
    }
  }

  private findAddresses(entity: Entity): void {
    for (
      const lexer = new Lexer(entity.source).seek(entity.start, entity.end);
      lexer.token !== Token.end;
      lexer.next()
    ) {
      if (!lexer.acceptWord('blockaddress') || !lexer.accept(Token.openParen)) continue;
      const owner = keyOfToken(lexer);
      lexer.next();
      lexer.next();
      this.addressedBlocks.set(owner, (this.addressedBlocks.get(owner) ?? new Set<string>()).add(keyOfToken(lexer)));
    }
  }
}

/** What a pass may see beyond the def-use graph. */
export interface UnitOptions {
  readonly readsNames?: boolean;
  readonly readsDebugInfo?: boolean;
}

/** The keys that the placeholders stand for, by the placeholders' numbers. */
export interface Originals {
  /** Of `%$$N$`: locals and types. */
  readonly locals: string[];
  /** Of `@$$gN$`. */
  readonly globals: string[];
  readonly nodes: string[];
  readonly groups: string[];
}

export interface FunctionUnit {
  /** 64 hexadecimal digits. */
  readonly fingerprint: string;
  readonly text: string;
  readonly originals: Originals;
  /** The keys, within the unit, of the blocks whose addresses are taken. */
  readonly addressedBlocks: readonly string[];
  readonly dialect: Dialect;
  /** Its numbered locals have names in the unit, so the unit's parser does not check their order. */
  readonly renamesNumbers: boolean;
}

export const placeholderPattern = /\$\$(g?)(\d+)\$/g;

const specialisedHead = /\s*=\s*(?:distinct\s+)?!(\w+)\s*\(/y;
const alwaysSeenNodes = /^DI(?:Expression|ArgList)$/;
const nodesSeenOnRequest = /^DI(?:Location|Subprogram|LexicalBlock(?:File)?|LocalVariable|Label|File)$/;
const localPlaceholders: string[] = [];

function isNumbered(key: string): boolean {
  const code = key.charCodeAt(1);
  return code >= 48 && code <= 57;
}

class UnitMaker implements Renamer {
  readonly originals: Originals = { locals: [], globals: [], nodes: [], groups: [] };
  private readonly writer = new CanonicalWriter(this);
  private readonly spellings = new Map<string, string>();
  /** What the unit must still define, or the finished line that does so. */
  private readonly queue: (Entity | string)[] = [];
  private numbersDefined = 0;
  private numbersSeen = 0;
  private numbersAreInOrder = true;
  private isInParameters = false;

  constructor(
    private readonly facts: ModuleFacts,
    private readonly fn: Entity,
    private readonly added: ReadonlyMap<string, Entity>,
    private readonly options: UnitOptions,
    private readonly renamesNumbers: boolean,
  ) {}

  private lookUp(key: string): Entity | undefined {
    return this.facts.index.byKey.get(key) ?? this.added.get(key);
  }

  private remember(key: string, spelling: string, definition: Entity | string | undefined): string {
    this.spellings.set(key, spelling);
    if (definition) this.queue.push(definition);
    return spelling;
  }

  /** A type and a local of one name share a placeholder, which spares telling them apart. */
  local(key: string): string {
    const known = this.spellings.get(key);
    if (known !== undefined) return known;
    const numbered = isNumbered(key);
    if (numbered) this.numbersSeen++;
    if (numbered && this.isInParameters) this.defineNumber(key);
    const type = numbered && this.renamesNumbers ? undefined : this.lookUp(key);
    if (numbered ? !this.renamesNumbers : this.options.readsNames && !key.includes('$$'))
      return this.remember(key, key, type);
    const number = this.originals.locals.push(key) - 1;
    return this.remember(key, (localPlaceholders[number] ??= `%$$${number}$`), type);
  }

  defineNumber(key: string): void {
    this.numbersAreInOrder &&= Number(key.slice(1)) === this.numbersDefined++;
  }

  global(key: string): string {
    const known = this.spellings.get(key);
    if (known !== undefined) return known;
    const entity = key === this.fn.key ? undefined : this.lookUp(key);
    const isAnonymous = !this.options.readsNames && entity !== undefined && declarationOf(entity).isAnonymous;
    const isReplaced = isAnonymous || isNumbered(key) || key.search(placeholderPattern) >= 0;
    return this.remember(key, isReplaced ? `@$$g${this.originals.globals.push(key) - 1}$` : key, entity);
  }

  /** Debug nodes move with every edit above them, and `!srcloc` is a byte offset: of these only the identity is kept. */
  node(key: string, isSourceLocation: boolean): string {
    const slot = isSourceLocation ? `srcloc ${key}` : key;
    const known = this.spellings.get(slot);
    if (known !== undefined) return known;
    const spelling = `!${this.originals.nodes.push(key) - 1}`;
    const entity = this.lookUp(key);
    if (!entity) return this.remember(slot, spelling, undefined);
    specialisedHead.lastIndex = entity.start + key.length;
    const kind = isSourceLocation ? 'DISourceLocation' : specialisedHead.exec(entity.source.text)?.[1];
    const isSeen =
      !kind || alwaysSeenNodes.test(kind) || (this.options.readsDebugInfo && nodesSeenOnRequest.test(kind));
    return this.remember(slot, spelling, isSeen ? entity : `${spelling} = !${kind}(withheld)`);
  }

  group(key: string): string {
    return this.spellings.get(key) ?? this.remember(key, `#${this.originals.groups.push(key) - 1}`, this.lookUp(key));
  }

  /** Undefined where some numbers are implied or out of order, so that they cannot be given names. */
  make(): FunctionUnit | undefined {
    const { fn, writer, facts } = this;
    const source = fn.source.text;
    this.isInParameters = true;
    writer.copy(source, fn.start, Math.min(fn.bodyStart + 1, fn.end));
    this.isInParameters = false;
    const first = new Lexer(fn.source).seek(fn.bodyStart + 1, fn.end).token;
    if (this.renamesNumbers && first !== Token.label && first !== Token.labelNumber) {
      const entry = `%${this.numbersDefined++}`;
      writer.write(` ${this.local(entry).slice(1)}: `);
    }
    writer.copy(source, fn.bodyStart + 1, fn.end);
    if (this.renamesNumbers && !(this.numbersAreInOrder && this.numbersSeen === this.numbersDefined)) return undefined;

    const addressedBlocks = [...(facts.addressedBlocks.get(fn.key) ?? [])].sort().map((key) => this.local(key));
    writer.write(`\n; ${Object.values(facts.dialect).join(' ')} ${addressedBlocks.join(' ')}\n`);
    writer.copy(facts.targetLines);
    for (const pending of this.queue) {
      writer.write('\n');
      if (typeof pending === 'string') writer.write(pending);
      else if (pending.key.startsWith('@')) writer.copy(declarationOf(pending).text);
      else writer.copy(pending.source.text, pending.start, pending.end);
    }
    return {
      fingerprint: createHash('sha256').update(writer.written).digest('hex'),
      text: writer.written.toString(),
      originals: this.originals,
      addressedBlocks,
      dialect: facts.dialect,
      renamesNumbers: this.renamesNumbers,
    };
  }
}

/** `added` holds what earlier passes added for this function, by key. The body is scanned, never parsed. */
export function unitOf(
  facts: ModuleFacts,
  fn: Entity,
  added: ReadonlyMap<string, Entity>,
  options: UnitOptions = {},
): FunctionUnit {
  const mayRenameNumbers = !options.readsNames && !facts.hasNumberedTypes && !declarationOf(fn).hasImpliedParameter;
  const renamed = mayRenameNumbers ? new UnitMaker(facts, fn, added, options, true).make() : undefined;
  return renamed ?? (new UnitMaker(facts, fn, added, options, false).make() as FunctionUnit);
}

/** Throws an `IrError`, whose place is one in the unit, where the function is malformed. */
export function parseUnit(unit: FunctionUnit): IrFunction {
  const index = indexModule({ text: unit.text, fileName: '<unit>' });
  const [fn] = parseIndexedModule(index, { dialect: unit.dialect, isUnit: true }).definedFunctions;
  for (const block of fn.blocks)
    block.isAddressTaken = unit.addressedBlocks.length > 0 && unit.addressedBlocks.includes(describeValue(block));
  return fn;
}
