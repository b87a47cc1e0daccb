/** Compiles only the changed bodies on top of the preamble, and keeps what that needs of each build. */
import { Doubt } from '@defuse/c-source';
import type { Clang } from '@defuse/driver';
import type { Continuity, FrontEndResult, SourceFile } from '@defuse/front-end';
import { compareVersions, type Edit, type Version } from './bodies/edit';
import { markedText, outlineOf, type Outline } from './bodies/outline';
import { rebuild, type Compiler, type Compiled, type Snapshot } from './bodies/rebuild';
import { expand, type Precompiled } from './clang';
import { HAS_ERRORS, moduleOnPreamble } from './rest';
import { headersOf } from './stored-preamble';
import { buildsFrom, buildsHintOf, type Builds } from './stored-snapshot';
import type { Survey } from './survey';

/** With these, bodies are numbered through the file, or the partial compiles' diagnostics do not say where they lie. */
const OBSTACLE = /^-f(?:blocks|no-show-column|diagnostics-print-source-range-info)$/;
const START = '__defuse_start';

/** Whatever stops the short path, compiling all bodies can still do the work. */
function reasonOf(error: unknown, { scope }: Clang): string {
  scope.signal?.throwIfAborted();
  return error instanceof Doubt ? error.message : `the short front end failed: ${(error as Error).message}`;
}

async function textOf({ scope }: Clang, key: string): Promise<string> {
  const [stored] = await scope.local.get([key]);
  if (!stored) throw new Doubt("the cache has lost the preamble's macros");
  return stored.toString('latin1');
}

/** The outline of what follows the `preamble`, or the reason why there is none. */
export async function outlineFile(
  clang: Clang,
  { text }: SourceFile,
  preamble: string,
  survey: Survey,
): Promise<Outline | string> {
  try {
    // The macros stand for the headers, unless a later include may ask which of them have been read.
    const standsAlone = !/\b(?:include|import)(?:_next)?\b\s*[<"A-Z_]/.test(
      text.slice(preamble.length).replace(/^\s*\/\/.*/gm, ''),
    );
    const before = standsAlone ? await textOf(clang, survey.macros) : preamble;
    const { status, stdout, stderr } = await expand(
      clang,
      `${before}\n${START}\n${markedText(text, preamble.length)}`,
      standsAlone,
    );
    if (status !== 0) return 'the preprocessor reports errors';
    if (stderr.includes("'__defuse_")) return 'a directive depends on a line number or a counter';
    if (stderr.includes('has been marked as')) return 'the file uses a deprecated macro';
    const output = stdout.toString('latin1');
    const expansion = output.slice(0, output.indexOf('\n')) + output.slice(output.indexOf(START) + START.length);
    return outlineOf(expansion, survey);
  } catch (error) {
    return reasonOf(error, clang);
  }
}

/** For a build of all bodies. */
export function keepSnapshot(
  { scope }: Clang,
  source: SourceFile,
  { identity }: Continuity,
  outline: Outline | string,
  result: Omit<FrontEndResult, 'choice'> & Pick<Compiled, 'classes'>,
): void {
  const { module, debug, classes, sources, reads } = result;
  if (typeof outline === 'string' || reads.volatile.some((why) => why !== 'clock')) return;
  const [diagnostics, dependencies] = [result.diagnostics.toString('latin1'), result.dependencies?.toString('latin1')];
  const snapshot = { text: source.text, outline, module, debug, classes, diagnostics };
  scope.keep(
    buildsHintOf(identity),
    buildsFrom({ snapshot, headers: headersOf(result, source), sources, dependencies }),
  );
}

/** The declarations of the bodies whose tokens the other text lacks. */
function editedBetween({ outline: one }: Version, { outline: other }: Version): Set<string> {
  const alone = ({ bodies }: Outline, { bodies: others }: Outline): string[] => {
    const known = new Set(others.map(({ head, code }) => code + head));
    return bodies.flatMap(({ head, code }) => (known.has(code + head) ? [] : head));
  };
  return new Set([...alone(one, other), ...alone(other, one)]);
}

/** The base serves while the edits stay within the functions that they began in. */
function chooseBase({ base, latest }: Builds, now: Version, headerWords: string): [Snapshot, Edit] {
  if (base === latest) return [latest, compareVersions(latest, now, headerWords)];
  const begun = editedBetween(base, latest);
  try {
    if ([...editedBetween(base, now)].every((head) => begun.has(head)))
      return [base, compareVersions(base, now, headerWords)];
  } catch (error) {
    if (!(error instanceof Doubt)) throw error;
  }
  return [latest, compareVersions(latest, now, headerWords)];
}

/** The result, or the reason why there is none. */
export async function compileChangedBodies(
  clang: Clang,
  source: SourceFile,
  { identity }: Continuity,
  header: Precompiled,
  survey: Survey,
  outline: Outline | string,
): Promise<FrontEndResult | string> {
  const { invocation, scope } = clang;
  const obstacle = invocation.options.find(({ name }) => OBSTACLE.test(name))?.name;
  if (obstacle) return `with ${obstacle}, bodies cannot be compiled apart`;
  if (survey.watchesMacros) return 'blanking could hide an unused macro';
  if (typeof outline === 'string') return outline;
  const hint = buildsHintOf(identity);
  const builds = await scope.recall(hint);
  if (!builds || scope.inputs.snapshot().isTouched(builds.anchor.headers))
    return 'the file has no earlier build with these headers';
  try {
    const now = { text: source.text, outline };
    const [base, edit] = chooseBase(builds, now, await textOf(clang, survey.words));
    const partials = new Map<string, Compiled>();
    const compiler: Compiler = {
      path: Buffer.from(invocation.input).toString('latin1'),
      hasExceptions: invocation.has('-fexceptions'),
      numbersLocally: survey.numbersLocally,
      async compile({ prelude, text }, side) {
        const bridged = { ...survey, bridge: survey.bridge + prelude };
        const partial =
          builds.partials.get(prelude + text) ??
          (await moduleOnPreamble(clang, { text, isPartial: true }, header, bridged));
        if (typeof partial === 'string')
          throw new Doubt(
            partial === HAS_ERRORS && side === 'before' ? 'the file does not compile with stubs' : partial,
          );
        partials.set(prelude + text, partial);
        return partial;
      },
    };
    const latest = await rebuild(base, now, edit, compiler);
    const { headers, sources, dependencies } = builds.anchor;
    if (scope.inputs.snapshot().isTouched(headers)) return 'a file changed during the compile';
    scope.inputs.include(headers);
    scope.keep(hint, { ...builds, base, latest, partials });
    return {
      module: latest.module,
      debug: latest.debug,
      diagnostics: Buffer.from(latest.diagnostics, 'latin1'),
      dependencies: dependencies === undefined ? undefined : Buffer.from(dependencies, 'latin1'),
      sources,
      reads: scope.inputs.reads(),
      choice: { frontEnd: 'short', frontEndReason: 'only functions changed' },
    };
  } catch (error) {
    return reasonOf(error, clang);
  }
}
