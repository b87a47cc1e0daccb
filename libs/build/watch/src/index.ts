export { watchProject, type WatchEvent } from './watch-project';
