/** Undefined for arguments that it cannot hold: an empty one, or a line break, which older releases misread. */
export function responseFileOf(args: readonly string[]): Buffer | undefined {
  if (args.some((arg) => /^$|[\r\n]/.test(arg))) return undefined;
  return Buffer.from(args.map((arg) => `"${arg.replace(/["\\]/g, '\\$&')}"\n`).join(''));
}
