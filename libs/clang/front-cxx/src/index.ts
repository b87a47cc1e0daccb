export { cxxFrontEnd } from './front-end';
