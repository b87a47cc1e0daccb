/** Writes the object's line table, with the source's own files and lines. */
import { ExtendedLineOp, Form, LineOp } from '../dwarf';
import { firstLine, type DebugTable, type Routine, type SourceFile } from '../table';
import { unexpected, type SectionWriter } from './bytes';
import { ROW_SIZE, RowFlag, type LineTable, type Sequence } from './part';

const [LINE_BASE, LINE_RANGE, FIRST_SPECIAL] = [-5, 14, 13];
const OPERAND_COUNTS = [0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1];
const Content = { path: 1, directory: 2, md5: 5 } as const;
/** It also stands for the file of a routine that has no line at all, such as a thunk. */
export const UNIT_FILE = 0;

/** Numbers the source's files as they are first used, and undoes the units' numbering of lines. */
export class Positions {
  /** By file number. Before DWARF 5 the first is not written, and nothing uses it. */
  readonly listed: SourceFile[];
  private readonly numbers: number[] = [];
  private readonly routines = new Map<string, Routine>();

  constructor(private readonly table: DebugTable) {
    this.listed = [table.files[0]];
    for (const routine of table.routines) this.routines.set(routine.key, routine);
  }

  fileNumber(file: number): number {
    return (this.numbers[file] ??= this.list(this.table.files[file]));
  }

  private list(file: SourceFile): number {
    const isSame = ({ directory, name }: SourceFile, number: number): boolean =>
      directory === file.directory && name === file.name && (number > 0 || this.table.unit.version >= 5);
    const known = this.listed.findIndex(isSame);
    return known >= 0 ? known : this.listed.push(file) - 1;
  }

  routine(key: string): Routine {
    const routine = this.routines.get(key);
    if (!routine) throw unexpected(`a file or a function of its own, '${key}'`);
    return routine;
  }

  /** Where the pair for a unit's line stands in the routine's positions. `first` is the routine's `firstLine`. */
  static find({ positions }: Routine, first: number, line: number): number {
    const at = (line - first) * 2;
    if (at < 0 || at >= positions.length) throw unexpected('a line that belongs to another function');
    return at;
  }
}

/** It must come after everything else that names a file, since its header lists them all. */
export function writeLineTable(
  output: SectionWriter,
  parts: readonly LineTable[],
  positions: Positions,
  version: number,
): void {
  const routines = parts.map(({ files }) => files.map((key) => (key[0] === '#' ? positions.routine(key) : undefined)));
  for (const routine of new Set(routines.flat())) {
    if (routine?.positions.length === 0) positions.fileNumber(UNIT_FILE);
    for (let at = 0; routine && at < routine.positions.length; at += 2) positions.fileNumber(routine.positions[at]);
  }
  writeHeader(output, positions.listed, version);
  parts.forEach(({ files, sequences }, part) => {
    const firstLines = files.map(firstLine);
    for (const sequence of sequences) writeSequence(output, sequence, routines[part], firstLines, positions);
  });
  output.closeLength(0);
}

function writeSequence(
  output: SectionWriter,
  { start, length, rows }: Sequence,
  routines: readonly (Routine | undefined)[],
  firstLines: readonly number[],
  positions: Positions,
): void {
  let [distance, file, line, column, isStatement, isa] = [0, 1, 1, 0, RowFlag.statement as number, 0];
  output
    .byte(LineOp.extended)
    .byte(output.addressSize + 1)
    .byte(ExtendedLineOp.setAddress);
  output.address(start);
  for (let row = 0; row < rows.length; row += ROW_SIZE) {
    const routine = routines[rows[row + 1]];
    if (!routine) throw unexpected('lines in a file of its own');
    const flags = rows[row + 4];
    let newLine = 0;
    // A row without a line stays in the file of the row before it. The first row has none before it.
    if (rows[row + 2] !== 0 || row === 0) {
      const at = rows[row + 2] === 0 ? 0 : Positions.find(routine, firstLines[rows[row + 1]], rows[row + 2]);
      const newFile = positions.fileNumber(routine.positions[at] ?? UNIT_FILE);
      if (newFile !== file) output.byte(LineOp.setFile).unsigned((file = newFile));
      if (rows[row + 2] !== 0) newLine = routine.positions[at + 1];
    }
    if (rows[row + 3] !== column) output.byte(LineOp.setColumn).unsigned((column = rows[row + 3]));
    if (rows[row + 5] !== 0) {
      const size = Math.ceil((32 - Math.clz32(rows[row + 5])) / 7);
      output
        .byte(LineOp.extended)
        .byte(size + 1)
        .byte(ExtendedLineOp.setDiscriminator)
        .unsigned(rows[row + 5] >>> 0);
    }
    if (flags >> RowFlag.isaShift !== isa) output.byte(LineOp.setIsa).unsigned((isa = flags >> RowFlag.isaShift));
    if ((flags & RowFlag.statement) !== isStatement) output.byte(LineOp.negateStatement);
    isStatement = flags & RowFlag.statement;
    if (flags & RowFlag.basicBlock) output.byte(LineOp.basicBlock);
    if (flags & RowFlag.prologueEnd) output.byte(LineOp.prologueEnd);
    if (flags & RowFlag.epilogueBegin) output.byte(LineOp.epilogueBegin);
    writeRow(output, rows[row] - distance, newLine - line);
    distance = rows[row];
    line = newLine;
  }
  if (length > distance) output.byte(LineOp.advancePc).unsigned(length - distance);
  output.byte(LineOp.extended).byte(1).byte(ExtendedLineOp.endSequence);
}

function writeRow(output: SectionWriter, distance: number, lines: number): void {
  const fits = lines >= LINE_BASE && lines < LINE_BASE + LINE_RANGE;
  if (!fits) output.byte(LineOp.advanceLine).signed(lines);
  const special = FIRST_SPECIAL + (fits ? lines : 0) - LINE_BASE;
  if (special + distance * LINE_RANGE <= 255) output.byte(special + distance * LINE_RANGE);
  else output.byte(LineOp.advancePc).unsigned(distance).byte(special);
}

function writeHeader(output: SectionWriter, files: readonly SourceFile[], version: number): void {
  const directories = [files[0].directory];
  const placed = files.map(({ directory, name, checksum }, number) => {
    const cut = number > 0 && (directory === '' || directory === directories[0]) ? name.lastIndexOf('/') : -1;
    const folder = cut > 0 ? name.slice(0, cut) : directory || directories[0];
    if (!directories.includes(folder)) directories.push(folder);
    return { folder: directories.indexOf(folder), name: cut > 0 ? name.slice(cut + 1) : name, checksum };
  });
  output.word(0).half(version);
  if (version >= 5) output.byte(output.addressSize).byte(0);
  const headerLength = output.at;
  output.word(0).byte(1).byte(1).byte(1).byte(LINE_BASE).byte(LINE_RANGE).byte(FIRST_SPECIAL);
  for (const count of OPERAND_COUNTS) output.byte(count);
  if (version >= 5) {
    const hasChecksums = placed.every(({ checksum }) => checksum !== undefined);
    output.byte(1).byte(Content.path).byte(Form.string).unsigned(directories.length);
    for (const directory of directories) output.string(directory);
    output
      .byte(hasChecksums ? 3 : 2)
      .byte(Content.path)
      .byte(Form.string)
      .byte(Content.directory)
      .byte(Form.udata);
    if (hasChecksums) output.byte(Content.md5).byte(Form.data16);
    output.unsigned(placed.length);
    for (const { name, folder, checksum } of placed) {
      output.string(name).unsigned(folder);
      if (hasChecksums) output.copy(Buffer.from(checksum as string, 'hex'), 0, 16);
    }
  } else {
    for (const directory of directories.slice(1)) output.string(directory);
    output.byte(0);
    for (const { name, folder } of placed.slice(1)) output.string(name).unsigned(folder).byte(0).byte(0);
    output.byte(0);
  }
  output.closeLength(headerLength);
}
