const { paths } = require('./tsconfig.base.json').compilerOptions;

module.exports = {
  testEnvironment: 'node',
  roots: ['<rootDir>/libs', '<rootDir>/apps', '<rootDir>/tools'],
  testMatch: ['**/test/**/*.test.ts'],
  testTimeout: 180_000,
  // Jest would leave a core idle, and most tests only wait for one child process.
  maxWorkers: '100%',
  transform: {
    '\\.[tj]s$': ['@swc/jest', { jsc: { parser: { syntax: 'typescript' }, target: 'es2022' } }],
  },
  // chokidar and readdirp ship as ES modules only.
  transformIgnorePatterns: ['/node_modules/(?!chokidar|readdirp)', '<rootDir>/dist/'],
  moduleNameMapper: Object.fromEntries(
    Object.entries(paths).map(([name, [path]]) => [`^${name}$`, `<rootDir>/${path}`]),
  ),
};
