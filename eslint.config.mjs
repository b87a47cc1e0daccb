import js from '@eslint/js';
import nx from '@nx/eslint-plugin';
import tseslint from 'typescript-eslint';
import { noImportCircle } from './tools/workspace/no-import-circle.mjs';

/** Each layer, and the layers that it may import. docs/architecture.md gives the reasons. */
const layers = {
  ir: [],
  analysis: ['ir'],
  pass: ['ir', 'analysis'],
  runner: ['ir', 'analysis', 'pass', 'runner', 'base', 'engine'],
  base: ['base'],
  engine: ['base', 'engine'],
  storage: ['base', 'engine', 'storage', 'text', 'runner'],
  text: ['text'],
  clang: ['base', 'engine', 'text', 'clang'],
  backend: ['base', 'engine', 'storage', 'text', 'clang', 'backend'],
  build: ['ir', 'runner', 'base', 'engine', 'storage', 'text', 'clang', 'backend', 'build'],
  api: ['ir', 'analysis', 'runner', 'base', 'engine', 'build', 'api'],
  app: ['ir', 'runner', 'base', 'engine', 'storage', 'text', 'clang', 'backend', 'build', 'api'],
  testing: [],
};
const depConstraints = Object.entries(layers).map(([layer, allowed]) => ({
  sourceTag: `layer:${layer}`,
  onlyDependOnLibsWithTags: allowed.map((name) => `layer:${name}`),
}));
const inputOutput = ['fs', 'fs/promises', 'child_process', 'net', 'http', 'https', 'os'].map((name) => `node:${name}`);
const pure =
  'ir,analysis,vector-*,scalar-folds,loop-vectorize,tail-predication,amx-lowering,interpreter,runner,units,elf,debug-info,c-source,wording,graph,stages';
const ofTheProcess = ['env', 'cwd', 'chdir', 'umask', 'argv', 'stdin', 'stdout', 'stderr', 'exit'].map((property) => ({
  object: 'process',
  property,
  message: 'A library is given what it needs in a request.',
}));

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
    plugins: { '@nx': nx, local: { rules: { 'no-import-circle': noImportCircle } } },
    rules: {
      'local/no-import-circle': 'error',
      '@nx/enforce-module-boundaries': [
        'error',
        { depConstraints, checkDynamicDependenciesExceptions: ['@defuse/.*'] },
      ],
      '@typescript-eslint/explicit-module-boundary-types': 'error',
    },
  },
  {
    files: ['libs/{base,engine,clang,backend,build,optimizer}/**/src/**/*.ts'],
    rules: {
      'no-restricted-properties': ['error', ...ofTheProcess],
      'no-restricted-syntax': [
        'error',
        { selector: 'ImportSpecifier[imported.name=/^(tmpdir|env|cwd)$/]', message: ofTheProcess[0].message },
      ],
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
