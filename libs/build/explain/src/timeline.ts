/** Who did what when in one build, for the report and as a trace. */
import type { JournalEntry } from '@defuse/history';
import { append } from './compiled-file';
import type { Build, History } from './history';
import { stageTitle } from './ir-archive';

export interface Span {
  /** `front end`, `simplify`, a pass, `generate`, `merge`, `cache`, `whole file`, `failed` and so on. */
  readonly stage: string;
  readonly entry: JournalEntry;
  readonly subject?: string;
  readonly name: string;
  /** In milliseconds since the build began. */
  start: number;
  end: number;
}

export interface Lane {
  readonly name: string;
  /** In order, and never overlapping. */
  readonly spans: readonly Span[];
}

const FILES = 'files';

/** A result is timed when it arrives, and several may arrive at once, so earlier ones are moved back to fit. */
function withoutOverlaps(spans: Span[]): Span[] {
  spans.sort((left, right) => left.end - right.end);
  for (let at = spans.length - 2; at >= 0; at--) {
    const excess = Math.max(0, spans[at].end - spans[at + 1].start);
    spans[at].start = Math.max(0, spans[at].start - excess);
    spans[at].end = Math.max(0, spans[at].end - excess);
  }
  return spans;
}

/** Every launcher has its own `worker 1`. Tracks of one name share a lane where they do not meet in time. */
function packed(name: string, tracks: Span[][]): Lane[] {
  const lanes: Span[][] = [];
  for (const track of tracks.sort((left, right) => left[0].start - right[0].start)) {
    const lane = lanes.find((spans) => spans[spans.length - 1].end <= track[0].start);
    if (lane) for (const span of track) lane.push(span);
    else lanes.push(track);
  }
  return lanes.map((spans, index) => ({ name: index === 0 ? name : `${name} (${index + 1})`, spans }));
}

export async function timelineOf(history: History, build: Build): Promise<Lane[]> {
  const tracks = new Map<string, Span[][]>([[FILES, []]]);
  const workers = new Map<string, Span[]>();
  for (const entry of build.entries) {
    const file = entry.cached ? undefined : await history.outputOf(entry);
    const name = history.shown(entry.input, entry.cwd);
    const [began, ended] = [entry.endedAt - entry.ms - build.beganAt, entry.endedAt - build.beganAt];
    let last = 0;
    for (const { stage, subject, run } of file?.steps ?? []) {
      if (!run || !file) continue;
      const end = run.endedAt - build.beganAt;
      last = Math.max(last, end);
      append(workers, `${entry.process}\t${run.worker}`, {
        stage: stageTitle(stage),
        entry,
        subject,
        name: file.nameOf(subject),
        start: Math.max(0, end - run.ms),
        end,
      });
    }
    const part = (stage: string, start: number, end: number): Span => ({ stage, entry, name, start, end });
    const whole = !entry.ok ? 'failed' : entry.cached ? 'cache' : entry.mode === 'functions' ? 'stages' : 'whole file';
    const staged =
      file?.notes.stagesBeganAt && Math.min(ended, Math.max(began, file.notes.stagesBeganAt - build.beganAt));
    const merging = Math.min(ended, Math.max(staged ?? 0, last));
    append(
      tracks,
      FILES,
      staged === undefined
        ? [part(whole, began, ended)]
        : [part('front end', began, staged), part('stages', staged, merging), part('merge', merging, ended)],
    );
  }
  for (const [key, spans] of workers) append(tracks, key.slice(key.indexOf('\t') + 1), withoutOverlaps(spans));
  const names = [
    FILES,
    ...[...tracks.keys()].slice(1).sort((left, right) => left.localeCompare(right, 'en', { numeric: true })),
  ];
  return names.flatMap((name) => packed(name, tracks.get(name) ?? []));
}

/** In the Trace Event format, which Perfetto and chrome://tracing open. Times there are whole microseconds. */
export async function traceOf(history: History, build: Build): Promise<string> {
  const micro = (ms: number): number => Math.round(ms * 1000);
  const events = (await timelineOf(history, build)).flatMap(({ name: lane, spans }, index) => {
    const thread = { pid: 1, tid: index + 2 };
    return [
      { name: 'thread_name', ph: 'M', ...thread, args: { name: lane } },
      { name: 'thread_sort_index', ph: 'M', ...thread, args: { sort_index: index } },
      ...spans.map(({ stage, entry, subject, name, start, end }) => ({
        name: subject === undefined ? `${name}: ${stage}` : name,
        cat: stage,
        ph: 'X',
        ts: micro(start),
        dur: micro(end) - micro(start),
        ...thread,
        args: { stage, input: entry.input, reason: entry.reason },
      })),
    ];
  });
  return `${JSON.stringify({ displayTimeUnit: 'ms', traceEvents: [{ name: 'process_name', ph: 'M', pid: 1, args: { name: 'defuse' } }, ...events] })}\n`;
}
