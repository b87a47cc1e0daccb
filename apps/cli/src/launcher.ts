/** `defuse clang -c a.c` in this process. */
import { readFileSync } from 'node:fs';
import { launch, type Caller } from '@defuse/compile';
import { runInPlace } from './in-place';
import { ownRequest, untilSignalled, withServices } from './own-process';

/** Returns the exit status. */
export function runLauncher(compiler: string, args: readonly string[]): Promise<number> {
  return untilSignalled(async (signal) => {
    const { env } = process;
    if (env['DEFUSE_DISABLE'] && env['DEFUSE_DISABLE'] !== '0') return runInPlace(compiler, args, signal);
    const request = ownRequest(signal);
    const caller: Caller = {
      print: (stream, bytes) => void process[stream].write(bytes),
      readStandardInput: () => readFileSync(0),
      runInPlace: (given = args) => runInPlace(compiler, given, signal),
    };
    return withServices(request, {}, (services) => launch({ compiler, args, began: 0 }, request, services, caller));
  });
}
