/** A chunk of its own, so that `server status` does not load the server. */
export { runServer } from '@defuse/server';
