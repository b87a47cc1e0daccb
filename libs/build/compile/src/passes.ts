import type { Inputs } from '@defuse/inputs';
import type { Pipeline, PipelineRequest } from '@defuse/plugins';
import { UserError } from '@defuse/sys';

/** The passes and their libraries are loaded only where some were asked for. */
export async function loadPasses(request: PipelineRequest, inputs: Inputs): Promise<Pipeline> {
  if (request.passes.trim() === '' && request.plugins.length === 0) return { stages: [], files: [] };
  return (await import('@defuse/plugins')).loadPipeline(request, inputs);
}

export function identityOfPasses({ stages }: Pipeline): string[] {
  return stages.map(({ name, identity }) => `${name} ${identity}`);
}

export function passesSkipped(reason: string): UserError {
  return new UserError(`passes were asked for, but cannot run because ${reason}`);
}
