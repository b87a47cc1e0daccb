export { amxLower } from './amx-lower';
