/** What a configuration may hold, and the words for what is wrong with one. */
import { suggestion } from '@defuse/wording';
import * as v from 'valibot';
import type { JsonPath } from '@defuse/sys';

/** A value's message says what it must be. */
const text = v.pipe(v.string('a string'), v.nonEmpty('a string'));
const listOf = (what: string): v.GenericSchema => v.custom((value) => v.is(v.array(v.string()), value), what);
const texts = listOf('a list of strings');

function objectOf(entries: v.ObjectEntries, what: string): v.GenericSchema {
  const isObject = (value: unknown): boolean => typeof value === 'object' && value !== null && !Array.isArray(value);
  const describe = ({ expected, input }: v.StrictObjectIssue): string =>
    expected === 'never'
      ? `unknown key '${input}'${suggestion(String(input), Object.keys(entries))}`
      : `${expected.replaceAll('"', "'")} is missing`;
  return v.pipe(v.custom<object>(isObject, `expected ${what}`), v.strictObject(entries, describe));
}

const entry = objectOf({ input: text, output: v.optional(text), flags: v.optional(texts) }, 'a path or an object');
const file = v.lazy((value) =>
  typeof value === 'string' ? v.pipe(v.string(), v.nonEmpty('the path is empty')) : entry,
);

const link = objectOf(
  {
    type: v.picklist(['executable', 'static', 'shared'], "'executable', 'static' or 'shared'"),
    output: v.optional(text),
    flags: v.optional(texts),
  },
  "an object such as { type: 'executable' }",
);

const CONFIG = objectOf(
  {
    $schema: v.optional(text),
    cc: v.optional(text),
    flags: v.optional(texts),
    passes: v.optional(
      v.lazy((value) => (typeof value === 'string' ? v.string() : listOf('a string or a list of strings'))),
    ),
    plugins: v.optional(texts),
    outDir: v.optional(text),
    project: v.optional(text),
    files: v.optional(v.array(file, 'a list')),
    link: v.optional(link),
    uses: v.optional(texts),
    publicIncludes: v.optional(texts),
  },
  'an object',
);

export function faultInConfig(value: unknown): { at: JsonPath; cause: string } | undefined {
  const issues = v.safeParse(CONFIG, value).issues;
  // A key that is missing is most often there, misspelt.
  const issue = issues?.find(({ expected }) => expected === 'never') ?? issues?.[0];
  if (!issue) return undefined;
  const at = (issue.path ?? []).map(({ key }) => key as string | number);
  const isOfKey =
    issue.type === 'strict_object' || (typeof at.at(-1) === 'string' && !issue.message.startsWith('expected'));
  const owner = isOfKey ? at.slice(0, -1) : at;
  const prefix = owner
    .map((key) => (typeof key === 'number' ? `[${key}]` : `.${key}`))
    .join('')
    .slice(1);
  const cause = isOfKey && issue.type !== 'strict_object' ? `'${at.at(-1)}' must be ${issue.message}` : issue.message;
  return {
    at: issue.type === 'strict_object' && issue.expected !== 'never' ? owner : at,
    cause: `${prefix && `${prefix}: `}${cause}`,
  };
}
