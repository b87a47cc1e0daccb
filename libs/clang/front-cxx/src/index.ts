export { classesIn } from './bodies/classes';
export { compareVersions } from './bodies/edit';
export { markedText, outlineOf } from './bodies/outline';
export { headerFactsOf } from './bodies/places';
export { rebuild, type Compiled, type Snapshot } from './bodies/rebuild';
export { cxxFrontEnd, hasPreamble } from './front-end';
export { findPendingList, showPendingList } from './pending';
export { digestOf } from './prepare';
export { tokensOf } from './statements';
