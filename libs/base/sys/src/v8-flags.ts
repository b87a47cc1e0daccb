/**
 * A build ends before most of V8's optimising has paid off, and its threads take cores from LLVM. This holds for all
 * threads of the process. V8 refuses bytecode afterwards, so call it once the build's code is loaded.
 */
export function optimiseOnlyHotCode(): void {
  // Later releases of V8 have no such flag, and would complain.
  if (parseInt(process.versions.v8) === 11)
    process.getBuiltinModule('node:v8').setFlagsFromString('--interrupt-budget=1000000');
}
