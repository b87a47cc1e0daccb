/** Set by the bundler. */
declare const DEFUSE_BUNDLE: { version: string; code: string } | undefined;

const bundle = typeof DEFUSE_BUNDLE === 'undefined' ? { version: '0.0.0', code: 'unbundled' } : DEFUSE_BUNDLE;

export const VERSION = bundle.version;

/** A hash of the source of Defuse's libraries. It is part of every key, so no change to them meets an old result. */
export const CODE_IDENTITY = bundle.code;

/** The folder of the bundle, which also holds the workers' script and the sources in C. */
export const INSTALLATION = __dirname;
