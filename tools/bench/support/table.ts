/** Three significant digits, without an exponent. */
export function figure(value: number): string {
  return value >= 100 ? Math.round(value).toLocaleString('en') : value.toPrecision(3);
}

export function seconds(value: number): string {
  return value < 1 ? `${figure(value * 1000)} ms` : `${figure(value)} s`;
}

export function times(ratio: number): string {
  return `${figure(ratio)} ×`;
}

/** A row of the peer's figure, ours, and ours as a multiple of the peer's. */
export function besideRow(label: string, [peer, own]: readonly number[], format = seconds): string[] {
  return [label, format(peer), format(own), own < peer / 2 ? `${times(peer / own)} faster` : times(own / peer)];
}

/** Prints a Markdown table whose first column is text and whose others are figures. */
export function printTable(heading: readonly string[], rows: readonly (readonly string[])[]): void {
  const rule = heading.map((_, column) => (column === 0 ? '---' : '---:'));
  console.log(`${[heading, rule, ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n')}\n`);
}
