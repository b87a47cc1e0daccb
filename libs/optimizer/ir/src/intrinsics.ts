import type { Type } from './types';

/** What an overloaded intrinsic's name carries for this type: `v4i32`, `p0`, `p0v4f32`. */
export function mangleType(type: Type): string {
  switch (type.kind) {
    case 'integer':
      return `i${type.bits}`;
    case 'float':
      return type.format === 'bfloat' ? 'bf16' : type.format === 'ppc_fp128' ? 'ppcf128' : `f${type.bits}`;
    case 'pointer':
      return `p${type.addressSpace}${type.pointee ? mangleType(type.pointee) : ''}`;
    case 'vector':
      return `${type.scalable ? 'nx' : ''}v${type.length}${mangleType(type.element)}`;
    case 'array':
      return `a${type.length}${mangleType(type.element)}`;
    case 'struct':
      return type.name === undefined ? `sl_${type.fields.map(mangleType).join('')}s` : `s_${type.name}s`;
    case 'function':
      return `f_${[type.result, ...type.parameters].map(mangleType).join('')}${type.variadic ? 'vararg' : ''}f`;
    case 'target':
      return `t${[type.name, ...type.types.map(mangleType), ...type.integers].join('_')}t`;
    case 'void':
      return 'isVoid';
    case 'metadata':
      return 'Metadata';
    default:
      return type.kind.replace('_', '');
  }
}

const typeSuffixes =
  /\.(?:(?:p\d+|(?:nx)?v\d+|a\d+)*(?:(?:i\d+|b?f\d+|ppcf128|p\d+|x86amx|x86mmx)(?=\.|$)|s_|sl_|f_)).*$/s;

/** An intrinsic's name without its type suffixes. */
export function intrinsicBaseName(name: string): string | undefined {
  return name.startsWith('llvm.') ? name.replace(typeSuffixes, '') : undefined;
}
