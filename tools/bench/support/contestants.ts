/** ccache and Defuse, each with its default settings and an empty cache of its own. */
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { BuildResult } from '@defuse/compile';
import { cleanEnvironment, defuseCommand, run, runOk, scratchFolder } from '@defuse/testing';

export class Contestant {
  readonly cache = scratchFolder();
  readonly launcher: string;
  readonly env: NodeJS.ProcessEnv;

  constructor(
    readonly name: 'ccache' | 'Defuse',
    variables: NodeJS.ProcessEnv = {},
  ) {
    this.launcher = name === 'ccache' ? 'ccache' : defuseCommand;
    const caches = { CCACHE_DIR: this.cache, CCACHE_CONFIGPATH: '/dev/null', DEFUSE_CACHE_DIR: this.cache };
    this.env = { ...cleanEnvironment(), DEFUSE_SERVER: 'on', ...caches, ...variables };
  }

  /** What the cache takes on disk. */
  cacheBytes(): number {
    return parseInt(runOk('du', ['-sB1', this.cache]));
  }

  /** The result lines since the last call, where `DEFUSE_REPORT` is set. */
  takeResults(): BuildResult[] {
    const report = this.env['DEFUSE_REPORT'] ?? '';
    if (!existsSync(report)) return [];
    const lines = readFileSync(report, 'utf8').split('\n').filter(Boolean);
    writeFileSync(report, '');
    return lines.map((line) => JSON.parse(line) as BuildResult);
  }

  stop(): void {
    if (this.name === 'Defuse') run(defuseCommand, ['server', 'stop'], { env: this.env });
  }
}

export function reportingDefuse(variables: NodeJS.ProcessEnv = {}): Contestant {
  return new Contestant('Defuse', { DEFUSE_REPORT: join(scratchFolder(), 'results'), ...variables });
}
