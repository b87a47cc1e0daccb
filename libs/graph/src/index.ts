export type { Store, StoreEntry } from './store';
