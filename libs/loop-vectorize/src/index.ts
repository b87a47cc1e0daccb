export { loopVectorize } from './pass';
