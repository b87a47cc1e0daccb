/** The order of a compile that the local cache could not answer, from top to bottom. */
import type { Clang, Toolchain } from '@defuse/driver';
import type * as ByFunction from './by-function';
import { fallbackFor, type Fallback } from './fallback';
import type { CompileJob } from './job';
import { findPortable } from './portable/for-clang';
import type { Product } from './product';
import type { Services } from './services';
import { decideSplit, isUnedited, wasSplitHintOf } from './split-decision';
import { compileWhole } from './whole-file';

export async function produce(
  clang: Clang,
  toolchain: Toolchain,
  job: CompileJob,
  services: Services,
): Promise<Product> {
  const [{ scope }, { pipeline }, { store, background }] = [clang, job, services];
  const hint = wasSplitHintOf(job.name);
  const wasSplit = (await scope.recall(hint)) ?? false;
  const past = { wasSplit, isUnedited: await isUnedited(clang) };

  // Nobody else has an edit yet.
  const isEdit = wasSplit && (!store.remote || job.watch?.wasBuilt);
  const byFunction = (): Promise<typeof ByFunction> => import('./by-function');
  const looksUp = !isEdit || (await (await byFunction()).mayGainByPreprocessing(clang, toolchain, job));
  const { found, record, sources, dependencies } = looksUp
    ? await findPortable(clang, toolchain, pipeline, services)
    : {};
  if (found) return { ...found, dependencies };

  const whole = (fallback: Fallback): Promise<Product> => compileWhole(clang, toolchain, pipeline, fallback, services);
  const { fallback, confirm } = await decideSplit(clang, toolchain, pipeline, past, sources);
  const product = fallback
    ? await whole(fallback)
    : await (
        await byFunction()
      )
        .compileByFunction(clang, toolchain, job, services, wasSplit, confirm)
        .catch((error) => whole(fallbackFor(error, clang, toolchain)));

  if (wasSplit !== (product.summary.mode === 'functions')) scope.keep(hint, !wasSplit);
  if (!product.printed) record?.offer(product, scope.inputs.reads(), background);
  return product;
}
