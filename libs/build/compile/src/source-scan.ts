/** What a source file's text alone says about whether, and on what terms, the compiler can be skipped. */

export interface SourceScan {
  /** The number of branch and loop statements, as a measure of how much code it holds. */
  readonly weight: number;
  /** It may expand `__DATE__`, `__TIME__` or `__TIMESTAMP__`. */
  readonly mentionsClock?: true;
  /** Its result depends on files that the preprocessor does not report. */
  readonly readsUnknown?: true;
  /** Names whose existence it asks about, and files that its assembly reads. */
  readonly probes?: readonly string[];
}

/** The weight from which a file is worth splitting. Nothing is counted beyond it. */
export const HEAVY = 700;

const BRANCH = /\((?<=(?<![#\w]|#[ \t]+)(?:if|for|while|switch) ?\()/g;
const PROBE = /has_(?:include(?:_next)?|embed)\s*\(\s*(?:<([^>\n]*)>|"([^"\n]*)"|(\w+))/gi;
const ASSEMBLER_INPUT = /incbin\b|\.include\s*\\?"/i;

/** `#define HAS_INCLUDE(x) __has_include(x)` asks nothing itself, and its uses are found by their own name. */
function isWrapper(text: string, at: number, argument: string): boolean {
  const line = text.slice(text.lastIndexOf('\n', at) + 1, at + 60);
  const isComment = /^\s*(?:\/\/|\/\*|\*)/.test(line);
  return isComment || /^\s*#\s*define\s+\w*has_(?:include|embed)\w*\(\s*(\w+)\s*\)/i.exec(line)?.[1] === argument;
}

export function weightOf(text: string): number {
  let weight = 0;
  BRANCH.lastIndex = 0;
  while (weight < HEAVY && BRANCH.test(text)) weight++;
  return weight;
}

export function scanSource(text: string): SourceScan {
  const probes: string[] = [];
  let readsUnknown = ASSEMBLER_INPUT.test(text) || text.includes('pragma GCC dependency');
  for (const { 1: angled, 2: quoted, 3: macro, index } of text.matchAll(PROBE)) {
    if (macro === undefined) probes.push(angled ?? quoted);
    else readsUnknown ||= !isWrapper(text, index, macro);
  }
  if (readsUnknown)
    for (const [, name] of text.matchAll(/\.inc(?:bin|lude)\s*\\{0,1}(?:"|\\22)([^"\\\n]+)/g)) probes.push(name);
  return {
    weight: weightOf(text),
    mentionsClock: /__(?:DATE|TIME|TIMESTAMP)__/.test(text) || undefined,
    readsUnknown: readsUnknown || undefined,
    probes: probes.length > 0 ? probes.map((name) => Buffer.from(name, 'latin1').toString()) : undefined,
  };
}
