import type { Command } from './command';

export interface CommandEntry {
  readonly summary: string;
  /** A command's code is loaded only when it runs. */
  load(): Promise<Command>;
}

export const COMMANDS: Readonly<Record<string, CommandEntry>> = {
  build: {
    summary: 'Build C, C++ and IR files, recompiling only the functions that changed',
    load: async () => (await import('./commands/build')).buildCommand,
  },
  watch: {
    summary: 'Build, then rebuild after every save',
    load: async () => (await import('./commands/watch')).watchCommand,
  },
  opt: {
    summary: 'Run passes on IR, cached per function, with no LLVM',
    load: async () => (await import('./commands/opt')).optCommand,
  },
  refines: {
    summary: 'Prove that the functions of one IR module refine those of another',
    load: async () => (await import('./commands/refines')).refinesCommand,
  },
  verify: {
    summary: 'Build with and without the cache, and compare the bytes',
    load: async () => (await import('./commands/verify')).verifyCommand,
  },
  explain: {
    summary: 'Say why the last build rebuilt what it did',
    load: async () => (await import('./commands/explain')).explainCommand,
  },
  report: {
    summary: 'Write the recent builds as one HTML page',
    load: async () => (await import('./commands/report')).reportCommand,
  },
  doctor: {
    summary: 'Check the compiler, libLLVM, linker, cache and remote, and say how to mend them',
    load: async () => (await import('./commands/doctor')).doctorCommand,
  },
  cache: {
    summary: 'Show, prune or clear the local cache',
    load: async () => (await import('./commands/cache')).cacheCommand,
  },
  server: {
    summary: 'Start, stop or show the resident server that the launcher uses',
    load: async () => (await import('./commands/server')).serverCommand,
  },
  masquerade: {
    summary: "Make a folder of links with the compilers' names, to put early on PATH",
    load: async () => (await import('./commands/masquerade')).masqueradeCommand,
  },
  trust: {
    summary: "Consent to the settings of a project's defuse.settings.json",
    load: async () => (await import('./commands/trust')).trustCommand,
  },
  worker: {
    summary: 'Compile functions for builds on other machines',
    load: async () => (await import('./commands/worker')).workerCommand,
  },
};
