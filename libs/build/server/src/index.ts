export { addressOf, type Address } from './address';
export { askServer, type ServerStatus } from './control';
export { runLane, type LaneData } from './lane-thread';
export { runServer } from './server';
export { readServerSettings } from './settings';
export { findClient, prepareAddress, startServer } from './start';
