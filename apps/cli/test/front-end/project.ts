/** A small project whose every save is also built through the full front end, and must come out the same. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { removeScratchFolders, scratchFolder } from '@defuse/testing';
import { Watcher, type Builder, type BuildSetting } from '../../../../tools/edits/builders';
import { Twins, type Compared } from '../../../../tools/edits/twins';

const open = new Set<Project>();

afterAll(async () => {
  await Promise.all([...open].map((project) => project.stop()));
  removeScratchFolders();
});

function agreed(build: Compared): Compared {
  expect(build.difference).toBeUndefined();
  return build;
}

export interface ProjectOptions {
  readonly compiler?: string;
  readonly kind?: new (setting: BuildSetting) => Builder;
}

export class Project {
  private constructor(readonly twins: Twins) {
    open.add(this);
  }

  /** The first file is the one that is compiled. */
  static async start(
    files: Record<string, string>,
    flags: readonly string[],
    { compiler = 'clang-19', kind = Watcher }: ProjectOptions = {},
  ): Promise<Project> {
    const folder = scratchFolder();
    for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
    const variables = { DEFUSE_CACHE_DIR: scratchFolder(), DEFUSE_SPLIT: 'always', DEFUSE_JOBS: '1' };
    const project = new Project(new Twins({ folder, source: Object.keys(files)[0], compiler, flags, variables }, kind));
    expect(agreed(await project.twins.first()).result).toMatchObject({ ok: true, mode: 'functions', frontEnd: 'full' });
    return project;
  }

  read(name: string): string {
    return readFileSync(join(this.twins.subject.setting.folder, name), 'utf8');
  }

  async save(name: string, text: string): Promise<Compared> {
    return agreed(await this.twins.save(name, text));
  }

  edit(name: string, before: string, after: string): Promise<Compared> {
    const text = this.read(name);
    expect(text).toContain(before);
    return this.save(
      name,
      text.replace(before, () => after),
    );
  }

  stop(): Promise<void> {
    open.delete(this);
    return this.twins.stop();
  }
}
