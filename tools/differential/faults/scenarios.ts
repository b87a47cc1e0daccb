/** Each scenario provokes one kind of fault, throws a `Violation` if Defuse mishandles it, and names what happened. */
import { once } from 'node:events';
import { readdirSync, readFileSync, rmSync, statSync, truncateSync, watch, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Ran, type Random, run, scratchFolder } from '@defuse/testing';
import { defuse, killGroup, start } from '../../harness/command';
import { demand, type Oracle, Site, VERSIONS } from './subject';

/** What a test fixes, so that one outcome alone is right. The rest is left to chance. */
export interface Given {
  readonly damagedShare?: number;
  /** One of `DAMAGES`. */
  readonly damage?: string;
  /** The folders on a disk that has no block left. */
  readonly fullFolders?: readonly string[];
  readonly isWarm?: boolean;
}

type Scenario = (oracle: Oracle, random: Random, given?: Given) => Promise<string>;

const anyVersion = (random: Random): number => random.between(0, VERSIONS - 1);

/** A site that may have been built before, in this version or another. */
async function usedSite(oracle: Oracle, random: Random, isWarm: boolean): Promise<Site> {
  const site = new Site(random.chance(0.5));
  if (isWarm) await oracle.build(site.edit(anyVersion(random)));
  return site.edit(anyVersion(random));
}

function demandWholeOutput(oracle: Oracle, site: Site, before: Buffer | undefined): void {
  const object = site.object();
  const isWhole = !object || object.equals(oracle.objectOf(site.version)) || before?.equals(object) === true;
  demand(isWhole, 'the output is neither the old object nor the new one');
}

const DAMAGES: Readonly<Record<string, (path: string, random: Random) => void>> = {
  truncated: (path, random) => truncateSync(path, Math.floor(random.next() * statSync(path).size)),
  // A pack's first blocks outlast the loss of its end.
  emptied: (path, random) => truncateSync(path, random.between(0, 40)),
  flipped(path, random) {
    const bytes = readFileSync(path);
    bytes[random.between(0, bytes.length - 1)] ^= 1 << random.between(0, 7);
    writeFileSync(path, bytes);
  },
  // One flipped bit spares all other blocks of a pack.
  riddled(path, random) {
    const bytes = readFileSync(path);
    for (let at = 0; at < bytes.length; at += random.between(1, 200)) bytes[at] ^= 1 << random.between(0, 7);
    writeFileSync(path, bytes);
  },
  deleted: (path) => rmSync(path),
};

const damagedEntries: Scenario = async (oracle, random, given) => {
  const site = await usedSite(oracle, random, true);
  const share = given?.damagedShare ?? random.pick([0.1, 0.5, 1]);
  for (const name of readdirSync(site.cache, { recursive: true, encoding: 'utf8' })) {
    const path = join(site.cache, name);
    if (statSync(path).isFile() && random.chance(share))
      DAMAGES[given?.damage ?? random.pick(Object.keys(DAMAGES))](path, random);
  }
  const { rebuilt } = await oracle.build(site);
  await oracle.demandHealing(site);
  return rebuilt?.length === 0 ? 'nothing rebuilt' : 'rebuilt';
};

/** Mounts are made in a namespace that ends with the command. Unlike permissions, they also bind the superuser. */
export const inOwnMounts = (script: string): string[] => [
  'unshare',
  '--map-root-user',
  '--mount',
  'sh',
  '-ec',
  script,
  'sh',
];

export function canMount(): boolean {
  const [program, ...args] = inOwnMounts('mount -t tmpfs none .');
  return run('env', [program, ...args], { cwd: scratchFolder() }).status === 0;
}

/** Runs the build with these folders on one small disk that has `freeBlocks` left, and copies them back afterwards. */
function onFullDisk(folders: readonly string[], freeBlocks: number): string[] {
  const each = (command: string): string => `for name in ${folders.join(' ')}; do ${command}; done`;
  return inOwnMounts(`mkdir disk; mount -t tmpfs -o size=4m none disk
    ${each('cp -a $name disk; mount --bind disk/$name $name')}
    cat /dev/zero > disk/filler 2> /dev/null || truncate -s -${freeBlocks * 4}K disk/filler
    status=0; "$@" || status=$?
    ${each('umount -l $name; rm -r $name; cp -a disk/$name .')}
    exit $status`);
}

/** Either the right object with at most one warning, or an error that names the cause. */
function judge(oracle: Oracle, site: Site, { status, stderr }: Ran, cause: RegExp): string {
  demand(!/^\s+at /m.test(stderr), `there is a stack trace: ${stderr}`);
  const warnings = stderr.match(/^defuse: warning: .*/gm) ?? [];
  demand(warnings.length <= 1 && warnings.every((line) => cause.test(line)), `the warnings are unclear: ${stderr}`);
  if (status === 0) {
    demand(
      site.object()?.equals(oracle.objectOf(site.version)) === true,
      `the object differs from a clean build's: ${stderr}`,
    );
    return warnings.length > 0 ? 'a correct object and a warning' : 'a correct object';
  }
  demand(
    stderr.split('\n').some((line) => /error/.test(line) && cause.test(line)),
    `the error is unclear: ${stderr}`,
  );
  return 'a clear error';
}

const fullDisk: Scenario = async (oracle, random, given) => {
  const site = await usedSite(oracle, random, given?.isWarm ?? random.chance(0.5));
  const before = site.object();
  const folders = given?.fullFolders ?? random.pick([['cache'], ['out'], ['tmp'], ['cache', 'out', 'tmp']]);
  const ran = await site.start(
    {},
    onFullDisk(folders, given?.fullFolders ? 0 : random.pick([0, 1, random.between(2, 12), random.between(2, 40)])),
  ).ended;
  demand(ran.status === 0 || folders.join() !== 'cache', `a full cache cost the build: ${ran.stderr}`);
  const outcome = judge(oracle, site, ran, /no space left/i);
  demandWholeOutput(oracle, site, before);
  const leftovers = ['out', 'tmp']
    .flatMap((name) => readdirSync(join(site.folder, name)))
    .filter((name) => !/^(?:\.keep|a\.o)$/.test(name));
  demand(leftovers.length === 0, `it left ${leftovers} behind`);
  // What the full disk made of this very file is the first thing to be read back.
  await oracle.build(site);
  await oracle.demandHealing(site);
  return outcome;
};

const readOnlyCache: Scenario = async (oracle, random, given) => {
  const site = await usedSite(oracle, random, given?.isWarm ?? random.chance(0.7));
  const ran = await site.start({}, inOwnMounts('mount --bind -o ro cache cache; exec "$@"')).ended;
  demand(ran.status === 0, `a read-only cache cost the build: ${ran.stderr}`);
  const outcome = judge(oracle, site, ran, /read-only/i);
  await oracle.demandHealing(site);
  return outcome;
};

const LAST_MOMENTS_MS = 30;

const killed: Scenario = async (oracle, random) => {
  const site = await usedSite(oracle, random, random.chance(0.3));
  const before = site.object();
  // The object and the records of the build are written in its last moments, so half of the kills wait for those.
  const outputs = watch(join(site.folder, 'out'));
  const share = random.next();
  const moment = random.chance(0.5)
    ? sleep(share * oracle.coldMs)
    : once(outputs, 'change').then(() => sleep(share * LAST_MOMENTS_MS));
  const takesChildren = random.chance(0.5);
  const build = site.start();
  await Promise.race([moment, build.ended]);
  outputs.close();
  if (takesChildren) killGroup(build);
  else build.child.kill('SIGKILL');
  // Its children share its standard error, so this also waits for them.
  const ended = await Promise.race([build.ended, sleep(30_000, undefined, { ref: false })]);
  killGroup(build);
  demand(ended !== undefined, 'a child outlived the build');
  demandWholeOutput(oracle, site, before);
  const wasWritten = site.object()?.equals(oracle.objectOf(site.version)) === true;
  await oracle.build(site);
  await oracle.demandHealing(site);
  if (ended?.status === null) return wasWritten ? 'killed with the object in place' : 'killed before the object';
  // The build was faster than the kill, so this round does not count.
  return killed(oracle, random);
};

const BUILDS_AT_ONCE = 16;

const crowdedWhilePruned: Scenario = async (oracle, random) => {
  const cache = scratchFolder();
  const sites = Array.from({ length: BUILDS_AT_ONCE }, () =>
    new Site(random.chance(0.5), cache).edit(anyVersion(random)),
  );
  let isBuilding = true;
  const prune = async (): Promise<void> => {
    while (isBuilding) {
      const args = random.pick([['clear'], ['prune', '--max-size', '40k'], ['prune', '--older-than', '1s']]);
      const { status, stderr } = await start(defuse('cache', ...args), cache, { DEFUSE_CACHE_DIR: cache }).ended;
      demand(status === 0, `defuse cache ${args.join(' ')} failed: ${stderr}`);
    }
  };
  // Under this cap the builds also prune each other's entries.
  const building = Promise.allSettled(sites.map((site) => oracle.build(site, { DEFUSE_MAX_SIZE: '64KiB' })));
  const [builds, ...pruning] = await Promise.all([
    building.finally(() => (isBuilding = false)),
    Promise.allSettled([prune()]),
  ]);
  for (const outcome of [builds, ...pruning].flat()) if (outcome.status === 'rejected') throw outcome.reason;
  await oracle.demandHealing(sites[0]);
  return `${BUILDS_AT_ONCE} correct objects`;
};

export interface Fault {
  readonly name: string;
  readonly provoke: Scenario;
  /** How many rounds of it go with one of `kill -9`. */
  readonly share: number;
  readonly needsMounts?: true;
}

export const FAULTS: readonly Fault[] = [
  { name: 'damaged entries', provoke: damagedEntries, share: 0.15 },
  { name: 'a full disk', provoke: fullDisk, share: 0.2, needsMounts: true },
  { name: 'a read-only cache', provoke: readOnlyCache, share: 0.05, needsMounts: true },
  { name: 'kill -9', provoke: killed, share: 1 },
  { name: '16 builds while pruning', provoke: crowdedWhilePruned, share: 0.02 },
];
