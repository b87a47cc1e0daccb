export { type BuildStore, loadRemote, memoryStore, openLocalStore, openStore } from './build-store';
export type { SharedCache } from './remote';
export { cacheDirectory, maxSize, type Environment, parseSize, SettingError } from './settings';
export type { LocalStore } from './local-store';
export type { StoreSession } from './session';
