export { tailPredication } from './pass';
