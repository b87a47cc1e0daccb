export { type Environment, runProgram, type Finished, childProcesses, findExecutables } from './process';
export { statOf, signatureOf, stamp, stampsHold, type Stamps } from './stamps';
