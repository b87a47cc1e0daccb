/** Milliseconds since the process began, like `performance.now()`, whose module a hit has no time to load. */
export function elapsed(): number {
  return process.uptime() * 1000;
}
