/** What a link would read and write, found before there is any object. */
import { join } from 'node:path';
import { inFolder, type Request, type Services } from '@defuse/compile';
import { keyOf } from '@defuse/graph';
import { filesIn } from '@defuse/inputs';
import { absolute, withScratch } from '@defuse/sys';
import { compilerOf } from './compiler';
import type { Footprint } from './footprint';
import { runLinker } from './link';
import { linkCommandOf } from './link-command';
import type { LinkTarget } from './link-target';

/** These write a second file, which a trial would overwrite and which no caller could know of. */
const WRITES_MORE = /(?:^|,)--?(?:Map|dependency-file|out-implib|reproduce|why-extract|save-temps|thinlto-)/;

/**
 * A linker opens every library and script that it is given, needed or not. So a link of no objects reads all that the
 * real one will, beside the objects and the libraries of the build itself, which the identity leaves out.
 */
export async function footprintOfLink(target: LinkTarget, given: Request, services: Services): Promise<Footprint> {
  const { cwd, type, compileFlags, flags } = target;
  const request = inFolder(given, cwd);
  const [{ env }, writes] = [request, [absolute(cwd, target.output)]];
  if (type !== 'static' && [...compileFlags, ...flags].some((flag) => WRITES_MORE.test(flag)))
    return { reads: [], writes, awaits: [] };
  const trial = linkCommandOf({ ...target, objects: [], libraries: [], flags: ['-Wl,-u,main', ...flags] }, env);
  const { value: programs, reads } = await services.scopeFor(request).ask({
    name: 'files linked',
    given: [cwd, trial],
    run: (scope) =>
      withScratch(env, async (folder) => {
        const host = services.hostFor(request);
        const ran = await runLinker(trial, join(folder, 'trial'), scope, host, compilerOf(target, env));
        scope.inputs.include(ran.reads);
        return [...new Set(ran.programs)].map((path) => scope.inputs.hashOf(path));
      }),
  });
  const files = [...filesIn(reads)].filter(([, hash]) => hash !== '');
  const { before, after } = linkCommandOf(target, env);
  // A driver and a linker are two programs. With fewer, the linker did not take the tracer.
  const isComplete = reads.volatile.length === 0 && programs.length >= (type === 'static' ? 1 : 2);
  const identity = keyOf(target.output, ...before, ...after, ...files.map(([, hash]) => hash).sort());
  return { reads: files.map(([path]) => path), writes, awaits: [], identity: isComplete ? identity : undefined };
}
