import { requirePassName } from '@defuse/ir';

export interface ExternalPass {
  readonly name: string;
  readonly description?: string;
  /** A program and its arguments, run in the plugin's folder. It reads textual IR on standard input and prints textual IR. */
  readonly command: readonly string[];
  /** Files that it reads. The program, and any file that an argument names, are in the key without being listed. */
  readonly inputs?: readonly string[];
  /** The default is 600. */
  readonly timeoutSeconds?: number;
}

const externalMark = Symbol.for('defuse.external-pass');

function isStringList(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((item) => typeof item === 'string');
}

/** Makes another program a stage. */
export function defineExternalPass(pass: ExternalPass): ExternalPass {
  requirePassName(pass?.name);
  if (!isStringList(pass.command) || pass.command.length === 0) {
    throw new TypeError(
      `the command of '${pass.name}' must be a list of strings, such as ['opt', '-S', '-passes=dce']`,
    );
  }
  if (!isStringList(pass.inputs ?? [])) throw new TypeError(`the inputs of '${pass.name}' must be a list of paths`);
  return Object.assign(pass, { [externalMark]: true });
}

export function isExternalPass(value: unknown): value is ExternalPass {
  return typeof value === 'object' && value !== null && externalMark in value;
}
