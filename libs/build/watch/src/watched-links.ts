import type { Request, Services } from '@defuse/compile';
import { mergeReads, type Snapshot } from '@defuse/inputs';
import { finishProject, outputOf, type LinkResult, type Project } from '@defuse/project';
import { withoutVariables, type Places } from './places';
import type { WatchedFile } from './watched-file';
import { WatchedValue } from './watched-value';

/** The links of one state of the project, and what they read. */
export class WatchedLinks {
  private readonly results = new WatchedValue<readonly LinkResult[]>();

  constructor(readonly project: Project) {}

  get places(): Places {
    return this.results.places;
  }

  /** Whether every link was made, and is good. */
  get ok(): boolean {
    return this.results.value?.filter(({ ok }) => ok).length === this.project.links.length;
  }

  /** The path of what the configuration makes, if that can be run. */
  get program(): string | undefined {
    const { ownLink } = this.project;
    return ownLink?.type === 'executable' ? outputOf(ownLink) : undefined;
  }

  isStale(now: Snapshot): boolean {
    return this.results.isStale(now);
  }

  /** `rebuilt` are the files of the round that has just ended. */
  async update(
    files: readonly WatchedFile[],
    rebuilt: readonly WatchedFile[],
    request: Request,
    services: Services,
    onLink: (result: LinkResult) => void,
  ): Promise<void> {
    const built = rebuilt.filter(({ ok }) => ok).map(({ target }) => target);
    const failed = files.filter(({ ok }) => !ok).map(({ target }) => target);
    await this.results.load(services.scopeFor(request).inputs, async (inputs) => {
      const outcomes = await finishProject(this.project, { built, failed }, request, services, onLink);
      inputs.include(withoutVariables(mergeReads(outcomes.map(({ reads }) => reads))));
      return outcomes.map(({ result }) => result);
    });
  }
}
