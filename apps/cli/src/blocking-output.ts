interface OutputStream {
  readonly _handle?: { setBlocking?(isBlocking: boolean): void };
}

/**
 * Makes a write to standard output or error wait for a full pipe, as clang's does. Node would queue the rest instead,
 * so that under `2>&1` a result line lands inside a diagnostic, and others that share the pipe would get EAGAIN.
 * Node opens each stream at its first use, which a quiet build is still spared.
 */
export function blockOnFullPipes(): void {
  for (const name of ['stdout', 'stderr'] as const) {
    const descriptor = Object.getOwnPropertyDescriptor(process, name);
    if (!descriptor?.get) continue;
    Object.defineProperty(process, name, {
      ...descriptor,
      get(): OutputStream {
        const stream = descriptor.get?.call(process) as OutputStream;
        stream._handle?.setBlocking?.(true);
        return stream;
      },
    });
  }
}
