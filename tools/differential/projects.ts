/**
 * Builds real projects with plain clang, and through the launcher with each of their build tools. They must pass their
 * tests, with every file split, and with clang's strong external symbols and dependency files.
 * Usage: npx tsx tools/differential/projects.ts [--clang 19] [--flags=-O2] [--tool Ninja|Make] [PROJECT...]
 */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { defuseCommand, removeScratchFolders, scratchFolder } from '@defuse/testing';
import { fallbacksIn, readReport, splittingEnvironment, strongSymbols } from './drop-in';
import { PROJECTS, type Project } from './projects/catalogue';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    clang: { type: 'string', default: '19' },
    flags: { type: 'string', default: '-O2' },
    tool: { type: 'string' },
  },
});
const settings = { release: Number(values.clang), flags: values.flags };

/** What the objects and dependency files of a build say, by their paths within it. */
function productsIn(folder: string): Map<string, string> {
  const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' });
  const products = new Map<string, string>();
  for (const path of paths.filter((path) => path.endsWith('.o'))) {
    products.set(path, strongSymbols(join(folder, path)));
    const dependencies = [`${path}.d`, path.replace(/o$/, 'd')].find((name) => existsSync(join(folder, name)));
    if (dependencies)
      products.set(dependencies, readFileSync(join(folder, dependencies), 'utf8').replaceAll(folder, ''));
  }
  return products;
}

/** Returns the number of faults. */
function compare(name: string, project: Project): number {
  const [reference, cache] = [scratchFolder(), scratchFolder()];
  project.build({ ...settings, folder: reference, tool: project.tools[0], launcher: [], env: process.env });
  const [expected, verdict] = [productsIn(reference), project.check(reference)];
  if (expected.size === 0 || verdict === '') throw new Error(`${name} has nothing to compare`);
  let count = 0;
  for (const tool of project.tools.filter((tool) => (values.tool ?? tool) === tool)) {
    const folder = scratchFolder();
    const report = join(folder, 'report.jsonl');
    const env = splittingEnvironment(cache, report);
    project.build({ ...settings, folder, tool, launcher: [process.execPath, defuseCommand], env });
    const [products, results] = [productsIn(folder), readReport(report)];
    const differing = [...expected.keys()].filter((path) => products.get(path) !== expected.get(path));
    const faults = [...fallbacksIn(results), ...differing.map((path) => `${path} differs from clang's`)];
    const split = results.filter(({ mode }) => mode === 'functions');
    const objects = [...expected.keys()].filter((path) => path.endsWith('.o')).length;
    if (split.length < objects) faults.push(`${split.length} of ${objects} objects were split`);
    const ours = project.check(folder);
    if (ours !== verdict) faults.push(`its tests give\n${ours}\nand with clang\n${verdict}`);
    const functions = split.reduce((sum, result) => sum + (result.functions ?? 0), 0);
    const summary = verdict.includes('\n') ? "the workload prints clang's results" : verdict;
    console.log(
      `${name} with ${tool}: ${split.length} files, ${functions} functions, ${faults.join('\n  ') || summary}`,
    );
    count += faults.length;
  }
  return count;
}

const names = positionals.length > 0 ? positionals : Object.keys(PROJECTS);
const unknown = names.find((name) => !(name in PROJECTS));
if (unknown) throw new Error(`${unknown} is not one of ${Object.keys(PROJECTS).join(', ')}`);
const faults = names.reduce((sum, name) => sum + compare(name, PROJECTS[name]), 0);
console.log(`${faults} faults`);
if (faults === 0) removeScratchFolders();
process.exitCode = faults > 0 ? 1 : 0;
