/** The reader's and the printer's parts, for the code that caches functions without parsing them. */
export { escapeText, spellName, unescapeText } from '../names';
export { characterClass, Lexer, Token } from './lexer';
export { localValues, spellLocalNames } from './local-names';
export { detectDialect, type Entity, entityText, indexModule, keyOfToken, type ModuleIndex } from './module-index';
export { parseIndexedModule } from './module-parser';
export { Printer, spellComdat, spellLabel } from './printer';
export { decodeSource, type Source, withoutComments } from './source';
