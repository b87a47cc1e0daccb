import type { DebugRecord } from './metadata';

/** Records pile up as their instructions are erased one by one, so lists are joined in constant time and laid out when read. */
export type RecordList = readonly DebugRecord[] | { readonly earlier: RecordList; readonly later: RecordList };

export const noRecords: RecordList = Object.freeze([]);

export function joinRecords(earlier: RecordList, later: RecordList): RecordList {
  return earlier === noRecords ? later : later === noRecords ? earlier : { earlier, later };
}

export function flattenRecords(list: RecordList): readonly DebugRecord[] {
  if (!('earlier' in list)) return list;
  const records: DebugRecord[] = [];
  const pending: RecordList[] = [list];
  for (let part; (part = pending.pop());) {
    if ('earlier' in part) pending.push(part.later, part.earlier);
    else for (const record of part) records.push(record);
  }
  return records;
}
