/** What a subcommand declares. Parsing, help and suggestions all come from this. */

export interface OptionSpec {
  readonly help: string;
  /** The placeholder for its value, such as `FILE`. Without one, the option is a switch. */
  readonly value?: string;
  readonly short?: string;
  readonly multiple?: boolean;
}

export interface Arguments {
  /** The arguments that are no options. */
  readonly operands: readonly string[];
  /** What follows `--`. */
  readonly rest: readonly string[];
  has(option: string): boolean;
  /** The option's last value. */
  value(option: string): string | undefined;
  values(option: string): string[];
}

export interface Command {
  /** What follows the command's name, such as `[FILE…] [options]`. */
  readonly usage: string;
  /** By long name. */
  readonly options: Readonly<Record<string, OptionSpec>>;
  readonly example: string;
  /** Returns the exit status. An error with `userFacing` set is shown as a message, and gives status 1. */
  run(args: Arguments): Promise<number>;
}

export const ExitStatus = { ok: 0, failed: 1, usage: 2, internal: 70 } as const;

/** The command line itself is wrong. */
export class UsageError extends Error {}
