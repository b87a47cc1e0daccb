import { readFileSync } from 'node:fs';

function readProcess(pid: number, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'latin1');
  } catch {
    return '';
  }
}

/** The resident memory of a process and all its descendants, in bytes. Shared pages count once for each process. */
export function residentBytes(pid: number): number {
  const own = Number(/^VmRSS:\s*(\d+)/m.exec(readProcess(pid, 'status'))?.[1] ?? 0) * 1024;
  const children = readProcess(pid, `task/${pid}/children`).match(/\d+/g) ?? [];
  return children.reduce((sum, child) => sum + residentBytes(Number(child)), own);
}
