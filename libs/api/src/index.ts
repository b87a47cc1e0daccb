/** The public surface of `defuse-build`. Whatever is exported here is kept in every later release. */
export * from './authoring';
export { build, defineConfig, watch } from './building';
export type { BuildOptions, BuildResult, Config, ConfigFile, Link, LinkResult } from './building';
