/** The stored form of a simplified function: its summary on the first line, so that it can be read alone. */
import { summarisePiece, type Piece, type PieceSummary } from './piece';

export function encodeSimplified(piece: Piece): Buffer {
  return Buffer.from(`${JSON.stringify(summarisePiece(piece))}\n${JSON.stringify(piece)}`, 'latin1');
}

export function decodeSummary(bytes: Buffer): PieceSummary {
  return JSON.parse(bytes.toString('latin1', 0, bytes.indexOf('\n'))) as PieceSummary;
}

export function decodePiece(bytes: Buffer): Piece {
  return JSON.parse(bytes.toString('latin1', bytes.indexOf('\n'))) as Piece;
}
