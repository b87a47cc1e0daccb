/** The projects that are replayed: how each is configured, built and tried. */
import { readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { runOk } from '@defuse/testing';

export type Configuration = 'RelWithDebInfo' | 'Debug';

export interface Tree {
  readonly source: string;
  readonly build: string;
  readonly configuration: Configuration;
  /** The launcher and the compiler, for C and for C++. */
  readonly launcher: string;
  readonly compilers: readonly [string, string];
  readonly env: NodeJS.ProcessEnv;
}

/** An edit of an inline body in a header that most files include, and the start of a declaration there. */
export type HeaderEdit = readonly [path: string, before: string, after: string, declaration: string];

export interface Project {
  /** Debian's source package. */
  readonly package: string;
  configure(tree: Tree): void;
  /** Runs in the build folder. */
  command(tree: Tree): readonly string[];
  /** Runs what was built, and returns what must be the same whoever compiled it. */
  use(tree: Tree): string;
  /** For a project without patches of its own: the sources that get seeded edits. */
  readonly edited?: RegExp;
  readonly headerEdit?: HeaderEdit;
}

const JOBS = `-j${availableParallelism()}`;
const LLD = '-fuse-ld=lld';

function withCmake(target: string, options: readonly string[]): Pick<Project, 'configure' | 'command'> {
  return {
    configure({ source, build, configuration, launcher, compilers, env }) {
      const settings = [
        `BUILD_TYPE=${configuration}`,
        'EXPORT_COMPILE_COMMANDS=ON',
        ...['C', 'CXX'].flatMap((name, at) => [
          `${name}_COMPILER=${compilers[at]}`,
          `${name}_COMPILER_LAUNCHER=${launcher}`,
        ]),
        ...['EXE', 'SHARED'].map((kind) => `${kind}_LINKER_FLAGS=${compilers[0] === 'gcc' ? '' : LLD}`),
      ];
      const definitions = [...settings.map((setting) => `CMAKE_${setting}`), ...options].map((each) => `-D${each}`);
      runOk('cmake', ['-S', source, '-B', build, '-G', 'Ninja', ...definitions], { env });
    },
    command: () => ['ninja', JOBS, target],
  };
}

const PDF = `%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 40 30]/Contents 4 0 R>> endobj
4 0 obj <</Length 35>> stream
0.5 g 5 5 m 35 8 l 20 25 l h B    
endstream endobj
trailer <</Root 1 0 R>>
`;

export const PROJECTS: Readonly<Record<string, Project>> = {
  libxml2: {
    package: 'libxml2',
    ...withCmake(
      'LibXml2',
      ['PYTHON', 'TESTS', 'ICU', 'LZMA', 'ZLIB'].map((name) => `LIBXML2_WITH_${name}=OFF`),
    ),
    use({ build, env }) {
      runOk('ninja', ['xmllint'], { cwd: build, env });
      const input = '<!DOCTYPE a [<!ENTITY e "7">]><a><b n="&e;"/><b n="35"/></a>';
      return runOk('./xmllint', ['--noent', '--xpath', 'sum(//b/@n)', '-'], { cwd: build, input });
    },
  },
  poppler: {
    package: 'poppler',
    ...withCmake('poppler', [
      ...['BOOST', 'QT5', 'QT6', 'GLIB', 'CPP', 'LIBCURL'].map((name) => `ENABLE_${name}=OFF`),
      ...['LIBOPENJPEG', 'CMS'].map((name) => `ENABLE_${name}=none`),
    ]),
    headerEdit: ['goo/gmem.h', 'if (count == 0) {', 'if (count == 0 && size != 0) {', '/// Same as malloc'],
    use({ build, env }) {
      runOk('ninja', ['pdftoppm'], { cwd: build, env });
      writeFileSync(join(build, 'shape.pdf'), PDF);
      runOk('utils/pdftoppm', ['-gray', '-singlefile', 'shape.pdf', 'shape'], { cwd: build });
      return readFileSync(join(build, 'shape.pgm'), 'latin1');
    },
  },
  redis: {
    package: 'redis',
    configure: () => undefined,
    command: ({ source, configuration, launcher, compilers }) => [
      ...['make', JOBS, '-C', join(source, 'src'), 'redis-server', `CC=${launcher} ${compilers[0]}`],
      // jemalloc is a project of its own, with its own configure.
      ...[`LDFLAGS=${LLD}`, 'MALLOC=libc', ...(configuration === 'Debug' ? ['OPTIMIZATION=-O0'] : [])],
    ],
    use({ source, build }) {
      const client = 'redis-cli -s socket';
      const script = `"$0" --port 0 --unixsocket socket > log & until ${client} ping > ping 2>&1; do kill -0 $! || exit; done
        ${client} rpush list 3 1 2; ${client} sort list; ${client} eval 'return 6 * 7' 0; ${client} shutdown nosave; wait`;
      return runOk('sh', ['-c', script, join(source, 'src/redis-server')], { cwd: build });
    },
  },
  ninja: {
    package: 'ninja-build',
    ...withCmake('ninja', ['BUILD_TESTING=OFF']),
    edited: /\/src\/(?!.*(?:lexer|depfile_parser|browse))[^/]*\.cc$/,
    headerEdit: [
      'src/string_piece.h',
      'return len_ ? std::string',
      'return len_ && str_ ? std::string',
      'struct StringPiece {',
    ],
    use: ({ build }) => runOk('./ninja', ['-t', 'rules'], { cwd: build }),
  },
};
