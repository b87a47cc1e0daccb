/** Loads a plugin, and finds the passes that it exports. */
import { createRequire, isBuiltin } from 'node:module';
import { dirname, relative, resolve, sep } from 'node:path';
import * as analysis from '@defuse/analysis';
import { bundleUserModule, SourceFaults, type Inputs, type SourcePlace } from '@defuse/inputs';
import * as ir from '@defuse/ir';
import { defineExternalPass, type ExternalPass, isExternalPass } from '@defuse/runner';
import { checkingCalls, withCheckedCalls } from './checked-calls';
import { OutOfTime, withinTime } from './time-limit';

const packageName = 'defuse-build';

export interface PluginFile {
  /** For messages. */
  readonly shownName: string;
  readonly folder: string;
  /** Of its code and all that it imports. */
  readonly digest: string;
  readonly files: readonly string[];
  readonly passes: readonly (ir.Pass | ExternalPass)[];
  /** The message, and the place in the plugin's source. */
  describeError(error: unknown): string;
}

let api: object | undefined;

/** A plugin gets the running copy's classes, whatever is installed beside it, or `instanceof` would fail. */
function requireFrom(path: string): (specifier: string) => unknown {
  return (specifier) => {
    if (specifier === packageName) return (api ??= withCheckedCalls({ ...ir, ...analysis, defineExternalPass }));
    if (isBuiltin(specifier)) return createRequire(path)(specifier);
    throw new Error(
      `'${specifier}' is loaded at run time, where it cannot be part of the cache key: import it by a literal name`,
    );
  };
}

/** The same pass, stopped if it loops, and told when it calls a helper wrongly. */
function guarded(pass: ir.Pass, timeLimitMs: number | undefined): ir.Pass {
  const run: ir.Pass['run'] = (fn, context) => {
    try {
      return checkingCalls(() => withinTime(timeLimitMs, () => pass.run(fn, context)));
    } catch (error) {
      if (error instanceof OutOfTime) context.fail(error.message);
      throw error;
    }
  };
  return { ...pass, run };
}

export async function loadPluginFile(
  file: string,
  cwd: string,
  inputs: Inputs,
  timeLimitMs?: number,
): Promise<PluginFile> {
  const named = resolve(cwd, file);
  const shownName = named.startsWith(cwd + sep) ? relative(cwd, named) : file;
  const path = inputs.kindOf(named) === 'file' && inputs.realPathOf(named);
  if (!path) throw new ir.UserError(`cannot load the plugin ${shownName}: there is no such file`);
  const spell = (place: SourcePlace): string => `${relative(cwd, place.path)}:${place.line}:${place.column}`;
  const { digest, files, evaluate, placeOf } = await bundleUserModule(path, [packageName], inputs).catch((error) => {
    if (!(error instanceof SourceFaults)) throw error;
    const causes = error.faults.map(({ text, place }) =>
      place ? `${spell(place)}: ${text}\n${place.lineText}\n${' '.repeat(place.column - 1)}^` : text,
    );
    throw new ir.UserError(`cannot load the plugin ${shownName}:\n${causes.join('\n')}`);
  });
  const describeError = (error: unknown): string => {
    const [{ message = String(error) }, place] = [(error ?? {}) as Partial<Error>, placeOf(error)];
    return place ? `${message} (${spell(place)})` : message;
  };

  let exports: Record<string, unknown>;
  try {
    exports = checkingCalls(() => withinTime(timeLimitMs, () => evaluate(requireFrom(path))));
  } catch (error) {
    if (error instanceof OutOfTime) throw new ir.UserError(`cannot load the plugin ${shownName}: ${error.message}`);
    throw new ir.UserError(`the plugin ${shownName} threw while it was loaded: ${describeError(error)}`);
  }
  const exported: unknown[] = [exports, ...Object.values(exports ?? {})].flat();
  const passes = [...new Set(exported)]
    .filter((value) => ir.isPass(value) || isExternalPass(value))
    .map((pass) => (ir.isPass(pass) ? guarded(pass, timeLimitMs) : pass));
  if (passes.length === 0)
    throw new ir.UserError(
      `the plugin ${shownName} exports no pass. Export what definePass or defineExternalPass returns.`,
    );
  return { shownName, folder: dirname(path), digest, files, passes, describeError };
}
