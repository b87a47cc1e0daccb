/**
 * An edit of a template reaches each of its instances, also those that only dead code asks for. So a build lists the
 * instances of the file's own templates, and the partial compiles must have made all of the edited one's.
 */
import { Doubt } from '@defuse/c-source';
import type { Instantiation } from '../trace';
import type { Body, Outline } from './outline';

export interface Instances {
  /** As clang's trace has them. It may hold some that are gone. */
  readonly names: readonly string[];
  /** The declarations of the bodies that were edited since, which may ask for more. */
  readonly unlisted: readonly string[];
}

const OPERATOR = /\boperator(?:\(\)|\[\]|[^\w\s]+?(?=<[\w(]|$))/;

/** The identifiers and the operator of a name, without those of its template arguments. */
function partsOf(name: string): string[] {
  let [bare, depth] = ['', 0];
  for (const character of name.replace(OPERATOR, 'operator')) {
    if (character === '<') depth++;
    else if (character === '>') depth = Math.max(0, depth - 1);
    else if (depth === 0) bare += character;
  }
  return bare.split(/[^\w$]+/);
}

/** It may hold for too many. */
function mayBeOf({ template, name }: Body, parts: readonly string[]): boolean {
  return [template ?? '', name].every((word) => parts.includes(/^\w/.test(word) ? word : 'operator'));
}

function ofBodies(bodies: readonly Body[], names: readonly string[]): string[] {
  return names.filter((name) => {
    const parts = bodies.some(({ template }) => name.includes(template as string)) && partsOf(name);
    return parts && bodies.some((body) => mayBeOf(body, parts));
  });
}

/** The members of `wanted` that `found` lacks, or has less often. */
function lacking(wanted: readonly string[], found: readonly string[]): string[] {
  const counts = new Map<string, number>();
  for (const name of found) counts.set(name, (counts.get(name) ?? 0) + 1);
  return wanted.filter((name) => (counts.set(name, (counts.get(name) ?? 0) - 1).get(name) as number) < 0);
}

const functionsIn = (made: readonly Instantiation[]): string[] =>
  made.flatMap(({ name, isFunction }) => (isFunction ? name : []));

export const templatesIn = ({ bodies }: Outline): Body[] => bodies.filter(({ template }) => template !== undefined);

/** After a compile that had all unlisted bodies, and that made these. */
export function instancesAfter(
  outline: Outline,
  made: readonly Instantiation[],
  known: readonly string[] = [],
): Instances {
  const names = [...known, ...lacking(ofBodies(templatesIn(outline), functionsIn(made)), known)];
  return structuredClone({ names, unlisted: [] });
}

/** Throws `Doubt` unless a partial compile of the old text has made each instance of the `edited` templates. */
export function checkMade({ names }: Instances, edited: readonly Body[], made: readonly Instantiation[]): void {
  const [missing] = lacking(ofBodies(edited, names), functionsIn(made));
  if (missing !== undefined) throw new Doubt(`it is unclear which body asks for ${missing}`);
}
