/** The entry of the server's threads. */
import { parentPort, workerData, type MessagePort } from 'node:worker_threads';
import { runLane, type LaneData } from '@defuse/server';

runLane(parentPort as MessagePort, process.env, workerData as LaneData);
