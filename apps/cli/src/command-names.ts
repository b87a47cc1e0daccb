/** The first arguments that name no compiler. The client is built with this list, and `commands.ts` must have each. */
export const COMMAND_NAMES = [
  'build',
  'watch',
  'opt',
  'refines',
  'verify',
  'explain',
  'report',
  'doctor',
  'cache',
  'server',
  'masquerade',
  'trust',
  'worker',
] as const;
