/** What the compile of one file gives, and how that is stored. */
import type { Invocation, Transcript } from '@defuse/driver';
import type { FrontEndChoice } from '@defuse/front-end';
import { putBlob, type LocalTier, type Store } from '@defuse/graph';
import type { GraphWork } from '@defuse/history';
import type { BuildResult } from './result';

export interface Product extends Omit<Transcript, 'sources'> {
  readonly object: Buffer;
  readonly summary: Pick<BuildResult, 'mode' | 'reason' | 'functions'>;
  /** Its name in the history, by which a hit says which state of the file it brought back. */
  readonly compile?: string;
  /** Absent where it came from a cache. */
  readonly making?: Making;
}

export interface Making extends Pick<Transcript, 'sources'> {
  readonly rebuilt?: readonly string[];
  readonly graph?: GraphWork;
  readonly choice?: FrontEndChoice;
}

export interface StoredProduct extends Pick<Product, 'summary' | 'compile'> {
  readonly object: string;
  /** Texts hold one byte to a character. */
  readonly diagnostics: string;
  readonly printed?: string;
  readonly dependencies?: string;
  readonly presentation: string;
}

/** These shape only how diagnostics look, so a compile that has none serves a terminal and a pipe alike. */
export function isPresentation({ name }: { name: string }): boolean {
  return /^-f(?:(?:no-)?color-diagnostics|diagnostics-color(?:=.*)?|ansi-escape-codes|message-length=.*)$/.test(name);
}

export const presentationOf = (invocation: Invocation): string => invocation.flags(isPresentation).join(' ');

export async function saveProduct(product: Product, invocation: Invocation, store: LocalTier): Promise<StoredProduct> {
  return {
    object: await putBlob(store, product.object),
    summary: product.summary,
    compile: product.compile,
    diagnostics: product.diagnostics.toString('latin1'),
    printed: product.printed?.toString('latin1'),
    dependencies: product.dependencies?.toString('latin1'),
    presentation: presentationOf(invocation),
  };
}

export async function loadProduct(
  stored: StoredProduct,
  invocation: Invocation,
  store: Store,
): Promise<Product | undefined> {
  if (stored.diagnostics !== '' && stored.presentation !== presentationOf(invocation)) return undefined;
  const [object] = await store.get([stored.object]);
  const [diagnostics, printed, dependencies] = [stored.diagnostics, stored.printed, stored.dependencies].map((text) =>
    text === undefined ? undefined : Buffer.from(text, 'latin1'),
  );
  const { summary, compile } = stored;
  return object && { object, summary, compile, diagnostics: diagnostics as Buffer, printed, dependencies };
}
