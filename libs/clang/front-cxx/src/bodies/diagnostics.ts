/**
 * A partial compile lacks the warnings of the blanked bodies, and has false ones of what only they use. But where the
 * old and the new bodies draw the same, the file has the diagnostics that it had, on their new lines.
 */
import { Doubt } from '@defuse/c-source';
import { COLOUR } from '../warnings';
import type { Edit, Lines } from './edit';
import { TooNarrow } from './merge';

const FINDING = /^(?! +\d* \|).*\b(?:warning|error|remark|note): .*/gm;
/** The number beside a line of the source. A wider one would widen its whole excerpt. */
const GUTTER = /^( {1,4}\d{1,4})(?= \|)/;
const MESSAGE = /(?<=\b(?:warning|remark): )[^[\n]*\w/;
const WIDEST = 9999;

function placesIn(path: string): RegExp {
  return new RegExp(`(?<=(?:^|[ m])${path.replace(/[^\w/]/g, '\\$&')}:)\\d+(?=:)`, 'g');
}

/** Each warning with its notes. A line that the other text lacks is told from all others by `side`. */
function findingsIn(diagnostics: Buffer, path: string, lines: Lines, side: 'old' | 'new'): string[] {
  const places = placesIn(path);
  const move = (digits: string): string => {
    const line = Number(digits);
    const other = lines.twinOf(line);
    return Number.isNaN(other) ? side : String(side === 'old' ? other : line);
  };
  const found = diagnostics.toString('latin1').replace(COLOUR, '').match(FINDING) ?? [];
  const text = found.map((line) => line.replace(places, move).replace(/(?<=<scratch space>):\d+/, '')).join('\n');
  return text === '' ? [] : text.split(/\n(?!.*\bnote: )/);
}

function moved(diagnostics: string, path: string, { forward, backward }: Edit): string {
  const move = (digits: string): number => {
    const [line, other] = [Number(digits), forward.twinOf(Number(digits))];
    const isKept = !Number.isNaN(other) && forward.textOf(line) === backward.textOf(other);
    if (!isKept || (line !== other && Math.max(line, other) > WIDEST))
      throw new Doubt(`a diagnostic shows line ${line}, which the edit touches`);
    return other;
  };
  // The preprocessor counts these lines through all bodies.
  if (diagnostics.includes('<scratch space>')) throw new Doubt('a diagnostic points into a pasted token');
  const places = placesIn(path);
  let [isSource, shift] = [false, 0];
  const lines = diagnostics.split('\n').map((line) => {
    const plain = line.replace(COLOUR, '');
    const gutter = GUTTER.exec(plain)?.[1];
    if (gutter !== undefined) {
      if (!isSource) return line;
      if (move(gutter) !== Number(gutter) + shift) throw new Doubt('the edit lies within the excerpt of a diagnostic');
      return line.replace(gutter, String(move(gutter)).padStart(gutter.length));
    }
    if (!/^(?:In file included from |\S.*:\d+: (?:warning|note|remark): )/.test(plain)) return line;
    isSource = plain.startsWith(`${path}:`);
    const own = plain.slice(path.length + 1).split(':')[0];
    if (isSource) shift = move(own) - Number(own);
    return line.replace(places, (digits) => String(move(digits)));
  });
  return lines.join('\n');
}

/** `whole` are the old text's, with one byte to a character. The others are the two partial compiles'. Throws `Doubt`. */
export function diagnosticsAfter(whole: string, before: Buffer, after: Buffer, path: string, edit: Edit): string {
  const was = new Set(findingsIn(before, path, edit.forward, 'old'));
  const is = new Set(findingsIn(after, path, edit.backward, 'new'));
  const added = [...is].filter((finding) => !was.has(finding));
  // A finding that is gone was a false one, unless the whole file has its like.
  const isReal = (finding: string): boolean =>
    whole !== '' && (/ at .*:\w+:\d+\)/.test(finding) || whole.includes(MESSAGE.exec(finding)?.[0] ?? ''));
  if (added.length > 0 || [...was].some((finding) => !is.has(finding) && isReal(finding))) {
    const words = added.flatMap((finding) => /^.*?:\d+:\d+: warning: unused \w+ '(\w+)'/.exec(finding)?.[1] ?? []);
    throw new TooNarrow('the edit changes the warnings, or touches a statement that has one', { words });
  }
  return whole === '' ? '' : moved(whole, path, edit);
}
