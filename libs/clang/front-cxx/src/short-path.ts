/** Compiles only the changed bodies of a source, on top of its preamble or of its headers themselves. */
import { Doubt } from '@defuse/c-source';
import type { Clang } from '@defuse/driver';
import type { Continuity, FrontEndResult, SourceFile } from '@defuse/front-end';
import type { Blanked } from './bodies/blank';
import { compareVersions, type Edit, type Version } from './bodies/edit';
import type { Outline } from './bodies/outline';
import { rebuild, type Compiled, type Compiler } from './bodies/rebuild';
import { buildsHintOf, resultOf, type Build, type Builds } from './builds';
import type { Rest } from './clang';
import type { HeaderSurvey } from './headers';
import { HAS_ERRORS } from './rest';
import { HIDDEN_WARNING } from './warnings';

/** What the partial compiles stand on. */
export interface Ground extends Pick<Compiler, 'leanness' | 'numbersLocally'> {
  /** Tells its compiles from those of another. */
  readonly name: string;
  readonly survey: HeaderSurvey;
  /** Each identifier of the leading includes, between spaces. */
  words(): Promise<string>;
  /** Of a text of the file. Throws `Doubt`. */
  outline(text: string): Promise<Outline>;
  /** The module, or the reason why there is none. */
  compile(blanked: Blanked, manner: Pick<Rest, 'mend' | 'tracedIn'>): Promise<Compiled | string>;
}

type Outlined = Build & Version;

/** With these, bodies are numbered through the file, or the partial compiles' diagnostics do not say where they lie. */
const OBSTACLE = /^-f(?:blocks|no-show-column|diagnostics-print-source-range-info)$/;

export function checkOptions({ invocation }: Clang): void {
  const obstacle = invocation.options.find(({ name }) => OBSTACLE.test(name))?.name;
  if (obstacle) throw new Doubt(`with ${obstacle}, bodies cannot be compiled apart`);
}

/** What `work` gives, or the reason why it gives nothing. Whatever stops the short path, a longer one can do the work. */
export async function orReason<Result>({ scope }: Clang, work: () => Promise<Result>): Promise<Result | string> {
  try {
    return await work();
  } catch (error) {
    scope.signal?.throwIfAborted();
    return error instanceof Doubt ? error.message : `the short front end failed: ${(error as Error).message}`;
  }
}

export function checkUntouched({ scope }: Clang, { headers }: Pick<Build, 'headers'>): void {
  if (scope.inputs.snapshot().isTouched(headers)) throw new Doubt('a file changed during the compile');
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
function chooseBase(base: Outlined, latest: Outlined, now: Version, headerWords: string): [Outlined, Edit] {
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

/** The headers of `builds` must be as they were. Throws `Doubt`. */
export async function compileChangedBodies(
  clang: Clang,
  source: SourceFile,
  { identity, major }: Continuity,
  builds: Builds,
  ground: Ground,
): Promise<FrontEndResult> {
  const { invocation, scope } = clang;
  checkOptions(clang);
  if (ground.survey.hidesWarnings || HIDDEN_WARNING.test(source.text)) throw new Doubt('blanking could hide a warning');
  if (ground.survey.watchesMacros) throw new Doubt('blanking could hide an unused macro');
  const now = { text: source.text, outline: await ground.outline(source.text) };
  const last = { ...builds.latest, outline: builds.latest.outline ?? (await ground.outline(builds.latest.text)) };
  const begun = builds.base === builds.latest ? last : (builds.base as Outlined);
  const [base, edit] = chooseBase(begun, last, now, await ground.words());
  const partials = new Map<string, Compiled>();
  const snapshot = await rebuild(base, now, edit, {
    path: Buffer.from(invocation.input).toString('latin1'),
    hasExceptions: invocation.has('-fexceptions'),
    numbersLocally: ground.numbersLocally,
    leanness: ground.leanness,
    async compile(blanked, side, mend) {
      const key = `${ground.name} ${!mend} ${blanked.prelude}${blanked.text}`;
      const partial = builds.partials.get(key) ?? (await ground.compile(blanked, { mend, tracedIn: major }));
      if (typeof partial === 'string')
        throw new Doubt(partial === HAS_ERRORS && side === 'before' ? 'the file does not compile with stubs' : partial);
      partials.set(key, partial);
      return partial;
    },
  });
  const latest = { ...last, ...snapshot };
  checkUntouched(clang, latest);
  scope.keep(buildsHintOf(identity), { base, latest, partials });
  return resultOf(clang, latest, 'only functions changed');
}
