/** A build that has no preamble to stand on: a short one where that is sure and gains, or else the full front end. */
import type { Clang } from '@defuse/driver';
import { EMIT_IR, type Continuity, type FrontEndResult, type SourceFile } from '@defuse/front-end';
import { buildOf, buildsFrom, buildsHintOf, keepBuild, type Builds } from './builds';
import { gainsOnSourceEdit, isWorthStoring } from './costs';
import { headerGround } from './grounds';
import { compileHeaderEdit } from './header-edit/short-path';
import { compiledOf } from './rest';
import { compileChangedBodies, orReason } from './short-path';
import { checkDirectives } from './text';

/** It keeps the build for the short path. `reason` is why no faster one applies. */
export async function compileInFull(
  clang: Clang,
  source: SourceFile,
  continuity: Continuity,
  reason: string,
): Promise<FrontEndResult> {
  const { identity, isResident } = continuity;
  const { output, ...run } = await clang.runOnSource('-emit-llvm', EMIT_IR);
  const result = { ...run, ...compiledOf(output.toString('latin1'), run.diagnostics) };
  const build = buildOf(source, result);
  const isWanted = isWorthStoring(build) || (!isResident && continuity.wasBuilt);
  await keepBuild(clang, identity, build, isWanted && !(await continuity.isOneOff()));
  return { ...result, choice: { frontEnd: 'full', frontEndReason: reason } };
}

/** Undefined where it does not apply, or would not gain. Throws `Doubt`. */
async function compileShort(
  clang: Clang,
  source: SourceFile,
  continuity: Continuity,
  builds: Builds,
  reason: string,
): Promise<FrontEndResult | undefined> {
  const { latest } = builds;
  if (latest.headers.volatile.length > 0) return undefined;
  const verdict = clang.scope.inputs.snapshot().verify(latest.headers);
  if (verdict.change)
    return latest.text === source.text ? compileHeaderEdit(clang, continuity, latest, verdict.change) : undefined;
  if (!gainsOnSourceEdit(latest, source.text)) return undefined;
  checkDirectives(latest.text, source.text);
  const ground = await headerGround(clang, continuity, latest.outline ? [source.text] : [source.text, latest.text]);
  const isRenewed = clang.scope.inputs.snapshot().isTouched(latest.headers);
  const known = isRenewed ? buildsFrom({ ...latest, headers: verdict.reads }) : builds;
  const short = await compileChangedBodies(clang, source, continuity, known, ground);
  return { ...short, choice: { ...short.choice, frontEndReason: `${reason}, and ${short.choice.frontEndReason}` } };
}

/** `reason` is why there is no preamble. */
export async function compileWithoutPreamble(
  clang: Clang,
  source: SourceFile,
  continuity: Continuity,
  reason: string,
): Promise<FrontEndResult> {
  const builds = await clang.scope.recall(buildsHintOf(continuity.identity));
  const short = builds && (await orReason(clang, () => compileShort(clang, source, continuity, builds, reason)));
  if (typeof short === 'object') return short;
  return compileInFull(clang, source, continuity, short === undefined ? reason : `${reason}, and ${short}`);
}
