/** The two things that a partial compile can stand on: the preamble, and the headers as they lie on the disk. */
import { Doubt } from '@defuse/c-source';
import type { Clang } from '@defuse/driver';
import type { Continuity } from '@defuse/front-end';
import { together } from '@defuse/sys';
import { markedText, outlineOf, type Outline } from './bodies/outline';
import { headerFactsOf, LINE } from './bodies/places';
import { compileInPlace, expand, type Precompiled } from './clang';
import { surveyHeaders, wordsIn } from './headers';
import { compiledOf, HAS_ERRORS, moduleOnPreamble } from './rest';
import type { Ground } from './short-path';
import { tokensOf } from './statements';
import type { Survey } from './survey';
import { preambleOf } from './text';

const START = '__defuse_start';

/** Whether the compiler is known to number each function's unnamed types by themselves. */
export const numbersLocally = ({ major }: Continuity): boolean => major >= 19;

async function textOf({ scope }: Clang, key: string): Promise<string> {
  const [stored] = await scope.local.get([key]);
  if (!stored) throw new Doubt("the cache has lost the preamble's macros");
  return stored.toString('latin1');
}

/** What the preprocessor makes of the leading text, and of the marked rest. `macros` stand for the former, if given. */
async function expandFile(clang: Clang, text: string, macros?: string): Promise<[leading: string, rest: string]> {
  const preamble = preambleOf(text);
  const given = `${macros ?? preamble}\n__FILE__ ${START}\n${markedText(text, preamble.length)}`;
  const output = await expand(clang, new Map([[clang.invocation.input, given]]), macros !== undefined);
  const start = output.indexOf(START);
  if (start < 0) throw new Doubt('the compiler does not read the text that it is given');
  return [output.slice(0, start), output.slice(0, output.indexOf('\n')) + output.slice(start + START.length)];
}

/** Of what follows the preamble. Throws `Doubt`. */
export async function outlineOnPreamble(clang: Clang, text: string, survey: Survey): Promise<Outline> {
  // The macros stand for the headers, unless a later include may ask which of them have been read.
  const standsAlone = !/\b(?:include|import)(?:_next)?\b\s*[<"A-Z_]/.test(
    text.slice(preambleOf(text).length).replace(/^\s*\/\/.*/gm, ''),
  );
  const [, rest] = await expandFile(clang, text, standsAlone ? await textOf(clang, survey.macros) : undefined);
  return outlineOf(rest, survey);
}

/** It is given today's text with its outline. */
export function preambleGround(
  clang: Clang,
  header: Precompiled,
  survey: Survey,
  [today, outline]: readonly [string, Outline],
): Ground {
  const canBeLean = header.pendingList !== undefined && clang.invocation.has('-mconstructor-aliases');
  return {
    name: 'preamble',
    survey,
    numbersLocally: survey.numbersLocally,
    leanness: canBeLean ? survey : undefined,
    words: () => textOf(clang, survey.words),
    outline: async (text) => (text === today ? outline : outlineOnPreamble(clang, text, survey)),
    compile: ({ prelude, text }, { mend, tracedIn }) =>
      moduleOnPreamble(clang, { text, isPartial: true, mend, tracedIn }, header, {
        ...survey,
        bridge: survey.bridge + prelude,
      }),
  };
}

/** It can outline the `texts` of the file, which must have the same directives. Throws `Doubt`. */
export async function headerGround(clang: Clang, continuity: Continuity, texts: readonly string[]): Promise<Ground> {
  const { invocation } = clang;
  const expansions = await together(...texts.map((text) => expandFile(clang, text)));
  const [[leading]] = expansions;
  const survey = surveyHeaders(leading, invocation);
  const tokens = expansions.some(([, rest]) => rest.includes(LINE)) ? tokensOf(leading) : undefined;
  const forPlaces = tokens && headerFactsOf(tokens.slice(0, -1), tokens.at(-1) as string);
  return {
    name: 'headers',
    survey,
    numbersLocally: numbersLocally(continuity),
    words: async () => wordsIn(leading),
    outline: async (text) => outlineOf(expansions[texts.indexOf(text)][1], { ...survey, forPlaces }),
    async compile({ prelude, text }, { tracedIn }) {
      const { ir, diagnostics, made } = await compileInPlace(
        clang,
        new Map([[invocation.input, text]]),
        prelude,
        tracedIn,
      );
      return ir === undefined ? HAS_ERRORS : { ...compiledOf(ir, diagnostics), made };
    },
  };
}
