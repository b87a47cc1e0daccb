/** The ways in which a run ends early. They are thrown often, so they are no Errors and capture no stack. */

export type StopKind =
  /** The program did something that LangRef leaves undefined. */
  | 'undefined-behaviour'
  /** The program called something that does not return. */
  | 'exited'
  /** What happens next depends on a value that the program was free to choose. */
  | 'undecided'
  | 'out-of-steps'
  | 'unsupported';

export class Stop {
  /** Prints the instruction that was running. */
  where: (() => string) | undefined;

  constructor(
    readonly kind: StopKind,
    readonly reason: string,
  ) {}

  toString(): string {
    return this.where ? `${this.reason}, in \`${this.where()}\`` : this.reason;
  }
}

export function undefinedBehaviour(reason: string): never {
  throw new Stop('undefined-behaviour', reason);
}

export function unsupported(what: string): never {
  throw new Stop('unsupported', `${what} is not supported`);
}

export function undecided(reason: string): never {
  throw new Stop('undecided', reason);
}
