/** What a function sees of the globals that it names, worked out from their tokens alone. */
import { type Entity, entityText, Lexer, Token } from '@defuse/ir';

export interface Declaration {
  readonly text: string;
  /** A function has a parameter whose number is implied. */
  readonly hasImpliedParameter: boolean;
  /** Its name is the compiler's own, such as `@.str.7`, and says nothing about it. */
  readonly isAnonymous: boolean;
}

/** In characters. The contents of a larger constant are in no function's key. */
const largestSeenConstant = 2048;
const definitionLinkage = /^(?:private|internal|available_externally|(?:linkonce|weak)(?:_odr)?|common|appending)$/;
const definitionProperty = /^(?:section|partition|comdat|align|gc|prefix|prologue|personality)$/;
const opening = new Set<number>([Token.openParen, Token.openBrace, Token.openBracket, Token.less]);
const closing = new Set<number>([Token.closeParen, Token.closeBrace, Token.closeBracket, Token.greater]);

/** Skips a token, or a whole bracketed group. */
function skip(lexer: Lexer): void {
  let depth = 0;
  do {
    depth += opening.has(lexer.token) ? 1 : closing.has(lexer.token) ? -1 : 0;
    lexer.next();
  } while (depth > 0 && lexer.token !== Token.end);
}

function at(lexer: Lexer, ...tokens: number[]): boolean {
  return lexer.token === Token.end || tokens.includes(lexer.token);
}

/** The signature and attributes, with no parameter names and nothing that only a definition has. */
function declareFunction(entity: Entity): Declaration {
  const source = entity.source.text;
  const lexer = new Lexer(entity.source).seek(entity.start, entity.bodyStart);
  lexer.next();
  while (lexer.accept(Token.metadataName)) {
    // A node written in place, `!{…}` or `!DISubprogram(…)`, is a token and a group.
    if (lexer.token !== Token.metadataNumber) lexer.next();
    skip(lexer);
  }
  if (definitionLinkage.test(lexer.word)) lexer.next();
  let from = lexer.start;
  let text = 'declare ';
  while (!at(lexer, Token.global, Token.globalNumber)) skip(lexer);
  lexer.next();
  let hasImpliedParameter = false;
  for (lexer.next(); !at(lexer, Token.closeParen, Token.ellipsis); lexer.accept(Token.comma)) {
    skip(lexer);
    while (!at(lexer, Token.comma, Token.closeParen, Token.local, Token.localNumber)) skip(lexer);
    if (at(lexer, Token.comma, Token.closeParen)) hasImpliedParameter = true;
    else {
      text += source.slice(from, lexer.previousEnd);
      from = lexer.end;
      lexer.next();
    }
  }
  while (!at(lexer, Token.metadataName) && !definitionProperty.test(lexer.word)) skip(lexer);
  return { text: text + source.slice(from, lexer.previousEnd), hasImpliedParameter, isAnonymous: false };
}

/** An alias, and a small constant that names no global, are seen whole. Any other variable looks external. */
function declareVariable(entity: Entity): Declaration {
  const lexer = new Lexer(entity.source).seek(entity.start, entity.end);
  lexer.next();
  lexer.next();
  const linkage = lexer.word;
  const isAnonymous = linkage === 'private' || (linkage === 'internal' && /^\.|\.\d+$/.test(entity.name));
  const whole = { text: entityText(entity), hasImpliedParameter: false, isAnonymous };
  if (linkage === 'external' || linkage === 'extern_weak') return whole;
  if (definitionLinkage.test(linkage)) lexer.next();
  const from = lexer.start;
  while (!at(lexer) && !/^(?:global|constant|alias|ifunc)$/.test(lexer.word)) skip(lexer);
  if (lexer.word === 'alias' || lexer.word === 'ifunc') return whole;
  let isSeen = lexer.word === 'constant' && whole.text.length <= largestSeenConstant;
  lexer.next();
  skip(lexer);
  while (lexer.token === Token.star || lexer.token === Token.openParen || lexer.word === 'addrspace') skip(lexer);
  let text = `${entity.key} = external ${entity.source.text.slice(from, lexer.previousEnd)}`;
  while (!at(lexer)) {
    isSeen &&= !at(lexer, Token.global, Token.globalNumber);
    if (lexer.acceptWord('align')) text += `, align ${lexer.spelling}`;
    lexer.next();
  }
  return isSeen ? whole : { ...whole, text };
}

const declarations = new WeakMap<Entity, Declaration>();

export function declarationOf(entity: Entity): Declaration {
  let declaration = declarations.get(entity);
  if (!declaration)
    declarations.set(
      entity,
      (declaration = entity.kind === 'global' ? declareVariable(entity) : declareFunction(entity)),
    );
  return declaration;
}
