export { compareBases, type FileChange } from './basis';
export type { GraphWork } from './graph-notes';
export { Journal, type JournalEntry } from './journal';
export { readDiagnostics, readNotes, readSteps, writeDiagnostics } from './notes';
export type { FunctionNote, Notes, RemarkNote, Maps, Step, TextNote } from './notes';
export { recordWork, type Work } from './record';
export { StoredMap } from './stored-map';
