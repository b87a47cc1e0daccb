/** A module of its own, so that a cache hit does not load it. */
export { recordWork } from '@defuse/history';
