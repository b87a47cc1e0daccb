/**
 * Makes seeded edits to real C and C++, and builds each version with debug information. The last object must be the
 * clean build's, byte for byte, and its DWARF must pass the verifier and say what clang's says.
 *
 *   npx tsx tools/differential/debug-info.ts [SEED] [EDITS] [PART OF A CASE'S NAME]
 */
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { defuseCommand, removeScratchFolders, runOk, scratchFolder } from '@defuse/testing';
import { BODY_EDITS, OTHER_BODY_EDITS, SourceEditor } from '../edits';
import { compareWithClang, type Comparison } from './debug-info/compare';

interface Case {
  readonly compiler: string;
  readonly flags: readonly string[];
  /** Puts the files into a folder, and returns the one to compile and then the headers that may be edited. */
  prepare(folder: string): string[];
}

export interface Outcome extends Comparison {
  /** How many functions each edit rebuilt. */
  readonly rebuilt: readonly number[];
}

export function stbLibrary(name: string): Case['prepare'] {
  return (folder) => {
    const source = join(folder, `${name}.c`);
    writeFileSync(
      source,
      `#define ${name.toUpperCase()}_IMPLEMENTATION\n${readFileSync(`/usr/include/stb/${name}.h`, 'latin1')}`,
      'latin1',
    );
    return [source];
  };
}

function googleTest(folder: string): string[] {
  cpSync('/usr/src/googletest/googletest', folder, { recursive: true });
  return ['gtest-all.cc', 'gtest.cc', 'gtest-port.cc'].map((name) => join(folder, 'src', name));
}

function formatting(folder: string): string[] {
  cpSync('/usr/include/fmt', join(folder, 'fmt'), { recursive: true });
  const lines = [
    '#define FMT_HEADER_ONLY',
    '#include <map>',
    '#include <variant>',
    '#include "fmt/format.h"',
    'int main(int count, char **words) {',
    '  std::map<std::string, std::variant<int, double>> table{{words[0], count}};',
    '  for (auto &[name, value] : table) fmt::print("{} {:.2f}\\n", name, 1.5 * std::get<int>(value));',
    '  return 0;',
    '}',
  ];
  writeFileSync(join(folder, 'table.cpp'), `${lines.join('\n')}\n`);
  return [join(folder, 'table.cpp'), join(folder, 'fmt/format.h')];
}

const CASES: Readonly<Record<string, Case>> = {
  'stb_image, clang 19': { compiler: 'clang-19', flags: ['-O2', '-g'], prepare: stbLibrary('stb_image') },
  'stb_truetype, clang 14': { compiler: 'clang-14', flags: ['-O2', '-gdwarf-4'], prepare: stbLibrary('stb_truetype') },
  'stb_image_write, clang 22': { compiler: 'clang-22', flags: ['-O3', '-g'], prepare: stbLibrary('stb_image_write') },
  'fmt, clang 22': { compiler: 'clang++-22', flags: ['-std=c++20', '-O2', '-g'], prepare: formatting },
  'fmt, clang 14': { compiler: 'clang++-14', flags: ['-std=c++17', '-O1', '-gdwarf-4'], prepare: formatting },
  'GoogleTest, clang 19': { compiler: 'clang++-19', flags: ['-O2', '-g'], prepare: googleTest },
};

export function editAndCompare({ compiler, flags: given, prepare }: Case, seed: number, count: number): Outcome {
  const folder = scratchFolder();
  const [source, ...headers] = prepare(folder);
  const flags = [...given, '-w', `-I${folder}`, `-I${folder}/include`];
  const faults: string[] = [];
  const build = (output: string, cache: string): number => {
    const env = { ...process.env, DEFUSE_CACHE_DIR: join(folder, cache), DEFUSE_SPLIT: 'always' };
    const args = [defuseCommand, 'build', source, '-o', output, '--cc', compiler, '--json', '--', ...flags];
    const result = JSON.parse(runOk(process.execPath, args, { cwd: folder, env })) as {
      reason?: string;
      rebuilt: string[] | null;
    };
    if (!result.rebuilt) faults.push(`compiled whole: ${result.reason}`);
    return result.rebuilt?.length ?? 0;
  };
  build('ours.o', 'cache');
  const editor = new SourceEditor({ compiler, flags, source, headers, seed });
  const rebuilt = Array.from({ length: count }, () => {
    const { path, contents } = editor.next([...BODY_EDITS, ...OTHER_BODY_EDITS]);
    writeFileSync(path, contents);
    return build('ours.o', 'cache');
  });
  build('clean.o', 'empty-cache');
  runOk(compiler, [...flags, '-c', source, '-o', 'theirs.o'], { cwd: folder });
  const [ours, clean, theirs] = ['ours.o', 'clean.o', 'theirs.o'].map((name) => join(folder, name));
  if (!readFileSync(ours).equals(readFileSync(clean))) faults.push('the incremental build differs from the clean one');
  const comparison = compareWithClang(ours, theirs, !flags.includes('-O0'));
  return { ...comparison, rebuilt, faults: [...faults, ...comparison.faults] };
}

if (require.main === module) {
  const [seed = '1', count = '5', wanted = ''] = process.argv.slice(2);
  for (const [name, each] of Object.entries(CASES).filter(([title]) => title.includes(wanted))) {
    const { source, code, rebuilt, faults } = editAndCompare(each, Number(seed), Number(count));
    console.log(
      `${name}: rebuilt ${rebuilt.join(', ')}; ${source} facts of source, ${code} of code; ${faults.length} faults`,
    );
    for (const fault of faults.slice(0, 10)) console.log(`  ${fault.slice(0, 400)}`);
    if (faults.length > 0) process.exitCode = 1;
    else removeScratchFolders();
  }
}
