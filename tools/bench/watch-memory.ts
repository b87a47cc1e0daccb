/**
 * The watcher's memory, its workers' included, after 50 saves and after 1,000. It fails if that grew by over a fifth.
 * Usage: npm run build && npx tsx tools/bench/watch-memory.ts [SAVES] [SEED] [STB_LIBRARY]
 */
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { removeScratchFolders, scratchFolder } from '@defuse/testing';
import { BODY_EDITS, SourceEditor, type EditKind } from '../edits';
import { Watcher } from '../edits/builders';
import { residentBytes } from './support/memory';
import { figure, printTable, times } from './support/table';
import { median } from './support/timing';

const [saves = 1000, seed = 1] = process.argv.slice(2, 4).map(Number);
const library = `stb_${process.argv[4] ?? 'image'}`;
const EARLY = 50;
const LIMIT = 1.2;
/** The collector makes memory rise and fall, so a reading is the median over this many saves. */
const WINDOW = 10;
/** As many insertions are undone as are made, so that the file keeps its size. */
const KINDS: readonly EditKind[] = [...BODY_EDITS, 'undo', 'undo', 'undo', 'undo'];

async function main(): Promise<void> {
  const [folder, source, compiler, flags] = [
    scratchFolder(),
    'main.c',
    'clang-19',
    ['-O2', `-D${library.toUpperCase()}_IMPLEMENTATION`, '-DNDEBUG'],
  ];
  copyFileSync(`/usr/include/stb/${library}.h`, join(folder, source));
  const editor = new SourceEditor({ compiler, flags, source: join(folder, source), seed });
  const watcher = new Watcher({
    folder,
    source,
    compiler,
    flags,
    variables: { DEFUSE_CACHE_DIR: scratchFolder(), DEFUSE_SPLIT: 'always' },
  });
  const readings: number[] = [];
  const after = (count: number): number => median(readings.slice(count - WINDOW, count)) / 2 ** 20;
  try {
    await watcher.next();
    while (readings.length < saves) {
      watcher.save(source, editor.next(KINDS).contents);
      const { result, diagnostics } = await watcher.next();
      if (!result.ok) throw new Error(diagnostics);
      readings.push(residentBytes(watcher.child.pid as number));
      if (readings.length % EARLY === 0)
        console.error(`${readings.length} saves: ${figure(after(readings.length))} MB`);
    }
  } finally {
    await watcher.stop();
  }
  const [early, late] = [after(EARLY), after(saves)];
  const row = [
    `\`${library}.h\`, \`-O2\``,
    `${figure(early)} MB`,
    `${figure(late)} MB`,
    times(late / early),
    `≤ ${LIMIT} ×`,
  ];
  printTable(
    ['Memory of the watcher and its workers', `After ${EARLY} saves`, `After ${figure(saves)}`, 'Result', 'Target'],
    [row],
  );
  if (!(late <= early * LIMIT)) process.exitCode = 1;
}

void main().finally(removeScratchFolders);
