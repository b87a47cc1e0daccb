export { compareInputs, Graph, keyOf, resultOf, type Change, type Node, type NodeRecord, type Rebuild } from './graph';
export type { Store, StoreEntry } from './store';
export { Batcher } from './batcher';
export { type NodeSpec } from './graph';
