/** A chunk of its own, so that a command loads no more of the compile library than this. */
export { readSettingsFiles, variablesOf, withheldNotice } from '@defuse/compile';
