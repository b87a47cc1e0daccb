/** One contestant's copy of a project. */
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '@defuse/testing';
import { debianSource } from '../../differential/projects/sources';
import { Contestant } from '../support/contestants';
import { timedOnMachine, type Timed } from '../support/timing';
import type { Configuration, Project, Tree } from './projects';
import { patchesOf } from './steps';

export class Checkout {
  readonly tree: Tree;
  private readonly root = scratchFolder();

  constructor(
    private readonly project: Project,
    readonly contestant: Contestant,
    configuration: Configuration,
    compilers: Tree['compilers'] = ['clang-19', 'clang++-19'],
  ) {
    const [source, build] = ['source', 'build'].map((name) => join(this.root, name));
    // Redis would put the time of each build into an object.
    const env = { ...contestant.env, SOURCE_DATE_EPOCH: '1' };
    this.tree = { source, build, configuration, compilers, launcher: contestant.launcher, env };
    cpSync(debianSource(project.package), source, { recursive: true });
    mkdirSync(build);
    for (const step of patchesOf(project).packaging) step.apply(source);
    project.configure(this.tree);
  }

  build(env = this.tree.env): Timed {
    const [program, ...args] = this.project.command(this.tree);
    return timedOnMachine(program, args, { cwd: this.tree.build, env });
  }

  objects(writtenAfterMs = 0): string[] {
    const paths = readdirSync(this.root, { recursive: true, encoding: 'utf8' }).map((name) => join(this.root, name));
    return paths.filter((path) => path.endsWith('.o') && statSync(path).mtimeMs > writtenAfterMs);
  }

  /** Builds those objects again with an empty cache, and throws if one differs. */
  compareWithCleanBuild(objects: readonly string[]): void {
    const incremental = objects.map((path) => readFileSync(path));
    for (const path of objects) rmSync(path);
    const clean = new Contestant('Defuse');
    this.build({ ...this.tree.env, ...clean.env, DEFUSE_REPORT: '' });
    clean.stop();
    const differing = objects.filter((path, at) => !readFileSync(path).equals(incremental[at]));
    if (differing.length > 0) throw new Error(`a clean build gives other bytes: ${differing.join(' ')}`);
  }
}
