/**
 * Runs the manual's examples. In each page, a block fenced as `LANG file=NAME` is written to that file, and one
 * fenced as `sh run` is run, in order, in a folder that holds a copy of `examples`.
 */
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import {
  cleanEnvironment,
  defuseCommand,
  removeScratchFolders,
  runOk,
  scratchFolder,
  workspaceRoot,
} from '@defuse/testing';

afterAll(removeScratchFolders);

const pages = [
  'README.md',
  ...readdirSync(join(workspaceRoot, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
const read = (page) => readFileSync(join(workspaceRoot, page), 'utf8');
const blocksOf = (page) =>
  [...read(page).matchAll(/^```\w+ (?:run|file=(\S+))\n([^]*?)^```$/gm)].map(([, file, text]) => ({ file, text }));

test.each(pages.filter((page) => blocksOf(page).length > 0))('the examples of %s run', (page) => {
  const [folder, tools] = [scratchFolder(), scratchFolder()];
  cpSync(join(workspaceRoot, 'examples'), join(folder, 'examples'), { recursive: true });
  symlinkSync(defuseCommand, join(tools, 'defuse'));
  const env = {
    ...cleanEnvironment(),
    PATH: `${tools}:${process.env.PATH}`,
    DEFUSE_CACHE_DIR: scratchFolder(),
  };
  for (const { file, text } of blocksOf(page)) {
    if (file === undefined) runOk('bash', ['-e', '-o', 'pipefail', '-c', text], { cwd: folder, env });
    else {
      mkdirSync(dirname(join(folder, file)), { recursive: true });
      writeFileSync(join(folder, file), text);
    }
  }
});

test.each(pages)('the links of %s lead somewhere', (page) => {
  const anchorsOf = (path) =>
    [...readFileSync(path, 'utf8').matchAll(/^#+ (.*)$/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const prose = read(page).replace(/^```[^]*?^```$|`[^`\n]*`/gm, '');
  const broken = [...prose.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].filter(([, target, anchor]) => {
    const path = target === '' ? join(workspaceRoot, page) : join(workspaceRoot, dirname(page), target);
    return !existsSync(path) || (anchor !== undefined && !anchorsOf(path).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});
