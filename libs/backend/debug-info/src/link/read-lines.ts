/** Runs a part's line program. */
import { ExtendedLineOp, Form, LineOp } from '../dwarf';
import { unexpected, type Address, type Reader } from './bytes';
import { RowFlag, type LineTable, type Sequence } from './part';

const PATH = 1;

/** The paths in one of DWARF 5's tables of directories or files. */
function readPaths(reader: Reader, strings: Reader): string[] {
  const format = Array.from({ length: reader.byte() }, () => [reader.unsigned(), reader.unsigned()]);
  return Array.from({ length: reader.unsigned() }, () => {
    let path = '';
    for (const [content, form] of format) {
      if (form === Form.udata) reader.unsigned();
      else if (form === Form.data16) reader.at += 16;
      else if (content !== PATH) throw unexpected(`form ${form} in its table of files`);
      else path = form === Form.string ? reader.string() : strings.seek(reader.offset()).string();
    }
    return path;
  });
}

function readFiles(reader: Reader, strings: Reader, version: number): string[] {
  if (version >= 5) {
    readPaths(reader, strings);
    return readPaths(reader, strings);
  }
  while (reader.string() !== '');
  const files = [''];
  for (let name = reader.string(); name !== ''; name = reader.string()) {
    files.push(name);
    for (let field = 0; field < 3; field++) reader.unsigned();
  }
  return files;
}

export function readLines(reader: Reader, strings: Reader): LineTable {
  if (reader.data.length === 0) return { files: [], sequences: [] };
  const end = reader.word() + 4;
  if (end !== reader.data.length) throw unexpected('several line tables');
  const version = reader.half();
  if (version >= 5) reader.at += 2;
  const program = reader.word() + reader.at;
  const step = reader.byte();
  reader.at++;
  const initialFlags = reader.byte() ? RowFlag.statement : 0;
  const lineBase = (reader.byte() << 24) >> 24;
  const lineRange = reader.byte();
  const firstSpecial = reader.byte();
  const files = readFiles(reader.seek(reader.at + firstSpecial - 1), strings, version);

  const sequences: Sequence[] = [];
  for (reader.seek(program); reader.at < end;) {
    const rows: number[] = [];
    let start: Address | undefined;
    let [distance, file, line, column, flags, isa, discriminator] = [0, 1, 1, 0, initialFlags, 0, 0];
    for (let isOpen = true; isOpen;) {
      const op = reader.byte();
      if (op >= firstSpecial) {
        distance += Math.floor((op - firstSpecial) / lineRange) * step;
        line += lineBase + ((op - firstSpecial) % lineRange);
      }
      if (op >= firstSpecial || op === LineOp.copy) {
        rows.push(distance, file, line, column, flags | (isa << RowFlag.isaShift), discriminator);
        flags &= RowFlag.statement;
        discriminator = 0;
      } else if (op === LineOp.setColumn) column = reader.unsigned();
      else if (op === LineOp.negateStatement) flags ^= RowFlag.statement;
      else if (op === LineOp.advanceLine) line += reader.signed();
      else if (op === LineOp.setFile) file = reader.unsigned();
      else if (op === LineOp.advancePc) distance += reader.unsigned() * step;
      else if (op === LineOp.constAddPc) distance += Math.floor((255 - firstSpecial) / lineRange) * step;
      else if (op === LineOp.prologueEnd) flags |= RowFlag.prologueEnd;
      else if (op === LineOp.epilogueBegin) flags |= RowFlag.epilogueBegin;
      else if (op === LineOp.basicBlock) flags |= RowFlag.basicBlock;
      else if (op === LineOp.setIsa) isa = reader.unsigned();
      else if (op !== LineOp.extended) throw unexpected(`line operation ${op}`);
      else {
        reader.unsigned();
        const extended = reader.byte();
        const address = extended === ExtendedLineOp.setAddress ? reader.address() : undefined;
        if (extended === ExtendedLineOp.endSequence) isOpen = false;
        else if (extended === ExtendedLineOp.setDiscriminator) discriminator = reader.unsigned();
        else if (typeof address === 'object' && !start) start = address;
        else throw unexpected(`extended line operation ${extended}`);
      }
    }
    if (start) sequences.push({ start, length: distance, rows: Int32Array.from(rows) });
  }
  return { files, sequences };
}
