/** All that only a build with a server needs. It is loaded on demand. */
export { TimedOut, withDeadline } from './deadline';
export { PackSession } from './pack-session';
export { insistOnDatabase, redisOptions } from './redis-options';
export { parseEndpoint, remoteSettings, withoutSecrets } from './remote-settings';
export { SharedCache } from './shared-cache';
