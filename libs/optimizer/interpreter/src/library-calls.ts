import { CallInst, type IrFunction } from '@defuse/ir';

/** The families of the C and C++ libraries whose meaning optimisers rely on. */
const libraryName = new RegExp(
  '^(?:__)?(?:' +
    [
      'mem(?:r?chr|cmp|c?cpy|pcpy|move|set)|bcmp|bcopy|bzero|wcslen|stpn?cpy',
      'str(?:n?len|n?cmp|[nl]?cpy|[nl]?cat|r?chr|str|c?spn|pbrk|n?dup|to\\w+)|ato\\w+',
      'v?(?:f|s|sn)?printf|f?put[sc]|putchar|fwrite|(?:m|c|re|aligned_)alloc|free|_Z[nd][wal]\\w+',
      'l{0,2}abs|ffsl{0,2}|isdigit|isascii|toascii',
      '(?:a?(?:sin|cos|tan)h?|atan2|exp(?:2|10)?|log(?:2|10)?|pow|sqrt|cbrt|ldexp)[fl]?',
      '(?:fabs|fmin|fmax|fmod|floor|ceil|trunc|round|rint|nearbyint|copysign)[fl]?',
    ].join('|') +
    ')(?:_chk)?$',
);

function libraryCalls(fn: IrFunction): Map<string, string> {
  const calls = new Map<string, string>();
  for (const call of fn.instructions) {
    if (!(call instanceof CallInst) || !call.calledFunction?.isDeclaration) continue;
    const { name } = call.calledFunction;
    if (libraryName.test(name))
      calls.set(`${name}(${call.args.map((_, index) => call.argumentAttributes[index] ?? '')})`, name);
  }
  return calls;
}

/**
 * A library function whose calls the change removed, added or made promises about. Such a change may rest on what the
 * function does, which a check does not know.
 */
export function rewrittenLibraryCall(before: IrFunction, after: IrFunction): string | undefined {
  const [old, fresh] = [libraryCalls(before), libraryCalls(after)];
  return [...old, ...fresh].find(([call]) => !old.has(call) || !fresh.has(call))?.[1];
}
