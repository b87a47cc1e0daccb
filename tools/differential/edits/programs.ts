/** The programs that are edited. A seed picks one, and the cheap ones come most often. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runOk, scratchFolder, type Random } from '@defuse/testing';
import { copySqlite } from '../../bench/support/inputs';
import { pickDirectives } from '../../edits/pragmas';
import { generateC, generateCxx, OWN_FOLDERS, OWN_INCLUDES, writeLines, writeOwnHeaders } from './generated';
import type { Generated, Library } from './generated';

export interface Program {
  readonly source: string;
  /** Those that are edited too. */
  readonly headers: readonly string[];
  readonly flags: readonly string[];
  /** What the linker needs beside the object. */
  readonly libraries: readonly string[];
  /** It was not written for these edits: its own code is not run, since an edit may make it misbehave. */
  readonly isReal: boolean;
  /** A build from an empty cache takes seconds. */
  readonly isHeavy: boolean;
}

type Input = (folder: string, random: Random) => Program;

const GOOGLE_TEST = '/usr/src/googletest/googletest';
const built = new Map<string, string>();

function objectOf(compiler: string, args: readonly string[], input?: string): string {
  const key = [...args, input].join(' ');
  if (!built.has(key)) {
    const object = join(scratchFolder(), 'library.o');
    runOk(compiler, [...args, '-fPIC', '-c', '-o', object], { input });
    built.set(key, object);
  }
  return built.get(key) as string;
}

function generated(source: string, generate: (random: Random) => Generated, rest: () => Partial<Program>): Input {
  return (folder, random) => {
    const { declarations, includes, code } = generate(random);
    writeOwnHeaders(folder, random, declarations, random.chance(0.35));
    const leading = random.chance(0.4) ? pickDirectives(random) : [];
    writeLines(folder, source, ['// A program to edit.', ...leading, ...includes, ...OWN_INCLUDES, '', ...code]);
    const { flags = [], ...others } = rest();
    const plain = { source, headers: ['own.h'], libraries: [], isReal: false, isHeavy: false };
    return { ...plain, ...others, flags: [...OWN_FOLDERS, ...flags] };
  };
}

function overLibrary(library: Library, rest: () => Partial<Program> = () => ({})): Input {
  const generate = (random: Random): Generated => generateCxx(random, library);
  return generated('main.cpp', generate, () => ({ isHeavy: true, ...rest() }));
}

function real(folder: string, random: Random, text: string, flags: readonly string[], headers: string[] = []): Program {
  writeOwnHeaders(folder, random, [], false);
  writeLines(folder, 'main.c', [...OWN_INCLUDES, text]);
  return {
    source: 'main.c',
    headers: ['own.h', ...headers],
    flags: [...OWN_FOLDERS, ...flags],
    libraries: [objectOf('clang-19', ['-x', 'c', '-'], 'int main(void) { return 0; }')],
    isReal: true,
    isHeavy: true,
  };
}

/** A library in one header, compiled through a file that includes it or as a file of its own. */
function stb(name: string, switchedOn: string): Input {
  return (folder, random) => {
    const header = `stb_${name}.h`;
    const text = readFileSync(`/usr/include/stb/${header}`, 'latin1');
    if (random.chance(2 / 3)) return real(folder, random, text, [`-D${switchedOn}`]);
    writeLines(folder, header, [text]);
    return real(folder, random, `#include "${header}"`, [`-D${switchedOn}`], [header]);
  };
}

function csmith(folder: string, random: Random): Program {
  const limits = '--max-funcs 12 --max-block-depth 3 --max-expr-complexity 5'.split(' ');
  // A program with only `main` and one function leaves nothing to blank.
  let text = '';
  while (text.length < 25_000 || text.length > 60_000)
    text = runOk('csmith', ['--seed', String(random.between(1, 2 ** 30)), ...limits], { cwd: folder });
  return real(folder, random, text, ['-I/usr/include/csmith', '-Dmain=csmith_main']);
}

const SMALL_LIBRARIES: readonly Library[] = [
  { includes: [], specials: [] },
  { includes: ['#include <cstdio>', '#include <cstddef>'], specials: ['  std::printf("%u\\n", x);'] },
  { includes: ['#include <utility>', '#include <cstring>'], specials: ['  x += std::make_pair(x, 2u).second;'] },
];

export const INPUTS: Readonly<Record<string, Input>> = {
  'generated-c': generated('main.c', generateC, () => ({})),
  csmith,
  'stb-image': stb('image', 'STB_IMAGE_IMPLEMENTATION'),
  'stb-image-write': stb('image_write', 'STB_IMAGE_WRITE_IMPLEMENTATION'),
  'stb-truetype': stb('truetype', 'STB_TRUETYPE_IMPLEMENTATION'),
  'stb-vorbis': stb('vorbis', 'STB_VORBIS_NO_STDIO'),
  sqlite: (folder, random) => real(folder, random, readFileSync(copySqlite(folder), 'latin1'), []),
  'generated-c++': generated(
    'main.cpp',
    (random) => generateCxx(random, random.pick(SMALL_LIBRARIES)),
    () => ({}),
  ),
  fmt: overLibrary(
    {
      includes: ['#include <fmt/core.h>'],
      code: ['static const std::string greeting = fmt::format("{:>8}", "hello");'],
      specials: ['  x += fmt::format("{:x} {}", x, greeting).size();', '  fmt::print("{:.2f}\\n", x / 8.0);'],
    },
    () => ({ libraries: ['-lfmt'] }),
  ),
  googletest: overLibrary(
    {
      includes: ['#include <gtest/gtest.h>'],
      code: [
        'TEST(Counter, Advances) {',
        '  unsigned x = 2;',
        '  x += counter.next(x) + 1;',
        '  EXPECT_EQ(x, 0u) << "shown with its line";',
        '}',
        'static int runTests() {',
        '  GTEST_FLAG_SET(print_time, false);',
        '  testing::InitGoogleTest();',
        '  return RUN_ALL_TESTS();',
        '}',
        'static const int failures = runTests();',
      ],
      specials: ['  x += testing::PrintToString(x).size() + failures;'],
    },
    () => {
      const flags = ['-isystem', `${GOOGLE_TEST}/include`];
      return {
        flags,
        libraries: [objectOf('clang++-19', [...flags, `-I${GOOGLE_TEST}`, `${GOOGLE_TEST}/src/gtest-all.cc`])],
      };
    },
  ),
  json: overLibrary({
    includes: ['#include <nlohmann/json.hpp>'],
    code: ['static nlohmann::json record = 5;'],
    specials: ['  record = x;\n  x += record.size();'],
  }),
};

/** Each name, spread evenly, as often as its share says. */
function rotation(shares: Record<string, number>): string[] {
  return Object.entries(shares)
    .flatMap(([name, share]) => Array.from({ length: share }, (_, index) => ({ name, at: (index + 0.5) / share })))
    .sort((left, right) => left.at - right.at)
    .map(({ name }) => name);
}

/** One turn is 1,000 edits. Clang takes half a minute for each edit of SQLite, which comes only when it is asked for. */
export const ROTATIONS = {
  c: rotation({
    'generated-c': 30,
    csmith: 5,
    'stb-image-write': 2,
    'stb-image': 1,
    'stb-truetype': 1,
    'stb-vorbis': 1,
  }),
  'c++': rotation({ 'generated-c++': 30, fmt: 5, googletest: 3, json: 2 }),
};
