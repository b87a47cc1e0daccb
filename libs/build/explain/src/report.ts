/** Gathers what the page shows. */
import type { Environment } from '@defuse/sys';
import { againstClang } from './against-clang';
import { Explainer, explainFile, summaryOf } from './explain-build';
import { explainSubject } from './explain-function';
import { isEdit, type Entry, type FileState } from './file-states';
import type { Build, History } from './history';
import { findFunctions, functionsOf, openFiles, type KnownFunction, type OpenFile } from './known-functions';
import type {
  BuildRow,
  FileRow,
  FunctionDetail,
  FunctionRow,
  Overview,
  RowState,
  SpanRow,
  Timeline,
} from './report-model';
import { RippleBuilder } from './ripple';
import { timelineOf } from './timeline';
import { wholeFilesOf, whyUncached } from './whole-files';

const MOST = { builds: 60, functions: 200_000, lines: 50, names: 200 };

interface Source {
  readonly row: FunctionRow;
  /** Absent for a file whose functions are not known. */
  readonly known?: KnownFunction;
}

function buildRow({ entries, beganAt, endedAt }: Build): BuildRow {
  const good = entries.filter(({ ok }) => ok);
  const sum = (amount: (entry: Entry) => number): number => good.reduce((total, entry) => total + amount(entry), 0);
  const misses = sum(({ cached, rebuilt }) => (cached ? 0 : (rebuilt ?? 1)));
  return {
    endedAt,
    ms: Math.round(endedAt - beganAt),
    againstClang: againstClang(entries),
    files: entries.length,
    failed: entries.length - good.length,
    hits: sum(({ functions }) => functions ?? 1) - misses,
    misses,
  };
}

/** `ran` says whether the arrival of the file's present output compiled the row. */
function stateOf({ latest, arrival }: FileState, ran: boolean, lastEdit: ReadonlySet<Entry | undefined>): RowState {
  if (!latest.ok) return 'failed';
  if (ran && lastEdit.has(arrival)) return 'rebuilt';
  return ran && latest === arrival ? 'compiled' : 'hit';
}

function sourcesOf(history: History, files: readonly OpenFile[]): Source[] {
  const lastEdit = new Set(history.lastEdit?.entries);
  return files.flatMap(({ state, explainer }, file): Source[] => {
    if (!explainer) {
      const { latest, arrival = latest } = state;
      const [name, ms] = [history.shown(latest.input, latest.cwd), arrival.madeBy?.costMs ?? arrival.ms];
      return [{ row: { name, file, ms, state: stateOf(state, !arrival.cached, lastEdit), isFile: true } }];
    }
    return functionsOf(state, explainer).map((known) => {
      const { name, demangled, subject } = known;
      const row = {
        ...{ name, demangled, file },
        ms: explainer.file.costOf(subject),
        state: stateOf(state, explainer.file.wasRebuilt(subject), lastEdit),
        isWithinCallers: explainer.file.isWithinCallers(subject) || undefined,
      };
      return { row, known };
    });
  });
}

export class Report {
  private readonly rows = new Map<string, number>();

  private constructor(
    private readonly history: History,
    private readonly files: readonly OpenFile[],
    private readonly sources: readonly Source[],
    private readonly omitted: number,
  ) {
    sources.forEach(({ row }, index) => this.rows.set(`${files[row.file].state.latest.file} ${row.name}`, index));
  }

  static async of(history: History, env: Environment): Promise<Report> {
    const files = await openFiles(history, env);
    const sources = sourcesOf(history, files);
    const byCost = (left: Source, right: Source): number => right.row.ms - left.row.ms;
    const isNews = ({ row: { state } }: Source): number => Number(state === 'rebuilt' || state === 'failed');
    const kept = sources
      .sort((left, right) => isNews(right) - isNews(left) || byCost(left, right))
      .slice(0, MOST.functions);
    return new Report(history, files, kept.sort(byCost), sources.length - kept.length);
  }

  get functions(): FunctionRow[] {
    return this.sources.map(({ row }) => row);
  }

  /** `file` is a `FileRow`'s `id`, and `name` a `FunctionRow`'s. */
  rowOf(file: string, name: string): number | undefined {
    return this.rows.get(`${file} ${name}`);
  }

  /** By a name as a user gives it. Throws a `UserError` if there is no such function. */
  rowsNamed(query: string): number[] {
    const known = this.sources.flatMap((source) => source.known ?? []);
    return findFunctions(this.history, known, query).flatMap(
      ({ state, name }) => this.rowOf(state.latest.file, name) ?? [],
    );
  }

  async overview(): Promise<Overview> {
    const { history, functions, omitted } = this;
    const { folder, lastEdit } = history;
    return {
      folder,
      builds: history.builds.slice(-MOST.builds).map(buildRow),
      failures: await history.failures(),
      wholeFiles: wholeFilesOf(
        history,
        this.files.map(({ state }) => state.latest),
      ),
      files: this.fileRows(),
      functions,
      omitted,
      lastEdit: lastEdit && (await this.describeEdit(lastEdit)),
    };
  }

  async detail(row: number): Promise<FunctionDetail | undefined> {
    const { known } = this.sources[row];
    return known && explainSubject(this.history, known, MOST.names);
  }

  private fileRows(): FileRow[] {
    const { history } = this;
    const entries = this.files.map(({ state }) => state.latest);
    const inputs = entries.map(({ input, cwd }) => history.shown(input, cwd));
    const uses = new Map<string, number>();
    for (const input of inputs) uses.set(input, (uses.get(input) ?? 0) + 1);
    return entries.map((entry, at) => ({
      id: entry.file,
      input: uses.get(inputs[at]) === 1 ? inputs[at] : `${inputs[at]} → ${history.shown(entry.output, entry.cwd)}`,
      summary: summaryOf(entry),
      isWhole: (entry.ok && entry.mode !== 'functions') || undefined,
      uncached: whyUncached(entry),
    }));
  }

  private async describeEdit(build: Build): Promise<Overview['lastEdit']> {
    const { history } = this;
    const explainers = new Map(this.files.map(({ state, explainer }) => [state.arrival, explainer]));
    const edited = build.entries.filter(isEdit).sort((left, right) => Number(left.ok) - Number(right.ok));
    const ripple = new RippleBuilder();
    const lines = [];
    for (const entry of edited.length > 0 ? edited : build.entries.slice(0, 1)) {
      const file = isEdit(entry) ? await history.outputOf(entry) : undefined;
      const explainer = file && (explainers.get(entry) ?? (await Explainer.of(history, file, {}, [])));
      const explanation = explainFile(history, entry, explainer);
      const { input, ok, summary, because } = explanation;
      if (explainer) ripple.addFile(explanation, explainer, (name) => this.rowOf(entry.file, name));
      lines.push({ input, ok, summary, because });
    }
    return {
      endedAt: build.endedAt,
      lines: lines.slice(0, MOST.lines),
      linesLeftOut: Math.max(0, lines.length - MOST.lines),
      ripple: ripple.finish(),
      timeline: await this.timeline(build),
    };
  }

  private async timeline(build: Build): Promise<Timeline> {
    const stages: string[] = [];
    const round = (ms: number): number => Math.round(ms * 100) / 100;
    const lanes = (await timelineOf(this.history, build)).map((lane) => ({
      name: lane.name,
      spans: lane.spans.map(({ stage, entry, subject, name, start, end }): SpanRow => {
        if (!stages.includes(stage)) stages.push(stage);
        return [
          round(start),
          round(end - start),
          stages.indexOf(stage),
          (subject === undefined ? undefined : this.rowOf(entry.file, name)) ?? name,
        ];
      }),
    }));
    return { ms: round(build.endedAt - build.beganAt), stages, lanes };
  }
}
