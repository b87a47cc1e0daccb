/** Who is at the other end of a socket, as the kernel says. */
import type { Socket } from 'node:net';
import koffi from 'koffi';

const [SOL_SOCKET, SO_PEERCRED] = [1, 17];
const getsockopt = koffi.load(null).func('int getsockopt(int, int, int, _Out_ void *, _Inout_ uint32_t *)');

export function peerOf(socket: Socket): { pid: number; uid: number } | undefined {
  const descriptor = (socket as unknown as { _handle?: { fd: number } })._handle?.fd ?? -1;
  const credentials = new Uint32Array(3);
  if (getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, credentials, [credentials.byteLength]) !== 0) return undefined;
  return { pid: credentials[0], uid: credentials[1] };
}
