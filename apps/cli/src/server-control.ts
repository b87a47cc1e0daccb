/** A chunk of its own, so that speaking to the server does not load it. */
export { addressOf, askServer, findClient, prepareAddress, readServerSettings, startServer } from '@defuse/server';
