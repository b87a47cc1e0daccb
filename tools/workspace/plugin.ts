/** Makes `workspace.json` Nx's project list, and gives each project its cached targets. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { CreateNodesV2, ProjectConfiguration, TargetConfiguration } from '@nx/devkit';

interface Workspace {
  projects: Record<string, { root: string; tags: string[] }>;
}

function targetsOf(root: string): Record<string, TargetConfiguration> {
  const source = ['source', '^source'];
  const targets: Record<string, TargetConfiguration> = {
    lint: {
      command: `eslint ${root}`,
      cache: true,
      inputs: ['default', '{workspaceRoot}/eslint.config.mjs', '{workspaceRoot}/workspace.json'],
    },
    typecheck: { command: `tsc -p ${root}`, cache: true, inputs: source },
    test: {
      command: `jest --passWithNoTests ${root}/`,
      cache: true,
      dependsOn: [{ projects: ['cli'], target: 'build' }],
      // Tests run the bundled command and the machine's compilers, so both are inputs.
      inputs: [
        'default',
        '{workspaceRoot}/{libs,apps}/**/{src,native}/**/*',
        '{workspaceRoot}/{tools,docs,examples,apps/cli/test}/**/*',
        '{workspaceRoot}/jest.config.js',
        { runtime: 'for v in 14 19 22; do clang-$v --version 2>&1; done; true' },
      ],
    },
  };
  if (root.startsWith('libs/')) {
    targets['build'] = {
      command: `esbuild ${root}/src/index.ts --bundle --platform=node --packages=external --log-level=error --outfile=build/${root}/index.js`,
      cache: true,
      inputs: source,
      outputs: [`{workspaceRoot}/build/${root}`],
    };
  }
  if (root === 'apps/cli') {
    targets['build'] = {
      command: 'tsx tools/package/bundle.ts',
      cache: true,
      inputs: [
        'shared',
        '{workspaceRoot}/{libs,apps}/**/{src,native,manifests}/**/*',
        '{workspaceRoot}/{tools/package/*,package.json}',
      ],
      outputs: ['{workspaceRoot}/dist'],
    };
  }
  return targets;
}

export const createNodesV2: CreateNodesV2 = [
  'workspace.json',
  (files, _options, context) =>
    files.map((file) => {
      const workspace = JSON.parse(readFileSync(join(context.workspaceRoot, file), 'utf8')) as Workspace;
      const projects: Record<string, ProjectConfiguration> = {};
      for (const [name, { root, tags }] of Object.entries(workspace.projects)) {
        const projectType = root.startsWith('apps/') ? 'application' : 'library';
        // Tests borrow harnesses from these two, which is no dependency of the source.
        const implicitDependencies = name === 'tools' ? [] : ['!tools', '!cli'];
        projects[root] = { name, root, tags, projectType, implicitDependencies, targets: targetsOf(root) };
      }
      return [file, { projects }] as const;
    }),
];

export const createNodes = createNodesV2;
