/** Nobody checks a plugin's types when it is loaded. So its calls are checked as they are made, against the signatures. */
import SIGNATURES from './signatures.json';

/**
 * A parameter as it is declared, and then what it accepts: a `typeof`, `array`, `=TEXT`, `.PROPERTY` for any object that
 * has it, or the name of a class. One that lists nothing accepts all.
 */
type Parameter = readonly [declaration: string, ...accepts: string[]];
type Members = Record<string, unknown>;
type Callable = (this: unknown, ...args: unknown[]) => unknown;

let isChecking = false;

/** Defuse's own code shares these classes, and its calls need no check. */
export function checkingCalls<Result>(work: () => Result): Result {
  const before = isChecking;
  isChecking = true;
  try {
    return work();
  } finally {
    isChecking = before;
  }
}

function isAccepted(value: unknown, kind: string, api: Members): boolean {
  if (kind[0] === '=') return value === kind.slice(1);
  if (kind[0] === '.') return Object(value) === value && kind.slice(1) in (value as object);
  if (/^[A-Z]/.test(kind)) return value instanceof (api[kind] as new () => unknown);
  if (kind === 'array') return Array.isArray(value);
  return kind === (value === null ? 'undefined' : typeof value);
}

function describe(value: unknown, api: Members): string {
  if (value === undefined || value === null) return String(value);
  if (Array.isArray(value)) return 'an array';
  if (typeof value === 'function') return 'a function';
  if (typeof value !== 'object')
    return `the ${typeof value} ${typeof value === 'string' ? `'${value}'` : String(value)}`;
  const name = Object.keys(api).find((key) => api[key] === value.constructor);
  return name ? `an instance of ${name}` : 'an object of another kind';
}

function checked(original: Callable, name: string, parameters: readonly Parameter[], api: Members): Callable {
  const requireFit = (args: readonly unknown[]): void =>
    parameters.forEach(([declaration, ...accepts], at) => {
      for (const value of declaration.startsWith('...') ? args.slice(at) : [args[at]]) {
        if (accepts.length === 0 || accepts.some((kind) => isAccepted(value, kind, api))) continue;
        const fault = at < args.length ? `is ${describe(value, api)}` : 'is missing';
        const signature = `${name}(${parameters.map(([each]) => each).join(', ')})`;
        throw new TypeError(`in the call of ${signature}, ${/\w+/.exec(declaration)?.[0]} ${fault}`);
      }
    });
  return function (...args) {
    if (isChecking) requireFit(args);
    return original.apply(this, args);
  };
}

/** Classes must stay the very same, so their methods are replaced in place. Call it once. */
export function withCheckedCalls(given: Members): Members {
  const api = { ...given };
  for (const [path, parameters] of Object.entries(SIGNATURES as unknown as Record<string, Parameter[]>)) {
    const steps = path.split('.');
    const name = steps.pop() as string;
    let owner = api;
    for (const step of steps) {
      const isClass = typeof owner[step] === 'function' || step === 'prototype';
      owner = (isClass ? owner[step] : (owner[step] = { ...(owner[step] as Members) })) as Members;
    }
    owner[name] = checked(owner[name] as Callable, path.replace('.prototype', ''), parameters, api);
  }
  return api;
}
