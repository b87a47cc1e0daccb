import type { Inputs } from '@defuse/inputs';
import type { Pipeline, PipelineRequest } from '@defuse/plugins';
import { UserError } from '@defuse/sys';
import { isOn, jobTimeoutMsOf } from './settings';

/** The passes and their libraries are loaded only where some were asked for. */
export async function loadPasses(request: PipelineRequest, inputs: Inputs): Promise<Pipeline> {
  if (request.passes.trim() === '' && request.plugins.length === 0) return { stages: [], files: [] };
  const { env } = inputs;
  const settled = {
    ...request,
    remarks: request.remarks || isOn(env, 'DEFUSE_REMARKS'),
    check: request.check || isOn(env, 'DEFUSE_CHECK'),
    timeLimitMs: jobTimeoutMsOf(env),
  };
  return (await import('@defuse/plugins')).loadPipeline(settled, inputs);
}

/** Remarks and checks are among a compile's diagnostics, so asking for them makes it another compile. */
export function identityOfPasses({ stages, remarks, check }: Pipeline): string[] {
  return stages.map(({ name, identity }) => `${name} ${identity}${remarks ? ' remarks' : ''}${check ? ' check' : ''}`);
}

export function passesSkipped(reason: string): UserError {
  return new UserError(`passes were asked for, but cannot run because ${reason}`);
}
