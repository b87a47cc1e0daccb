/** One project in two folders. Both get every save, and the second always goes through the full front end. */
import { cpSync } from 'node:fs';
import { scratchFolder } from '@defuse/testing';
import { Watcher, type Build, type Builder, type BuildSetting } from './builders';

export interface Compared extends Build {
  /** How the build differs from the full front end's, if it does. */
  readonly difference?: string;
}

export function firstDifference(found: string, expected: string): string {
  const [left, right] = [found.split('\n'), expected.split('\n')];
  const line = [...left, undefined].findIndex((text, index) => text !== right[index]);
  return `line ${line + 1} of the diagnostics is '${left[line]}', not '${right[line]}'`;
}

export class Twins {
  readonly subject: Builder;
  readonly reference: Builder;

  constructor(given: BuildSetting, kind: new (setting: BuildSetting) => Builder = Watcher) {
    const setting = { ...given, flags: [...given.flags, '-fdebug-compilation-dir=/project'] };
    const folder = scratchFolder();
    cpSync(setting.folder, folder, { recursive: true });
    this.subject = new kind(setting);
    this.reference = new Watcher({ ...setting, folder, variables: { ...setting.variables, DEFUSE_FRONT_END: 'full' } });
  }

  async first(): Promise<Compared> {
    const expected = await this.reference.next();
    return this.compare(await this.subject.next(), expected);
  }

  /** The twins share a cache, and build one after the other so that the second finds the first's functions there. */
  async save(name: string, contents: Uint8Array | string): Promise<Compared> {
    this.subject.save(name, contents);
    const built = await this.subject.next();
    this.reference.save(name, contents);
    return this.compare(built, await this.reference.next());
  }

  async stop(): Promise<void> {
    await Promise.all([this.subject.stop(), this.reference.stop()]);
  }

  private compare(built: Build, expected: Build): Compared {
    const summary = ({ result: { ok, mode, reason, functions, error } }: Build): string =>
      JSON.stringify({ ok, mode, reason, functions, error });
    let difference: string | undefined;
    if (summary(built) !== summary(expected)) difference = `the result is ${summary(built)}, not ${summary(expected)}`;
    else if (built.diagnostics !== expected.diagnostics)
      difference = firstDifference(built.diagnostics, expected.diagnostics);
    else if (built.result.ok && !this.subject.object().equals(this.reference.object())) {
      difference = `the objects in ${this.subject.setting.folder} and ${this.reference.setting.folder} differ`;
    }
    return { ...built, difference };
  }
}
