/**
 * A debugger recovers a parameter that was overwritten from what its caller passed. LLVM records that under a target
 * option which neither the C interface nor a command-line option reaches, so it is set in the machine's memory.
 */
import koffi from 'koffi';
import type { Handle, LlvmApi } from './c-api';

/** By LLVM release: the option's bit. Other releases describe calls without their arguments. */
const OPTION_BITS: Readonly<Record<number, number>> = { 14: 1, 19: 1, 22: 2 };
/** How far the option lies before the one for verbose assembly, in all of those releases. */
const DISTANCE = 73;
/** Less than the size of any target machine. */
const SEARCHED = 1280;

export function recordCallArguments(api: LlvmApi, machine: Handle, release: number): void {
  const bit = OPTION_BITS[release];
  if (bit === undefined) return;
  const read = (): Uint8Array => koffi.decode(machine, 'uint8_t', SEARCHED) as Uint8Array;
  api.SetTargetMachineAsmVerbosity(machine, 1);
  const verbose = read();
  api.SetTargetMachineAsmVerbosity(machine, 0);
  const memory = read();
  const at = memory.findIndex((byte, index) => byte !== verbose[index]) - DISTANCE;
  // The next bit says that the target supports entry values, and the one after it is off. Anything else is another layout.
  if (at >= 0 && (memory[at] & (bit * 7)) === bit * 2) koffi.encode(machine, at, 'uint8_t', memory[at] | bit);
}
