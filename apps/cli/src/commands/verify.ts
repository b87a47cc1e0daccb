import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { memoryStore } from '@defuse/store';
import {
  BuildContext,
  buildProject,
  resolveProject,
  type ContextOptions,
  type Outcome,
  type Project,
} from '@defuse/compile';
import { BUILD_OPTIONS, BUILD_USAGE, buildOptionsOf, contextOptionsOf } from '../build-options';
import { ExitStatus, type Command } from '../command';
import { Terminal } from '../terminal';

async function buildAndRead(
  project: Project,
  options: ContextOptions,
  terminal: Terminal,
): Promise<{ outcome: Outcome; bytes?: Buffer }[]> {
  const context = new BuildContext(options);
  try {
    const outcomes = await buildProject(project, context, {
      onProgress: ({ input }, done, total) => terminal.progress(input, done, total),
    });
    return outcomes.map((outcome, index) => {
      const { cwd, output } = project.targets[index];
      return { outcome, bytes: outcome.result.ok ? readFileSync(resolve(cwd, output)) : undefined };
    });
  } finally {
    await context.close();
  }
}

function differenceOf(cached: Buffer, clean: Buffer | undefined): string | undefined {
  if (!clean) return 'it builds from the cache, but not without it';
  if (cached.equals(clean)) return undefined;
  const at = cached.findIndex((byte, index) => byte !== clean[index]);
  return `the cached build differs from a clean one at byte ${at < 0 ? cached.length : at} (${cached.length} and ${clean.length} bytes)`;
}

/** The clean build comes second, so its bytes are the ones that stay. */
export const verifyCommand: Command = {
  usage: BUILD_USAGE,
  options: BUILD_OPTIONS,
  example: 'defuse verify sqlite3.c -o sqlite3.o -- -O2',
  async run(args) {
    const terminal = new Terminal(args.has('json'));
    const project = await resolveProject(buildOptionsOf(args));
    const options = contextOptionsOf(terminal);
    const cached = await buildAndRead(project, options, terminal);
    const env = { ...options.env, DEFUSE_QUEUE: undefined, DEFUSE_REPORT: undefined };
    const clean = await buildAndRead(project, { ...options, env, store: memoryStore() }, terminal);
    const verdicts = cached.map(({ outcome, bytes }, index) => {
      const error = bytes && differenceOf(bytes, clean[index].bytes);
      const result = { ...outcome.result, verified: !!bytes && !error, ...(error && { ok: false, error }) };
      if (args.has('json') || !bytes) terminal.outcome({ ...outcome, result });
      terminal.clear();
      if (error)
        terminal.say(
          false,
          `${result.input}: ${error}; the output is the clean one, and 'defuse cache clear' drops the rest`,
        );
      else if (bytes && !args.has('json'))
        terminal.say(true, `${result.input}: the same ${bytes.length} bytes with and without the cache`);
      return result.verified;
    });
    return verdicts.every(Boolean) ? ExitStatus.ok : ExitStatus.failed;
  },
};
