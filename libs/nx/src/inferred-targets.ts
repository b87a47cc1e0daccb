import { posix } from 'node:path';
import type { TargetConfiguration } from '@nx/devkit';
import { digestOfOutputs, type ProjectScan } from './project-scan';

export const packageName = 'defuse-build';

export interface PluginOptions {
  readonly buildTargetName?: string;
  readonly watchTargetName?: string;
  readonly runTargetName?: string;
  /** The target, in any project that has one, that makes headers or sources. */
  readonly generateTargetName?: string;
}

/** Nx reads inputs and outputs as globs, in which `?` stands in for any character that has a meaning. */
function escaped(path: string): string {
  return path.replace(/[*?[\]{}()!]/g, '?');
}

function workspaceFile(path: string): string {
  return `{workspaceRoot}/${escaped(path)}`;
}

const sourceFiles = '**/*.{c,cc,cpp,cxx,h,hh,hpp,hxx,inc,inl,ipp,def}';

type Inputs = NonNullable<TargetConfiguration['inputs']>;

/** `nx affected` matches these against what git says has changed, so they must also match files that are gone. */
function filesThatAffect({ trackedFiles, missingNames, readsGenerated }: ProjectScan): Inputs {
  // Any file of a project may be what a header is generated from.
  const templates = readsGenerated ? ['{projectRoot}/**/*', '!{projectRoot}/**/*.{o,d}'] : [];
  return [
    ...trackedFiles.map(workspaceFile),
    ...missingNames.map((name) => `{workspaceRoot}/**/${escaped(name)}`),
    `{projectRoot}/${sourceFiles}`,
    ...templates,
    ...templates.map((fileset) => ({ fileset, dependencies: true as const })),
  ];
}

function shellQuoted(word: string): string {
  return /^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

export function inferTargets(
  scan: ProjectScan,
  isOnCycle: boolean,
  names: PluginOptions,
): Record<string, TargetConfiguration> {
  const { buildTargetName = 'build', watchTargetName = 'watch' } = names;
  const { runTargetName = 'run', generateTargetName = 'generate' } = names;
  const options = { config: posix.basename(scan.config) };
  const generated = [generateTargetName, `^${generateTargetName}`];
  // Projects that include each other's headers are fine in C, but tasks that wait for each other are not.
  const dependsOn = isOnCycle ? generated : [...generated, `^${buildTargetName}`];
  const operands = `${shellQuoted(scan.config)} ${digestOfOutputs(scan.outputs)}`;
  const metadata = (description: string) => ({ description, technologies: ['llvm'] });
  return {
    [buildTargetName]: {
      executor: `${packageName}:build`,
      // On a cycle nothing builds the libraries first, so the task does that itself.
      options: { ...options, skipUses: !isOnCycle },
      cache: scan.outputs.length > 0,
      dependsOn,
      inputs: [
        ...filesThatAffect(scan),
        // This decides a hit. It sees what Nx cannot: the compiler, system headers and files that git ignores.
        { runtime: `node -e "require('${packageName}/nx').printInputs()" -- ${operands}` },
        // This also makes Nx hash the task after those that generate its inputs have run, not before.
        { dependentTasksOutputFiles: sourceFiles, transitive: true },
        // Without this, every change to the lockfile would be a miss. The runtime input covers Defuse's version.
        { externalDependencies: [] },
      ],
      outputs: scan.outputs.map(workspaceFile),
      metadata: metadata(`Compiles the functions that changed${scan.link ? ', and links' : ''}`),
    },
    ...(scan.link?.type === 'executable' && {
      [runTargetName]: {
        command: shellQuoted(`./${posix.relative(posix.dirname(scan.config), scan.link.output)}`),
        options: { cwd: '{projectRoot}' },
        dependsOn: [buildTargetName],
        metadata: metadata('Runs the program'),
      },
    }),
    [watchTargetName]: {
      executor: `${packageName}:watch`,
      options,
      continuous: true,
      dependsOn,
      metadata: metadata('Compiles the functions that changed, after every save'),
    },
  };
}
