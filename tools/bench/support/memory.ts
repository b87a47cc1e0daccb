import { childrenOf, readProcess } from '@defuse/testing';

/** The resident memory of a process and all its descendants, in bytes. Shared pages count once for each process. */
export function residentBytes(pid: number): number {
  const own = Number(/^VmRSS:\s*(\d+)/m.exec(readProcess(pid, 'status'))?.[1] ?? 0) * 1024;
  return childrenOf(pid).reduce((sum, child) => sum + residentBytes(child), own);
}
