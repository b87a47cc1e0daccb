/** Gathers what the page shows. */
import type { JournalEntry } from '@defuse/history';
import type { Environment } from '@defuse/sys';
import { Explainer, explainFile, summaryOf } from './explain-build';
import { explainSubject } from './explain-function';
import type { Build, History } from './history';
import type { BuildRow, FunctionDetail, FunctionRow, Overview, SpanRow, Timeline } from './report-model';
import { RippleBuilder } from './ripple';
import { timelineOf } from './timeline';

const MOST = { builds: 60, functions: 200_000, lines: 50, names: 200 };

interface Source {
  readonly row: FunctionRow;
  readonly entry: JournalEntry;
  readonly explainer?: Explainer;
  readonly subject: string;
}

function buildRow({ entries, beganAt, endedAt }: Build): BuildRow {
  const good = entries.filter(({ ok }) => ok);
  const sum = (amount: (entry: JournalEntry) => number): number =>
    good.reduce((total, entry) => total + amount(entry), 0);
  const misses = sum(({ cached, rebuilt }) => (cached ? 0 : (rebuilt ?? 1)));
  return {
    endedAt,
    ms: Math.round(endedAt - beganAt),
    savedMs: sum(({ savedMs = 0 }) => savedMs),
    files: entries.length,
    failed: entries.length - good.length,
    hits: sum(({ functions }) => functions ?? 1) - misses,
    misses,
  };
}

export class Report {
  private readonly rows = new Map<string, number>();

  private constructor(
    private readonly history: History,
    private readonly entries: readonly JournalEntry[],
    private readonly explainers: ReadonlyMap<string, Explainer>,
    private readonly sources: readonly Source[],
    private readonly omitted: number,
  ) {
    sources.forEach(({ entry, row }, index) => this.rows.set(`${entry.file} ${row.name}`, index));
  }

  static async of(history: History, env: Environment): Promise<Report> {
    const entries = history.latestEntries();
    const edited = new Set(
      history.lastEdit?.entries.filter(({ cached }) => !cached).map(({ file, endedAt }) => `${file} ${endedAt}`),
    );
    const costs = new Map(
      history.builds
        .flatMap((build) => build.entries)
        .flatMap(({ file, costMs }) => (costMs === undefined ? [] : [[file, costMs]])),
    );
    const explainers = new Map<string, Explainer>();
    const sources: Source[] = [];
    for (const [index, entry] of entries.entries()) {
      const file = await history.lastCompile(entry);
      const explainer = file && (await Explainer.of(history, file, env));
      const isEdited = edited.has(`${entry.file} ${file?.notes.endedAt ?? entry.endedAt}`);
      if (explainer) explainers.set(entry.file, explainer);
      if (!file || !explainer || entry.mode !== 'functions' || file.functions.size === 0) {
        const name = history.shown(entry.input, entry.cwd);
        sources.push({
          entry,
          subject: '',
          row: {
            name,
            file: index,
            ms: costs.get(entry.file) ?? entry.ms,
            rebuilt: isEdited || undefined,
            isFile: true,
          },
        });
        continue;
      }
      for (const subject of file.functions.keys()) {
        const { function: name, demangled } = explainer.named(subject);
        sources.push({
          entry,
          explainer,
          subject,
          row: {
            name,
            demangled,
            file: index,
            ms: file.costOf(subject),
            rebuilt: (isEdited && file.wasRebuilt(subject)) || undefined,
          },
        });
      }
    }
    const byCost = (left: Source, right: Source): number => right.row.ms - left.row.ms;
    const kept = sources
      .sort((left, right) => Number(!!right.row.rebuilt) - Number(!!left.row.rebuilt) || byCost(left, right))
      .slice(0, MOST.functions);
    return new Report(history, entries, explainers, kept.sort(byCost), sources.length - kept.length);
  }

  get functions(): FunctionRow[] {
    return this.sources.map(({ row }) => row);
  }

  async overview(revision = ''): Promise<Overview> {
    const { history, functions, omitted } = this;
    const inputs = this.entries.map(({ input, cwd }) => history.shown(input, cwd));
    const uses = new Map<string, number>();
    for (const input of inputs) uses.set(input, (uses.get(input) ?? 0) + 1);
    const files = this.entries.map((entry, at) => ({
      input: uses.get(inputs[at]) === 1 ? inputs[at] : `${inputs[at]} → ${history.shown(entry.output, entry.cwd)}`,
      summary: summaryOf(entry),
    }));
    const builds = history.builds.slice(-MOST.builds).map(buildRow);
    return {
      revision,
      folder: history.folder,
      builds,
      files,
      functions,
      omitted,
      lastEdit: history.lastEdit && (await this.describeEdit(history.lastEdit)),
    };
  }

  async detail(row: number): Promise<FunctionDetail | undefined> {
    const { entry, explainer, subject } = this.sources[row] ?? {};
    return explainer && explainSubject(this.history, entry, explainer, subject, MOST.names);
  }

  private async describeEdit(build: Build): Promise<Overview['lastEdit']> {
    const ripple = new RippleBuilder();
    const lines = [];
    for (const entry of [...build.entries].sort((left, right) => Number(!!left.cached) - Number(!!right.cached))) {
      const explainer = (await this.history.compileOf(entry)) && this.explainers.get(entry.file);
      const explanation = explainFile(this.history, entry, explainer);
      if (explainer) ripple.addFile(explanation, explainer, (name) => this.rows.get(`${entry.file} ${name}`));
      if (lines.length === 0 || !entry.cached)
        lines.push({ input: explanation.input, summary: explanation.summary, because: explanation.because });
    }
    return {
      endedAt: build.endedAt,
      lines: lines.slice(0, MOST.lines),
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
          (subject === undefined ? undefined : this.rows.get(`${entry.file} ${name}`)) ?? name,
        ];
      }),
    }));
    return { ms: round(build.endedAt - build.beganAt), stages, lanes };
  }
}
