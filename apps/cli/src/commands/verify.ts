import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Outcome, Request, Services } from '@defuse/compile';
import { buildProject, type Project } from '@defuse/project';
import { memoryStore } from '@defuse/store';
import { BUILD_OPTIONS, BUILD_USAGE, buildOptionsOf, projectOf } from '../build-options';
import { ExitStatus, type Arguments, type Command } from '../command';
import { ownRequest, untilSignalled, withServices } from '../own-process';
import { Terminal } from '../terminal';

async function buildAndRead(
  project: Project,
  request: Request,
  services: Services,
  terminal: Terminal,
): Promise<{ outcome: Outcome; bytes?: Buffer }[]> {
  const outcomes = await buildProject(project, request, services, {
    onProgress: ({ input }, done, total) => terminal.progress(input, done, total),
  });
  return outcomes.map((outcome, index) => {
    const { cwd, output } = project.targets[index];
    return { outcome, bytes: outcome.result.ok ? readFileSync(resolve(cwd, output)) : undefined };
  });
}

function differenceOf(cached: Buffer, clean: Buffer | undefined): string | undefined {
  if (!clean) return 'it builds from the cache, but not without it';
  if (cached.equals(clean)) return undefined;
  const at = cached.findIndex((byte, index) => byte !== clean[index]);
  return `the cached build differs from a clean one at byte ${at < 0 ? cached.length : at} (${cached.length} and ${clean.length} bytes)`;
}

/** The clean build comes second, so its bytes are the ones that stay. */
async function verify(args: Arguments, signal: AbortSignal): Promise<number> {
  const [terminal, options, own] = [new Terminal(args.has('json')), buildOptionsOf(args), ownRequest(signal)];
  // A clean build has seen no edit, so it would split nothing.
  const request = own.env['DEFUSE_SPLIT'] === 'edited' ? { ...own, env: { ...own.env, DEFUSE_SPLIT: 'always' } } : own;
  const warn = (message: string): void => terminal.warn(message);
  const [project, cached] = await withServices(request, { warn }, async (services) => {
    const read = await projectOf(options, request, services);
    return [read, await buildAndRead(read, request, services, terminal)] as const;
  });
  const env = { ...request.env, DEFUSE_QUEUE: undefined, DEFUSE_REPORT: undefined };
  const clean = await withServices(request, { warn, env, store: memoryStore() }, (services) =>
    buildAndRead(project, request, services, terminal),
  );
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
}

export const verifyCommand: Command = {
  usage: BUILD_USAGE,
  options: BUILD_OPTIONS,
  example: 'defuse verify sqlite3.c -o sqlite3.o -- -O2',
  run: (args) => untilSignalled((signal) => verify(args, signal)),
};
