import { readFileSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { loadPasses, readSettings, type Request, type Services } from '@defuse/compile';
import type { Work } from '@defuse/history';
import { Disk, Inputs } from '@defuse/inputs';
import { availablePasses, type OptimisedModule, optimiseModule } from '@defuse/plugins';
import { type ProofReport, REFUTED, reportOn, transformIr } from '@defuse/project';
import { CODE_IDENTITY, describeSystemError, isUserFacing, UserError, writeOutput } from '@defuse/sys';
import { columns } from '../arguments';
import { BUILD_OPTIONS } from '../build-options';
import { type Arguments, type Command, ExitStatus, UsageError } from '../command';
import { ownRequest, withServices } from '../own-process';
import { proofRequestOf, PROVE_OPTIONS } from '../proof-options';

async function listPasses(plugins: readonly string[]): Promise<number> {
  const passes = await availablePasses(
    { plugins, cwd: process.cwd(), timeLimitMs: readSettings(process.env).jobTimeoutMs },
    new Inputs(new Disk(), process.env),
  );
  const rows = passes.flatMap(({ name, description = '', parameters = {} }): [string, string][] => [
    [name, description],
    ...Object.entries(parameters).map(([key, parameter]): [string, string] => [
      `  ${key}${{ flag: '', integer: '=N', string: '=TEXT' }[parameter.type]}`,
      parameter.description,
    ]),
  ]);
  process.stdout.write(columns(rows));
  return ExitStatus.ok;
}

async function readInput(input: string): Promise<Buffer> {
  if (input === '-') return buffer(process.stdin);
  try {
    return readFileSync(input);
  } catch (error) {
    throw new UserError(`cannot read ${input}: ${describeSystemError(error)}`);
  }
}

async function optimise(
  args: Arguments,
  input: string,
  request: Request,
  services: Services,
): Promise<OptimisedModule & { work?: Work }> {
  const { cwd } = request;
  const prove = proofRequestOf(args);
  const scope = services.scopeFor(request);
  const pipeline = await loadPasses(
    {
      passes: args.values('passes').join(','),
      plugins: args.values('plugin'),
      cwd,
      remarks: args.has('remarks'),
      check: args.has('check'),
    },
    scope.inputs,
  );
  if (args.has('plugin') && pipeline.stages.every(({ plugin }) => plugin === undefined)) {
    services.warn("none of the plugin's passes runs unless --passes lists it; --list shows their names");
  }
  const source = await readInput(input);
  const printAfter = (pass: string, text: string): void => void process.stderr.write(`; IR after ${pass}\n${text}\n`);
  const options = { printAfter: args.has('print-after-all') ? printAfter : undefined };
  const name = input === '-' ? '<stdin>' : input;
  // With no pass there is no result to keep.
  const result: OptimisedModule & { proofs?: ProofReport } = await (pipeline.stages.length === 0 && !prove
    ? optimiseModule(source, name, pipeline, { ...options, version: CODE_IDENTITY })
    : transformIr(source, { cwd, input: name, output: name }, pipeline, scope, services, { ...options, prove }));
  const { text, isRefuted } = await reportOn(result, { ...pipeline, check: pipeline.check || args.has('check') }, cwd);
  process.stderr.write(text);
  if (isRefuted) throw new UserError(REFUTED);
  return result;
}

export const optCommand: Command = {
  usage: '--passes LIST [options] [FILE|-]',
  options: {
    passes: {
      value: 'LIST',
      multiple: true,
      help: 'Passes to run, such as scalar-folds,loop-vectorize<width=4> (default: none)',
    },
    plugin: { value: 'FILE', multiple: true, help: 'Load passes from a TypeScript or JavaScript file' },
    output: { short: 'o', value: 'FILE', help: 'Write the IR here (default: standard output)' },
    remarks: BUILD_OPTIONS['remarks'],
    check: BUILD_OPTIONS['check'],
    ...PROVE_OPTIONS,
    'print-after-all': { help: 'Print the IR after each pass, on standard error' },
    json: { help: 'Print a JSON result line (needs -o)' },
    list: { help: 'List the passes and their parameters' },
  },
  example: "defuse opt --passes 'loop-vectorize<width=4>,vector-folds' --remarks --check a.ll -o b.ll",
  async run(args) {
    if (args.has('list')) return listPasses(args.values('plugin'));
    const operands = [...args.operands, ...args.rest];
    if (operands.length > 1) throw new UsageError(`opt takes one input, not ${operands.length}`);
    if (operands.length === 0 && process.stdin.isTTY) throw new UsageError("name a file, or '-' for standard input");
    const [input = '-'] = operands;
    const output = args.value('output') ?? '-';
    if (args.has('json') && output === '-')
      throw new UsageError('--json needs -o FILE, since the IR would go to standard output too');

    const began = performance.now();
    const request = ownRequest();
    return withServices(request, {}, async (services) => {
      services.recorder.beginBuild();
      const record = (
        fields: { ok: boolean; functions: number | null; rebuilt: string[] | null; error?: string },
        work?: Work,
      ): void => {
        const result = {
          input,
          output,
          mode: 'functions' as const,
          ...fields,
          ms: Math.round(performance.now() - began),
        };
        services.recorder.record(result, { cwd: request.cwd, work });
        if (args.has('json')) process.stdout.write(`${JSON.stringify(result)}\n`);
      };
      try {
        const { text, functions, rebuilt, work } = await optimise(args, input, request, services);
        if (output === '-') await new Promise((written) => process.stdout.write(text, written));
        else writeOutput(output, text);
        record({ ok: true, functions, rebuilt }, work);
        return ExitStatus.ok;
      } catch (error) {
        if (isUserFacing(error)) record({ ok: false, functions: null, rebuilt: null, error: error.message });
        throw error;
      }
    });
  },
};
