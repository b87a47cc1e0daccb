export type { ConfigureResult } from './build-tool';
export { watchProject, type WatchEvent } from './watch-project';
