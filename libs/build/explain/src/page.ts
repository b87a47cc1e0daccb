/** The page as one file. It can load nothing from anywhere: its policy allows only its own script and style. */
import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { Report } from './report';

const ROWS_PER_BLOCK = 128;
/** In characters of JSON, which pack to about a twentieth. Functions beyond it are on the map, but have no details. */
const DETAIL_BUDGET = 200_000_000;

/** The bundler puts these beside the command. */
function asset(extension: 'js' | 'css'): string {
  return readFileSync(join(__dirname, `report-page.${extension}`), 'utf8');
}

/** Without `data`, the page asks the server that it came from. */
export function pageHtml(data?: string): string {
  const [script, style] = [asset('js'), asset('css')];
  const allow = (text: string): string => `'sha256-${hash('sha256', text, 'base64')}'`;
  const policy = `default-src 'none'; script-src ${allow(script)}; style-src ${allow(style)}; img-src data:; base-uri 'none'${data === undefined ? "; connect-src 'self'" : ''}`;
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>Defuse report</title>
<style>${style}</style>
</head>
<body>
<noscript>This report is drawn by a script that the page holds. Allow scripts to see it.</noscript>
${data ?? ''}
<script>${script}</script>
</body>
</html>
`;
}

/** Details go in for the functions that `names` find first, then for the rebuilt ones, then by cost. */
async function detailBlocks(report: Report, names: readonly string[]): Promise<string[]> {
  const { functions } = report;
  const wanted = new Set(names.flatMap((name) => report.rowsNamed(name)));
  const urgency = functions.map(({ state }, row) => (wanted.has(row) ? 2 : state === 'rebuilt' ? 1 : 0));
  const blocks: string[][] = [];
  let size = 0;
  for (const row of [...functions.keys()].sort((left, right) => urgency[right] - urgency[left] || left - right)) {
    if (size > DETAIL_BUDGET) break;
    const member = `"${row}":${JSON.stringify((await report.detail(row)) ?? null)}`;
    (blocks[Math.floor(row / ROWS_PER_BLOCK)] ??= []).push(member);
    size += member.length;
  }
  const pack = async (members: string[], index: number): Promise<string> =>
    `<script type="text/plain" id="details-${index}">${(await promisify(gzip)(`{${members.join()}}`)).toString('base64')}</script>`;
  return (await Promise.all(blocks.map(pack))).filter(Boolean);
}

export async function reportHtml(report: Report, wanted: readonly string[]): Promise<string> {
  // Without `<`, no name can end the element that holds the data.
  const overview = JSON.stringify(await report.overview()).replaceAll('<', '\\u003c');
  return pageHtml(
    [
      `<script type="application/json" id="overview" data-rows-per-block="${ROWS_PER_BLOCK}">${overview}</script>`,
      ...(await detailBlocks(report, wanted)),
    ].join('\n'),
  );
}
