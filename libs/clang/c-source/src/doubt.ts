/** The short path cannot vouch for its result. The message is the reason that users see. */
export class Doubt extends Error {}
