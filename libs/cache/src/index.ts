export { type BuildStore, memoryStore, openLocalStore, openStore, type StoreSession } from './build-store';
export { type Environment, parseSize, SettingError } from './settings';
