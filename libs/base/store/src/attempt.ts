/** Runs bookkeeping whose failure, on a full or read-only disk, changes no result. Returns whether it worked. */
export function attempt(action: () => void): boolean {
  try {
    action();
    return true;
  } catch {
    return false;
  }
}
