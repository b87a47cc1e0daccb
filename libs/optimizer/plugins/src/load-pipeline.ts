import type { Inputs } from '@defuse/inputs';
import { UserError, type ParameterTable, type Pass } from '@defuse/ir';
import {
  builtInPasses,
  digestOf,
  type ExternalPass,
  functionStage,
  isExternalPass,
  parsePassList,
  type PassStage,
} from '@defuse/runner';
import { externalStage } from './external-stage';
import { loadPluginFile, type PluginFile } from './plugin-file';

/** What a build tells of its passes. */
export interface Reporting {
  /** Says what the passes did and did not do, with the file, line and column. */
  readonly remarks?: boolean;
  /** Runs each changed function before and after each pass. A counter-example fails the file. */
  readonly check?: boolean;
}

export interface PipelineRequest extends Reporting {
  /** Such as `scalar-folds,loop-vectorize<width=4>`. */
  readonly passes: string;
  readonly plugins: readonly string[];
  readonly cwd: string;
  /** For loading a plugin, and for each run of one of its passes. */
  readonly timeLimitMs?: number;
}

export interface Pipeline extends Reporting {
  readonly stages: readonly PassStage[];
  /** The plugins' sources, their imports and the files of their commands. */
  readonly files: readonly string[];
}

export interface AvailablePass {
  readonly name: string;
  readonly description?: string;
  readonly parameters?: ParameterTable;
  readonly definition: Pass | ExternalPass;
  readonly plugin?: PluginFile;
}

/** The built-in passes, and then those of the plugins. */
export async function availablePasses(
  { plugins, cwd, timeLimitMs }: Omit<PipelineRequest, 'passes'>,
  inputs: Inputs,
): Promise<AvailablePass[]> {
  const available: AvailablePass[] = builtInPasses.map((pass) => ({ ...pass, definition: pass }));
  for (const name of plugins) {
    const plugin = await loadPluginFile(name, cwd, inputs, timeLimitMs);
    if (available.some((pass) => pass.plugin?.digest === plugin.digest)) continue;
    for (const pass of plugin.passes) {
      const taken = available.find((other) => other.name === pass.name);
      if (taken) {
        const owner = taken.plugin ? `a pass of ${taken.plugin.shownName}` : 'a built-in pass';
        throw new UserError(`the plugin ${plugin.shownName} defines '${pass.name}', which is the name of ${owner}`);
      }
      available.push({ ...pass, definition: pass, plugin });
    }
  }
  return available;
}

/** Only the listed passes run: loading a plugin makes its passes available. */
export async function loadPipeline(request: PipelineRequest, inputs: Inputs): Promise<Pipeline> {
  const available = await availablePasses(request, inputs);
  const files = new Set(available.flatMap(({ plugin }) => plugin?.files ?? []));
  const stages = parsePassList(request.passes, available).map(({ pass: { definition, plugin }, parameters }) => {
    if (isExternalPass(definition)) {
      const external = externalStage(definition, plugin as PluginFile, inputs);
      for (const file of external.files) files.add(file);
      return external.stage;
    }
    return functionStage({
      pass: definition,
      parameters,
      identity: digestOf(definition.name, JSON.stringify(parameters), plugin?.digest ?? ''),
      plugin: plugin && { file: plugin.shownName, describeError: plugin.describeError },
    });
  });
  return { stages, files: [...files], remarks: request.remarks, check: request.check };
}
