/** What every front end is given and gives: from one source file to the compiler's IR, indexed. */
import { indexWithDebugInfo, type IndexedModule } from '@defuse/debug-info';
import type { Clang, SourceRun, Transcript } from '@defuse/driver';
import type { Reads } from '@defuse/inputs';
import { scanModule, type IndexMemo } from '@defuse/units';

/** Which front end read the source, and why, as a result line says it. */
export interface FrontEndChoice {
  readonly frontEnd?: 'short' | 'preamble' | 'full';
  readonly frontEndReason?: string;
}

export interface FrontEndResult extends IndexedModule, Transcript {
  /** All that the module rests on. They are also recorded in the scope. */
  readonly reads: Reads;
  readonly choice: FrontEndChoice;
}

/** The source as it was when the compile began. */
export class SourceFile {
  private decoded?: string;

  constructor(
    readonly path: string,
    readonly content: Buffer,
  ) {}

  /** With one byte to a character. */
  get text(): string {
    return (this.decoded ??= this.content.toString('latin1'));
  }
}

/** What a front end knows of the builds before and after this one. */
export interface Continuity {
  /** Covers the file, its output, the compiler and the flags. Builds with one identity may lean on each other. */
  readonly identity: string;
  /** Covers the compiler, the flags, and the folder and the extension of the file. */
  readonly setting: string;
  /** The compiler's version. */
  readonly major: number;
  /** Whether the file's last build was by function too. */
  readonly wasBuilt: boolean;
  /** Whether this process will serve the next build too. */
  readonly isResident: boolean;
  /** Whether this machine is unlikely to build the file again. */
  isOneOff(): Promise<boolean>;
  /** Whether the file is likely to be edited, with its headers as they are, before any such edit has been seen. */
  expectsEdits(): boolean;
  /**
   * Asks for work that this build does not wait for. A resident process does it in a pause, if at all. The `Clang`
   * outlives the request, and records nothing for it.
   */
  inBackground(work: (clang: Clang) => Promise<void>): void;
}

/** A faster way for one language. It must give what the full front end would, and runs that where in doubt. */
export type FrontEnd = (clang: Clang, source: SourceFile, continuity: Continuity) => Promise<FrontEndResult>;

export const EMIT_IR = ['-disable-llvm-passes', '-discard-value-names'];

export function indexIr(text: string, memo?: IndexMemo): IndexedModule {
  return indexWithDebugInfo(scanModule(text), memo);
}

export function indexRun({ output, ...run }: SourceRun): Omit<FrontEndResult, 'choice'> {
  return { ...indexIr(output.toString('latin1')), ...run };
}

/** `reason` is why no faster one applies. */
export async function fullFrontEnd(clang: Clang, reason: string): Promise<FrontEndResult> {
  const run = await clang.runOnSource('-emit-llvm', EMIT_IR);
  return { ...indexRun(run), choice: { frontEnd: 'full', frontEndReason: reason } };
}
