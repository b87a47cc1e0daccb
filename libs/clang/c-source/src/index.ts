export { OUTLINING } from './blank';
export { mayHashUnnamedTypes } from './checks';
export { cutPreprocessed, MARKS, type Cut } from './cut';
export { Doubt } from './doubt';
export { commentsOf, lex, partsOfDirective, spellingsOf, wordsOf, type Token } from './lexer';
export { withLinePragmas } from './numbering';
export {
  editableFiles,
  makeOutline,
  UNTRACEABLE,
  type Content,
  type Definition,
  type Outline,
  type OutlineOptions,
  type Texts,
} from './outline';
export { rebuild, type Compiled, type Compiler, type Rebuilt, type Snapshot } from './rebuild';
