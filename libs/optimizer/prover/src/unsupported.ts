/** Ends an attempt at a proof. Its message is the reason that users see. */
export class Unsupported extends Error {}

export function unsupported(what: string): never {
  throw new Unsupported(`${what} is not supported`);
}
