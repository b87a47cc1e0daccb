export { buildExecutor, watchExecutor } from './executors';
export { initGenerator, passGenerator } from './generators';
export { createDependencies, createNodesV2, createNodesV2 as createNodes, name } from './plugin';
export { applicationGenerator, libraryGenerator } from './project-generators';
export { printInputs } from './project-scan';
