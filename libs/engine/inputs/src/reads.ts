/** What a query learned of the world, in a form that can be stored and checked without running it again. */

export interface Observation {
  /**
   * - `file`: the hash of its bytes, or nothing if it cannot be read.
   * - `stamp`: its signature, for a program, or a file whose size and times were asked for.
   * - `kind`: whether it is a file, a folder or something else, or nothing if there is none.
   * - `absent`: names that the folder lacks, joined by `/`.
   * - `names`: the hash of all that the folder holds.
   * - `link`: what the link holds. `real`: where the path leads.
   * - `variable`: the hash of its value, which may be a secret.
   */
  readonly kind: 'file' | 'stamp' | 'kind' | 'absent' | 'names' | 'link' | 'real' | 'variable';
  /** A variable's, or else an absolute path with `..` and links left as the reader met them. */
  readonly name: string;
  readonly value: string;
  /** While the file or folder has this signature, the value holds without a closer look. */
  readonly signature?: string;
  /** It was written so shortly before that another write could keep the signature. */
  readonly isFresh?: true;
}

/**
 * Why the same observations need not give the same result: an input `changed` while it was read, the `clock` was
 * read, a program could not be watched and is `untraced`, or it did something `unknown`, such as reading a pipe.
 */
export type Volatility = 'changed' | 'clock' | 'untraced' | 'unknown';

export interface Reads {
  readonly observations: readonly Observation[];
  readonly volatile: readonly Volatility[];
}

export const NO_READS: Reads = { observations: [], volatile: [] };

/** The hash of each file that was read, by its path. */
export function filesIn({ observations }: Reads): Map<string, string> {
  return new Map(observations.flatMap(({ kind, name, value }) => (kind === 'file' ? [[name, value] as const] : [])));
}

/** All that does not speak of what these files hold. */
export function withoutFiles(reads: Reads, paths: ReadonlySet<string>): Reads {
  const speaksOfOne = ({ kind, name }: Observation): boolean =>
    (kind === 'file' || kind === 'stamp') && paths.has(name);
  return { ...reads, observations: reads.observations.filter((observation) => !speaksOfOne(observation)) };
}

/** A thing that was seen twice keeps its first value, so that whoever checks the result finds it out of date. */
export function mergeReads(all: readonly Reads[]): Reads {
  const merged = new Map<string, Observation>();
  const volatile = new Set(all.flatMap((reads) => reads.volatile));
  for (const { observations } of all) {
    for (const observation of observations) {
      const { kind, name, value } = observation;
      const first = merged.get(`${kind} ${name}`);
      if (!first) merged.set(`${kind} ${name}`, observation);
      else if (kind === 'absent') merged.set(`${kind} ${name}`, joinAbsences(first, observation));
      else if (first.value !== value) volatile.add('changed');
    }
  }
  return { observations: [...merged.values()], volatile: [...volatile] };
}

function joinAbsences(first: Observation, second: Observation): Observation {
  const isAlike = first.signature === second.signature && !second.isFresh;
  if (isAlike && first.value === second.value) return first;
  const value = [...new Set([...first.value.split('/'), ...second.value.split('/')])].join('/');
  return { ...first, value, signature: isAlike ? first.signature : undefined };
}
