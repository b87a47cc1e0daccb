/** A compile's IR at each stage, put together from the notes and the cached results. */
import { decodePiece, COMDAT, LINKAGE, LOCAL, SHARED, type SharedEntry } from '@defuse/units';
import { resultOf, type Store } from '@defuse/graph';
import { StoredMap, type FunctionNote, type Maps, type RemarkNote, type TextNote } from '@defuse/history';

export interface StageIr {
  /** `input`, `simplify`, a pass's name, or `generate`. */
  readonly stage: string;
  readonly ms?: number;
  /** The function after the stage. `inline`, `generate` and `checks` make none, and any other's the cache may have lost. */
  readonly text?: string;
  /** The size of the object that `generate` made. */
  readonly bytes?: number;
  readonly remarks: readonly RemarkNote[];
}

const MARK = new RegExp(`[${SHARED}${LOCAL}]\\d+|[${LINKAGE}${COMDAT}]`, 'g');

export function stageTitle(stage: string): string {
  return stage.replace(/^pass \d+ /, '');
}

/** Types and constants go by their contents' hashes, of which six digits tell them apart well enough. */
function shortened(text: string): string {
  return text.replace(/(%t|@\.c\.)([0-9a-f]{6})[0-9a-f]{26}/g, '$1$2');
}

/** Attribute groups and metadata are named by content too, so that two versions differ only where they really do. */
function spelled({ text, shared }: SharedEntry, linkage = 'external'): string {
  return text.replace(MARK, (mark) => {
    if (mark.length === 1) return mark === LINKAGE && linkage !== 'external' ? `${linkage} ` : '';
    return mark[0] === SHARED ? shared[Number(mark.slice(1))].slice(0, 7) : mark.slice(1);
  });
}

function definitionIn(unit: string, subject: string): string | undefined {
  const head = [...unit.matchAll(/^define .*/gm)].find(([line]) => line.includes(`@${subject}(`));
  return head && shortened(unit.slice(head.index, unit.indexOf('\n}', head.index) + 2));
}

export class IrArchive {
  private readonly functions: StoredMap<FunctionNote>;
  private readonly texts: StoredMap<TextNote>;
  private readonly shared: StoredMap<SharedEntry>;

  constructor(
    private readonly store: Store,
    private readonly maps: Maps | undefined,
  ) {
    this.functions = new StoredMap(store, maps?.functions);
    this.texts = new StoredMap(store, maps?.texts);
    this.shared = new StoredMap(store, maps?.shared);
  }

  async defines(subject: string): Promise<boolean> {
    return (await this.texts.get(subject))?.text.startsWith('define') ?? false;
  }

  /** A global as the compile was given it. A function is followed by its strings, types and attributes. */
  async inputOf(name: string): Promise<string | undefined> {
    const note = await this.texts.get(name);
    // From IR to IR, the text is the user's own.
    if (!note || !this.maps?.shared) return note?.text;
    if (!/^de(?:fine|clare) /.test(note.text)) return shortened(`@${name} = ${note.linkage} ${spelled(note)}`);
    return this.withFootnotes(note, note.linkage, (id) => this.shared.get(id));
  }

  async stagesOf(subject: string): Promise<StageIr[]> {
    const stages: StageIr[] = [{ stage: 'input', text: await this.inputOf(subject), remarks: [] }];
    const note = await this.texts.get(subject);
    for (const [position, { stage, ms, key }] of ((await this.functions.get(subject))?.stages ?? []).entries()) {
      const named = { stage: stageTitle(stage), ms, remarks: [] };
      const [stored] = key === undefined ? [] : await this.store.get([key]);
      const pass = note?.passes?.[position];
      if (pass) stages.push({ ...named, text: pass.text ?? stages[position].text, remarks: pass.remarks });
      else
        stages.push({ ...named, ...(stored && (await this.decode(stage, subject, resultOf(stored), note?.linkage))) });
    }
    return stages;
  }

  private async decode(stage: string, subject: string, bytes: Buffer, linkage?: string): Promise<Partial<StageIr>> {
    if (stage === 'generate' || stage === 'checks') return { bytes: bytes.length };
    if (stage === 'inline') return {};
    try {
      if (stage === 'simplify') {
        const { definitions, shared } = decodePiece(bytes);
        return {
          text: await this.withFootnotes(definitions[0].definition as SharedEntry, linkage, async (id) => shared[id]),
        };
      }
      const end = bytes.indexOf('\n');
      // A result in a store of version 1 holds the remarks alone.
      const notes = JSON.parse(bytes.toString('utf8', 0, end)) as { remarks: RemarkNote[] } | RemarkNote[];
      const remarks = (Array.isArray(notes) ? notes : notes.remarks).map(({ kind, message }) => ({
        kind,
        message: shortened(message),
      }));
      return { text: definitionIn(bytes.toString('utf8', end + 1), subject), remarks };
    } catch {
      // Another version of Defuse wrote it.
      return {};
    }
  }

  private async withFootnotes(
    fragment: SharedEntry,
    linkage: string | undefined,
    entryOf: (id: string) => Promise<SharedEntry | undefined>,
  ): Promise<string> {
    const lines = [spelled(fragment, linkage)];
    for (const name of new Set(fragment.text.match(/(?<=@)\.c\.[0-9a-f]{32}/g)))
      lines.push((await this.inputOf(name)) ?? '');
    for (const id of fragment.shared) {
      const entry = await entryOf(id);
      const head =
        id[0] === 't' ? `%${id} = type` : id[0] === 'a' ? `attributes #${id.slice(0, 7)} =` : `!${id.slice(0, 7)} =`;
      if (entry) lines.push(`${head} ${spelled(entry)}`);
    }
    return shortened(lines.filter(Boolean).join('\n'));
  }
}
