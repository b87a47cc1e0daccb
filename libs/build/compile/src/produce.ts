/** The order of a compile that the local cache could not answer, from top to bottom. */
import type { Clang, Toolchain } from '@defuse/driver';
import { fallbackFor, type Fallback } from './fallback';
import type { CompileJob } from './job';
import type { Product } from './product';
import type { Services } from './services';
import { decideSplit } from './split-decision';
import { compileWhole } from './whole-file';

export async function produce(
  clang: Clang,
  toolchain: Toolchain,
  job: CompileJob,
  services: Services,
): Promise<Product> {
  // After a save in the watcher, nobody else is likely to have the file.
  const asksOthers = services.store.remote && !job.watch?.wasBuilt;
  const shared = asksOthers
    ? await (await import('./shared-product')).SharedProduct.of(clang, toolchain, job.pipeline, services.store)
    : undefined;
  const fetched = await shared?.find();
  if (fetched) return fetched;

  const whole = (fallback: Fallback): Promise<Product> =>
    compileWhole(clang, toolchain, job.pipeline, fallback, services);
  const { fallback, confirm } = await decideSplit(clang, toolchain, job, shared?.sources);
  const product = fallback
    ? await whole(fallback)
    : await (
        await import('./by-function')
      )
        .compileByFunction(clang, toolchain, job, services, confirm)
        .catch((error) => whole(fallbackFor(error, clang, toolchain)));

  shared?.offer(product, clang.scope.inputs.reads(), services.background);
  return product;
}
