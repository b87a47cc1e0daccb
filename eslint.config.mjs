import js from '@eslint/js';
import nx from '@nx/eslint-plugin';
import tseslint from 'typescript-eslint';

/** Each layer, and the layers that it may import. docs/architecture.md gives the reasons. */
const layers = {
  ir: [],
  analysis: ['ir'],
  pass: ['ir', 'analysis'],
  pipeline: ['ir', 'analysis', 'pass'],
  core: ['core'],
  io: ['ir', 'analysis', 'pipeline', 'core', 'io'],
  driver: ['ir', 'pipeline', 'core', 'io', 'driver'],
  api: ['ir', 'analysis', 'pipeline', 'core', 'io', 'driver', 'api'],
  app: ['ir', 'pipeline', 'core', 'io', 'driver', 'api'],
  testing: [],
};
const depConstraints = Object.entries(layers).map(([layer, allowed]) => ({
  sourceTag: `layer:${layer}`,
  onlyDependOnLibsWithTags: allowed.map((name) => `layer:${name}`),
}));
const inputOutput = ['fs', 'fs/promises', 'child_process', 'net', 'http', 'https', 'os'].map((name) => `node:${name}`);
const pure =
  'ir,analysis,vector-*,scalar-folds,loop-vectorize,tail-predication,amx-lowering,interpreter,runner,units,elf,debug-info,c-source,wording,graph';

export default tseslint.config(
  { ignores: ['dist', 'build', '.nx', '.bench'] },
  js.configs.recommended,
  ...tseslint.configs.recommended,
  {
    rules: {
      eqeqeq: 'error',
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
    },
  },
  {
    files: ['{libs,apps}/**/src/**/*.ts'],
    plugins: { '@nx': nx },
    rules: {
      '@nx/enforce-module-boundaries': [
        'error',
        { depConstraints, checkDynamicDependenciesExceptions: ['@defuse/.*'] },
      ],
      '@typescript-eslint/explicit-module-boundary-types': 'error',
    },
  },
  { files: [`libs/**/{${pure}}/src/**/*.ts`], rules: { 'no-restricted-imports': ['error', ...inputOutput] } },
  {
    files: ['**/*.{js,cjs,mjs}'],
    languageOptions: {
      globals: {
        module: 'writable',
        require: 'readonly',
        process: 'readonly',
        console: 'readonly',
        __dirname: 'readonly',
      },
    },
    rules: { '@typescript-eslint/no-require-imports': 'off' },
  },
);
