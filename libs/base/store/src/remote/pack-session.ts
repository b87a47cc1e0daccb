import { setImmediate as nextTurn } from 'node:timers/promises';
import type { StoreEntry } from '@defuse/graph';
import type { StoreSession } from '../session';
import type { LocalStore } from '../local-store';
import { sha256 } from './digest';
import { decodePack, decodePackList, encodePack, encodePackList, type Pack } from './pack-format';
import { groupIntoPacks, planPacks } from './pack-plan';
import type { SharedCache } from './shared-cache';

/** Downloads are copied to the local store this many at a time, so that the build's own events get through. */
const entriesPerTurn = 64;

/**
 * Writing thousands of files takes as long as the rest of a build that hits, and most CI machines never read them.
 * So a pack with more entries than this is copied only when a machine fetches it for the second time.
 */
const mostEntriesCopiedAtOnce = 256;

const fetchedMark = ({ digest }: Pack): string => sha256(`fetched ${digest}`);

/**
 * The build of one file against a shared cache. A key depends on the results before it, so asking the server key by
 * key would cost a round trip for each level of the call graph. Instead the file's pack list names every key on offer:
 * any other key is a miss without a request, and one request fetches thousands of entries.
 */
export class PackSession implements StoreSession {
  private readonly listKeys: readonly string[];
  private readonly listed: Promise<void>;
  private packs: Pack[] = [];
  /** Whether the list was found under the most specific hint. */
  private isOwnList = false;
  private readonly packOfKey = new Map<string, Pack>();
  private readonly downloads = new Map<Pack, Promise<Map<string, Buffer> | undefined>>();
  private readonly lostPacks = new Set<Pack>();
  private packsToLeaveRemote = new Set<Pack>();
  private readonly used = new Set<string>();
  /** Values that this build stored. They hide any on the server, even if the local store has dropped them. */
  private readonly stored = new Map<string, Uint8Array>();
  private copying = Promise.resolve();

  constructor(
    private readonly shared: SharedCache,
    private readonly local: LocalStore,
    hints: readonly string[],
    private readonly willRepeat: boolean,
    /** Holds the promise of `finish` until it settles, for whoever closes the connection. */
    private readonly finishing: Set<Promise<void>>,
  ) {
    this.listKeys = hints.map((hint) => sha256(`pack list ${hint}`));
    // The downloads overlap with the front end.
    this.listed = this.readLists();
  }

  async get(keys: readonly string[]): Promise<(Buffer | undefined)[]> {
    const values = await this.read(keys);
    keys.forEach((key, index) => values[index] && this.used.add(key));
    return values;
  }

  async put(entries: readonly StoreEntry[]): Promise<void> {
    for (const { key, value } of entries) {
      this.used.add(key);
      this.stored.set(key, value);
    }
    await this.local.put(entries);
  }

  keep(keys: readonly string[]): void {
    for (const key of keys) this.used.add(key);
  }

  async isOneOff(): Promise<boolean> {
    await this.listed;
    return [...this.packsToLeaveRemote].some((pack) => this.downloads.has(pack));
  }

  finish(): Promise<void> {
    const finished = this.complete().finally(() => this.finishing.delete(finished));
    this.finishing.add(finished);
    return finished;
  }

  private async complete(): Promise<void> {
    await this.listed;
    if (this.shared.canUpload && this.used.size > 0 && this.listKeys.length > 0) await this.upload();
    await Promise.all(this.downloads.values());
    await this.copying;
    this.local.settle();
  }

  private async readLists(): Promise<void> {
    const { namespaces } = this.shared.settings;
    for (const listKey of this.listKeys) {
      const lists = await Promise.all(namespaces.map((namespace) => this.shared.getRecord(namespace, listKey)));
      for (const pack of lists.flatMap((list) => (list ? decodePackList(list) : []))) {
        // A list may not lead the build into a namespace that it was not told to trust.
        const isNew = !this.packs.some(({ digest }) => digest === pack.digest);
        if (isNew && namespaces.includes(pack.namespace)) this.packs.push(pack);
      }
      this.isOwnList = listKey === this.listKeys[0];
      if (this.packs.length > 0) break;
    }
    for (const pack of this.packs.toReversed()) for (const key of pack.keys) this.packOfKey.set(key, pack);
    const isWorthCopying = (pack: Pack) =>
      pack.keys.length <= mostEntriesCopiedAtOnce || this.local.has(fetchedMark(pack));
    if (!this.willRepeat) this.packsToLeaveRemote = new Set(this.packs.filter((pack) => !isWorthCopying(pack)));
    // Under a less specific hint the flags differ, and nothing may match: those packs wait until a key asks for them.
    for (const pack of this.isOwnList ? this.packs : []) {
      if (pack.current && !this.local.has(pack.keys[pack.keys.length >> 1])) void this.download(pack);
    }
  }

  private async read(keys: readonly string[]): Promise<(Buffer | undefined)[]> {
    const values = await this.local.get(keys);
    const missing = keys.flatMap((_key, index) => (values[index] ? [] : [index]));
    if (missing.length > 0) await this.listed;
    await Promise.all(
      missing.map(async (index) => {
        const stored = this.stored.get(keys[index]);
        const pack = this.packOfKey.get(keys[index]);
        values[index] = stored ? Buffer.from(stored) : pack && (await this.download(pack))?.get(keys[index]);
      }),
    );
    return values;
  }

  private download(pack: Pack): Promise<Map<string, Buffer> | undefined> {
    let download = this.downloads.get(pack);
    if (!download) {
      download = this.shared.getBlob(pack.namespace, pack.digest).then((blob) => {
        if (!blob) return void this.lostPacks.add(pack);
        const entries = decodePack(blob);
        this.local.count('remote:entries-downloaded', entries.size);
        this.copying = this.copying.then(() => this.copyToLocalStore(pack, entries));
        return entries;
      });
      this.downloads.set(pack, download);
    }
    return download;
  }

  private async copyToLocalStore(pack: Pack, entries: Map<string, Buffer>): Promise<void> {
    if (this.packsToLeaveRemote.has(pack)) return this.local.put([{ key: fetchedMark(pack), value: Buffer.alloc(0) }]);
    const supplied = [...entries].filter(([key]) => this.packOfKey.get(key) === pack);
    for (let start = 0; start < supplied.length; start += entriesPerTurn) {
      await nextTurn();
      const absent = supplied
        .slice(start, start + entriesPerTurn)
        .filter(([key]) => !this.stored.has(key) && !this.local.has(key));
      await this.local.put(absent.map(([key, value]) => ({ key, value, kind: 'download' })));
    }
  }

  private async upload(): Promise<void> {
    const changed = new Set<string>();
    for (const [key, value] of this.stored) {
      const pack = this.packOfKey.get(key);
      const onServer = pack && (await this.downloads.get(pack))?.get(key);
      if (!onServer?.equals(value)) changed.add(key);
    }
    await Promise.all(this.downloads.values());
    const plan = planPacks(
      this.packs.filter((pack) => !this.lostPacks.has(pack)),
      this.used,
      changed,
    );
    const isListRight = this.isOwnList && encodePackList(plan.packs).equals(encodePackList(this.packs));
    if (plan.keys.length === 0 && isListRight) return;

    const unread = plan.keys.filter((key) => !this.stored.has(key));
    const read = new Map((await this.read(unread)).map((value, index) => [unread[index], value]));
    const entries = plan.keys.flatMap((key) => {
      const value = this.stored.get(key) ?? read.get(key);
      return value ? [{ key, value }] : [];
    });
    const uploaded = await Promise.all(groupIntoPacks(entries).map((group) => this.uploadPack(group)));
    // The list goes last, so that it never names a pack that is not there yet.
    const list = encodePackList([...uploaded.filter((pack) => pack !== undefined), ...plan.packs]);
    await Promise.all(this.listKeys.map((listKey) => this.shared.putRecord(listKey, list)));
  }

  private async uploadPack(entries: readonly StoreEntry[]): Promise<Pack | undefined> {
    const blob = encodePack(entries);
    const digest = await this.shared.putBlob(blob);
    if (!digest) return undefined;
    this.local.count('remote:entries-uploaded', entries.length);
    const [namespace] = this.shared.settings.namespaces;
    return { namespace, digest, bytes: blob.length, keys: entries.map(({ key }) => key), current: true };
  }
}
