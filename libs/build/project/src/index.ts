export { buildProject } from './build-project';
export { buildTarget } from './build-target';
export { compilerOf } from './compiler';
export { findConfig, type Config, type ConfigFile } from './config';
export { footprintOf } from './footprint';
export { resolveProject, type BuildOptions, type FileTarget, type Project } from './project';
export { transformIr } from './transform-ir';
export { type ProofReport, REFUTED } from './prove-passes';
