/**
 * Where clang 21 or later loads a reference, it gives the alignment of the target only if that class is complete by
 * then, which any other body may decide. Each access through the reference has an alignment of its own.
 */
import type { ScannedModule } from './scan';
import { outsideStrings } from './syntax';

const ALIGNED = outsideStrings('(, !nonnull !\\d+), !align !\\d+');

export function withoutReferenceAlignments(scanned: ScannedModule): ScannedModule {
  const producer = scanned.metadata[Number(/\d+/.exec(scanned.namedMetadata.get('llvm.ident') ?? '')?.[0])];
  if (!producer?.includes('clang version')) return scanned;
  const globals = scanned.globals.map((text) =>
    text.includes(', !align !') ? text.replace(ALIGNED, (token, kept?: string) => kept ?? token) : text,
  );
  return { ...scanned, globals };
}
