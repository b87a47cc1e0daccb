/** Where a remark belongs in the source, and the line that shows it. */
import { posix } from 'node:path';
import { type IrFunction, MetadataNode, type Remark, unescapeText } from '@defuse/ir';

export interface Place {
  readonly directory: string;
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

export interface PlacedRemark extends Remark {
  /** The number of its debug node in the module. A cached result holds this, since lines move. */
  readonly location?: number;
  readonly place?: Place;
}

function follow(node: MetadataNode | undefined, field: string): MetadataNode | undefined {
  const value = node?.field(field);
  return value instanceof MetadataNode ? value : undefined;
}

/** Line 0 means "no line", and then the scope around it has to serve. */
function placeOf(given: MetadataNode | undefined): Place | undefined {
  const seen = new Set<MetadataNode>();
  for (let node = given; node && !seen.has(node); node = follow(node, 'scope')) {
    seen.add(node);
    const [line, column] = ['line', 'column'].map((name) => Number(node.field(name) ?? 0));
    const described = follow(node, 'file') ?? follow(follow(node, 'scope'), 'file');
    if (!line || !described) continue;
    const [directory, file] = ['directory', 'filename'].map((name) =>
      unescapeText(String(described.field(name) ?? '""').slice(1, -1)),
    );
    return { directory, file, line, column: column || 1 };
  }
  return undefined;
}

/** `fn` is the remark's function in the module whose nodes it names. */
export function withPlace({ location, ...remark }: PlacedRemark, fn: IrFunction): PlacedRemark {
  const stated = location === undefined ? undefined : fn.module.numberedMetadata.get(location);
  const place = placeOf(stated) ?? placeOf(fn.attachments.find(({ kind }) => kind === 'dbg')?.node);
  return place ? { ...remark, place } : remark;
}

/** A value's number says nothing to someone who reads the source. */
function withoutNumbers(message: string): string {
  return message
    .replace(/(^loop|: [a-z]+) %\d+(?= not | vectorized| predicated|:|$)/g, '$1')
    .replace(/(?<=the (?:load|store)) (?:from|to) %\d+/g, '')
    .replace(/(?<!\w)%\d+/g, 'a value');
}

/** As clang's `-Rpass` has it. Without debug information, the function stands for the place. */
export function spellRemark({ pass, functionName, kind, message, place }: PlacedRemark, cwd: string): string {
  if (!place) return `remark: @${functionName}: ${pass}: ${kind}: ${message}\n`;
  const { directory, file, line, column } = place;
  const path = directory === cwd || posix.isAbsolute(file) ? file : posix.join(directory, file);
  return `${path}:${line}:${column}: remark: ${withoutNumbers(message)} [${pass}: ${kind}]\n`;
}
