/** What `build` and `watch` show: a progress bar for long work, then one line for each file. */
import { relative } from 'node:path';
import type { BuildResult, Outcome } from '@defuse/compile';
import type { LinkResult } from '@defuse/project';
import type { ConfigureResult } from '@defuse/watch';
import { formatCount as count, formatDuration } from '@defuse/wording';

const BAR = { width: 24, firstMs: 500, everyMs: 80 };
const CLEAR_LINE = '\r\x1b[K';

export function showsColour(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY && !process.env['NO_COLOR'] && process.env['TERM'] !== 'dumb';
}

export function describeResult({
  ok,
  mode,
  reason,
  functions,
  rebuilt,
  cached,
  frontEnd,
  frontEndReason,
  ms,
}: BuildResult): string {
  const time = formatDuration(ms);
  if (!ok) return `failed after ${time}`;
  const path =
    frontEnd === undefined
      ? ''
      : frontEnd === 'full'
        ? ` (full front end: ${frontEndReason})`
        : ` (${frontEnd} front end)`;
  if (mode === 'functions')
    return `${count(rebuilt?.length ?? 0)} of ${count(functions ?? 0)} function${functions === 1 ? '' : 's'} rebuilt in ${time}${path}`;
  if (cached) return `unchanged, taken from the cache in ${time}`;
  return `${mode === 'whole-file' ? 'compiled whole' : 'passed to the compiler'} in ${time} (${reason})`;
}

export class Terminal {
  private readonly interactive = process.stderr.isTTY && process.env['TERM'] !== 'dumb';
  private drawAt?: number;
  private drawn = false;
  private share = 0;

  /** With `json`, standard output holds result lines and nothing else. */
  constructor(private readonly json: boolean) {}

  progress(input: string, done: number, total: number): void {
    if (!this.interactive) return;
    const now = performance.now();
    if (now < (this.drawAt ??= now + BAR.firstMs)) return;
    this.drawAt = now + BAR.everyMs;
    // Jobs are found as the build goes, and the bar should not run backwards.
    this.share = Math.max(this.share, done / (total + 50));
    const filled = Math.round(this.share * BAR.width);
    const line = `${'█'.repeat(filled)}${'░'.repeat(BAR.width - filled)} ${count(done)}/${count(total)} ${input}`;
    process.stderr.write(CLEAR_LINE + line.slice(0, (process.stderr.columns || 80) - 1));
    this.drawn = true;
  }

  clear(): void {
    if (this.drawn) process.stderr.write(CLEAR_LINE);
    this.drawn = false;
  }

  warn(message: string): void {
    this.clear();
    process.stderr.write(`defuse: warning: ${message}\n`);
  }

  outcome({ result, diagnostics }: Outcome): void {
    this.clear();
    [this.drawAt, this.share] = [undefined, 0];
    if (diagnostics.length > 0) process.stderr.write(diagnostics);
    if (this.json) process.stdout.write(`${JSON.stringify(result)}\n`);
    else this.say(result.ok, `${result.input}: ${describeResult(result)}`);
  }

  link({ output, ok, cached, diagnostics, ms }: LinkResult): void {
    this.clear();
    if (diagnostics !== '') process.stderr.write(diagnostics);
    const time = formatDuration(ms);
    const outcome = !ok ? `the link failed after ${time}` : cached ? 'up to date' : `linked in ${time}`;
    this.say(ok, `${relative('.', output)}: ${outcome}`);
  }

  configure({ folder, tool, ok, diagnostics, ms }: ConfigureResult): void {
    this.clear();
    if (diagnostics !== '') process.stderr.write(diagnostics);
    const outcome = ok ? 'configured it again in' : 'failed after';
    this.say(ok, `${relative('.', folder) || '.'}: ${tool} ${outcome} ${formatDuration(ms)}`);
  }

  say(ok: boolean, line: string): void {
    const stream = ok && !this.json ? process.stdout : process.stderr;
    stream.write(`${showsColour(stream) ? (ok ? '\x1b[32m✓\x1b[0m ' : '\x1b[31m✗\x1b[0m ') : ''}${line}\n`);
  }
}
