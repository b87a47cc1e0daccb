/** What processes on one machine know of each other without a file that could be left behind. */
import { contentOf } from './files';

/**
 * Holds a name in Linux's abstract socket namespace, which the kernel frees when its holder dies in any way.
 * Undefined if another holds it. Where there are no such names, everybody gets it.
 */
export async function takeName(name: string): Promise<{ release(): void } | undefined> {
  const unguarded = { release: () => undefined };
  if (process.platform !== 'linux') return unguarded;
  const server = process
    .getBuiltinModule('node:net')
    .createServer((socket) => socket.destroy())
    .unref();
  const error = await new Promise<NodeJS.ErrnoException | void>((settle) => {
    server.once('error', settle).listen({ path: `\0${name}`, exclusive: true }, settle);
  });
  if (!error) return { release: () => server.close() };
  return error.code === 'EADDRINUSE' ? undefined : unguarded;
}

/** Whether the process has been stopped, as by Ctrl-Z or a debugger. */
export function isSuspended(pid: number): boolean {
  const stat = contentOf(`/proc/${pid}/stat`)?.toString('latin1') ?? '';
  return /^\) t/i.test(stat.slice(stat.lastIndexOf(')')));
}
