/** The short path after an edit of one header, top to bottom. */
import { basename } from 'node:path';
import { Doubt } from '@defuse/c-source';
import type { Clang } from '@defuse/driver';
import type { Continuity, FrontEndResult } from '@defuse/front-end';
import { keyOf, plainHint, type Hint } from '@defuse/graph';
import { filesIn, mergeReads, withoutFiles, type Observation } from '@defuse/inputs';
import { absolute } from '@defuse/sys';
import { checkEnd } from '../bodies/unseen';
import { bytesOf, keepBuild, resultOf, type Build } from '../builds';
import { gainsOnHeaderEdit } from '../costs';
import { numbersLocally } from '../grounds';
import { surveyWarnings, warningsOf } from '../headers';
import { checkOptions, checkUntouched, orReason } from '../short-path';
import { checkDirectives, directivesOf } from '../text';
import { enablesFieldWarning } from '../warnings';
import { applyFinding, applyMove } from './apply';
import { contextOf, truncation, type Context } from './context';
import { differOnlyInComments, type Texts } from './hunk';
import { compareTokens, probeEdit, type Finding } from './probe';
import { headerTextOf, ownFilter } from './texts';

/** With these, clang emits or describes what nothing uses. */
const KEEPS_UNUSED = /^-(?:femit-all-decls|fkeep-.*|debug-info-kind=unused-types|fpch-(?:codegen|debuginfo))$/;
const READS_COMMENTS = /^-W(?:error=)?(?:documentation|everything)/;
/** Once so many files that start alike have asked for probes, more are taken to follow. */
const SHARERS = 3;

/** It lives in memory alone. A string is a doubt. */
function findingHintOf(key: string): Hint<Finding | string> {
  const sizeOf = (found: Finding | string): number =>
    typeof found === 'string' ? found.length : bytesOf(found.probes.before) + bytesOf(found.probes.after);
  return { key, format: () => ({ write: async () => null, read: async () => undefined, sizeOf }) };
}

class HeaderEdit {
  /** `old` has today's reads, and `path` is the header's. */
  constructor(
    private readonly clang: Clang,
    private readonly continuity: Continuity,
    private readonly old: Build,
    private readonly path: string,
    private readonly texts: Texts,
  ) {}

  /** The new build and what changed, or undefined where the full front end would be faster. */
  async run(): Promise<[Build, string] | undefined> {
    const { clang, old, path, texts } = this;
    const { invocation } = clang;
    checkDirectives(texts.before, texts.after);
    const isMove = differOnlyInComments(texts);
    if (!isMove && !(await this.isWorthProbing())) return undefined;
    checkOptions(clang);
    checkEnd(texts.before, texts.after);
    if (old.sources.filter((each) => basename(each) === basename(path)).length > 1)
      throw new Doubt(`the file includes two headers called ${basename(path)}`);
    const context = await contextOf(clang, path, texts.after);
    if (invocation.has('-include-pch') && context.includers.some((each) => each.path.startsWith('<')))
      throw new Doubt('the header may be precompiled');
    const warnings = warningsOf(context.prefix + context.suffix, invocation);
    const { hidesWarnings, watchesMacros } = surveyWarnings(warnings.flat());
    if (hidesWarnings || watchesMacros) throw new Doubt('a warning needs the whole file');
    if (isMove && !warnings.flat().some((option) => READS_COMMENTS.test(option))) {
      const edit = await orReason(clang, async () => compareTokens(texts, context));
      if (typeof edit !== 'string')
        return [applyMove(old, edit, context, texts.after), "only a header's comments changed"];
    }
    if (isMove && !(await this.isWorthProbing())) return undefined;
    const obstacle = invocation.options.find(({ name }) => KEEPS_UNUSED.test(name))?.name;
    if (obstacle) throw new Doubt(`with ${obstacle}, unused declarations show`);
    const finding = await this.find(context);
    const dialect = {
      hasExceptions: invocation.has('-fexceptions'),
      numbersLocally: numbersLocally(this.continuity),
      warnsOfFields: warnings.some(enablesFieldWarning),
    };
    const what = finding.declarations ? 'unused declarations' : 'functions';
    return [applyFinding(old, finding, context, texts, dialect), `only a header's ${what} changed`];
  }

  private async isWorthProbing(): Promise<boolean> {
    const { clang, old, path } = this;
    const { sources } = old;
    const [isOwn, at] = [ownFilter(clang), sources.indexOf(path)];
    // The system headers that follow it are mostly its own.
    const end = sources.findIndex((each, index) => index > at && isOwn(each));
    if (gainsOnHeaderEdit(old, end < 0 ? sources.length : end)) return true;
    if (!this.continuity.isResident) return false;
    const hint = plainHint<number>(
      keyOf('asked for probes', this.continuity.setting, this.texts.after, ...sources.slice(1, at + 1)),
    );
    const count = 1 + ((await clang.scope.recall(hint)) ?? 0);
    clang.scope.keep(hint, count);
    return count >= SHARERS;
  }

  /** Files share a finding if they read the same bytes up to the header's end, but for their own comments. */
  private async find(context: Context): Promise<Finding> {
    const { clang, continuity, path, texts } = this;
    const truncated = truncation(clang, context);
    const [leading = ''] = truncated.values();
    const hashes = filesIn(this.old.headers);
    const names = new Set(Array.from(context.prefix.matchAll(/^# 1 "(.*)" 1/gm), ([, name]) => name));
    const read = [...names].map((name) => `${name} ${hashes.get(absolute(clang.cwd, name))}`);
    const tokens = context.prefix.replace(/^# \d+ ".*\n|^\n/gm, '');
    const hint = findingHintOf(
      keyOf('probes', continuity.setting, texts.before, texts.after, tokens, ...read, ...directivesOf(leading)),
    );
    let found = await clang.scope.recall(hint);
    if (found === undefined) {
      found = await orReason(clang, () => probeEdit(clang, continuity.major, path, texts, context, truncated));
      checkUntouched(clang, this.old);
      if (continuity.isResident) clang.scope.keep(hint, found);
    }
    if (typeof found === 'string') throw new Doubt(found);
    return found;
  }
}

/** `change` is the first of the last build's reads that does not hold. Undefined where this does not apply. Throws `Doubt`. */
export async function compileHeaderEdit(
  clang: Clang,
  continuity: Continuity,
  last: Build,
  { kind, name: path, value }: Observation,
): Promise<FrontEndResult | undefined> {
  const { inputs } = clang.scope;
  if (kind !== 'file' || !last.sources.includes(path)) return undefined;
  const others = inputs.snapshot().verify(withoutFiles(last.headers, new Set([path])));
  const { observation, content } = inputs.disk.read(path);
  const before = others.change || observation.value === value ? undefined : await headerTextOf(clang, value);
  if (others.change || before === undefined || !content) return undefined;
  // It may have become a link to another header, which `#pragma once` can tell.
  if (others.reads.observations.some((each) => each.kind === 'file' && each.signature === observation.signature))
    return undefined;
  const old = {
    ...last,
    outline: undefined,
    headers: mergeReads([others.reads, { observations: [observation], volatile: [] }]),
  };
  const edited = await new HeaderEdit(clang, continuity, old, path, {
    before,
    after: content.toString('latin1'),
  }).run();
  if (!edited) return undefined;
  const [build, reason] = edited;
  checkUntouched(clang, { headers: mergeReads([build.headers, inputs.reads()]) });
  await keepBuild(clang, continuity.identity, build, !continuity.isResident);
  return resultOf(clang, build, reason);
}
