export { resolveAbsoluteSymbols } from './absolute-symbols';
export { Fields } from './fields';
export { mergeObjects, type MergeOptions, type MergePart } from './merge';
export * from './model';
export { readElf } from './read';
export { writeElf } from './write';
