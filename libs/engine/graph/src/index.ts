export { Batcher } from './batcher';
export { beginsChunk, bulkyList, ChunkedList, jsonList, type ChunkKeys, type ListFormat } from './chunked-list';
export { Engine, type EngineOptions } from './engine';
export {
  compareInputs,
  Graph,
  type Change,
  type GraphState,
  type Node,
  type NodeRecord,
  type NodeSpec,
  type Rebuild,
  type Revision,
} from './graph';
export { InFlight } from './in-flight';
export { bytesHint, NotCached, plainHint, type Answer, type Hint, type HintFormat, type PureQuery } from './query';
export { resultOf, Scope } from './scope';
export { getJson, keyOf, putBlob, type LocalTier, type Store, type StoreEntry } from './store';
