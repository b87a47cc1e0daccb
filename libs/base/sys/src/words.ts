const PIECE = /\s+|'([^']*)'|"((?:[^"\\]|\\[^])*)"|\\(\r\n|[^])|([^\s'"\\]+)/y;

/** Splits as a POSIX shell would, without expansions. Undefined if a quote is left open. */
export function splitCommand(command: string): string[] | undefined {
  const words: string[] = [];
  let inWord = false;
  for (PIECE.lastIndex = 0; PIECE.lastIndex < command.length;) {
    const match = PIECE.exec(command);
    if (!match) return undefined;
    if (match[3] === '\n' || match[3] === '\r\n') continue;
    const text = match[1] ?? match[2]?.replace(/\\(?:\n|(["\\$`]))/g, '$1') ?? match[3] ?? match[4];
    if (text !== undefined) words.push((inWord ? words.pop() : '') + text);
    inWord = text !== undefined;
  }
  return words;
}
