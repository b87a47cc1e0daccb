export { cFrontEnd } from './front-end';
