import { type Attribute, type AttributeGroup, AttributeSet } from './attributes';
import type { Constant } from './constants';
import { DataLayout } from './data-layout';
import { type GlobalValue, GlobalVariable, IrFunction, type Linkage } from './globals';
import { mangleType } from './intrinsics';
import type { MetadataNode } from './metadata';
import { type FunctionType, type PointerType, pointerType, type Type } from './types';

/** What the module's reader can be trusted to read, judged from the text. */
export interface Dialect {
  /** `i32*` as opposed to `ptr`. */
  readonly typedPointers: boolean;
  /** False where the text shows that it comes from LLVM 11 or older. */
  readonly hasPoison: boolean;
  /** An unused lane of a shuffle's mask is spelled `poison`, not `undef`. */
  readonly hasPoisonInMasks: boolean;
  /** False where the text shows that it comes from LLVM 9 or older. */
  readonly hasFreeze: boolean;
  /** False where the text starts its numbered blocks with `; <label>:7:`, as LLVM 8 does. */
  readonly hasNumberedLabels: boolean;
  /** The text spells `splat (i32 1)`. */
  readonly hasSplatConstants: boolean;
}

export const modernDialect: Dialect = {
  typedPointers: false,
  hasPoison: true,
  hasPoisonInMasks: true,
  hasFreeze: true,
  hasNumberedLabels: true,
  hasSplatConstants: false,
};

export interface GlobalDefinition {
  /** Without one the global is only declared. */
  readonly initializer?: Constant;
  /** A definition must be mergeable, since every function that asks for it brings its own copy. The default is `linkonce_odr`. */
  readonly linkage?: Extract<Linkage, 'linkonce_odr' | 'weak_odr' | 'linkonce' | 'weak' | 'common'>;
  readonly isConstant?: boolean;
  readonly threadLocal?: boolean;
  readonly hidden?: boolean;
  readonly align?: number;
}

export class IrModule {
  sourceFileName: string | undefined = undefined;
  /** Empty where the module names none. */
  triple = '';
  dataLayout = new DataLayout();
  /** Variables, aliases and functions, in the order of the text. */
  readonly globals: GlobalValue[] = [];
  /** The selection kind of each comdat. */
  readonly comdats = new Map<string, string>();
  readonly namedMetadata = new Map<string, MetadataNode[]>();
  /** @internal By spelling, such as `%struct.S`. Old IR may also name a type that is no struct. */
  readonly namedTypes = new Map<string, Type>();
  /** @internal */
  readonly attributeGroups = new Map<number, AttributeGroup>();
  /** @internal */
  readonly numberedMetadata = new Map<number, MetadataNode>();
  /** @internal Lines kept as spelled: module asm and deplibs. */
  readonly leadingLines: string[] = [];
  /** @internal Lines kept as spelled: summary entries. */
  readonly trailingLines: string[] = [];
  /** @internal `uselistorder` lines, which hold only until a function changes. */
  useListOrders: string[] = [];
  /** @internal Where the module was read from, for the verifier's messages. */
  source: { readonly text: string; readonly fileName: string } | undefined = undefined;
  private readonly byName = new Map<string, GlobalValue>();

  constructor(readonly dialect: Dialect = modernDialect) {}

  /** Declarations and definitions. */
  get functions(): IrFunction[] {
    return this.globals.filter((global) => global instanceof IrFunction);
  }

  get definedFunctions(): IrFunction[] {
    return this.functions.filter((fn) => !fn.isDeclaration);
  }

  get variables(): GlobalVariable[] {
    return this.globals.filter((global) => global instanceof GlobalVariable);
  }

  getGlobal(name: string): GlobalValue | undefined {
    return this.byName.get(name);
  }

  getFunction(name: string): IrFunction | undefined {
    const global = this.byName.get(name);
    return global instanceof IrFunction ? global : undefined;
  }

  /** `ptr`, or `T*` in a dialect with typed pointers. */
  pointerTo(pointee: Type, addressSpace = 0): PointerType {
    return pointerType(this.dialect.typedPointers ? pointee : undefined, addressSpace);
  }

  /** @internal */
  add<T extends GlobalValue>(global: T): T {
    if (!global.isNumbered) this.byName.set(global.name, global);
    this.globals.push(global);
    return global;
  }

  /** The function of this name, declared if the module lacks it. Throws where the name has another type. */
  getOrAddFunction(name: string, type: FunctionType, attributes: readonly (string | Attribute)[] = []): IrFunction {
    const existing = this.byName.get(name);
    if (existing instanceof IrFunction && existing.functionType === type) return existing;
    if (existing) throw new TypeError(`@${name} is wanted as ${type}, but the module has it as ${existing.valueType}`);
    const declared = new IrFunction(this, name, type, this.dataLayout.programAddressSpace);
    declared.attributes = AttributeSet.of(...attributes);
    return this.add(declared);
  }

  /** `getOrAddIntrinsic('llvm.smax', [i32], type)` gives `@llvm.smax.i32`. LLVM supplies an intrinsic's attributes. */
  getOrAddIntrinsic(baseName: string, overloads: readonly Type[], type: FunctionType): IrFunction {
    return this.getOrAddFunction([baseName, ...overloads.map(mangleType)].join('.'), type);
  }

  /** The variable of this name, added if the module lacks it. Throws where the name has another type. */
  getOrAddGlobal(name: string, valueType: Type, definition: GlobalDefinition = {}): GlobalVariable {
    const existing = this.byName.get(name);
    if (existing instanceof GlobalVariable && existing.valueType === valueType) return existing;
    if (existing)
      throw new TypeError(`@${name} is wanted as ${valueType}, but the module has it as ${existing.valueType}`);
    const variable = new GlobalVariable(this, name, valueType, this.dataLayout.globalsAddressSpace);
    variable.initializer = definition.initializer;
    variable.linkage = definition.initializer ? (definition.linkage ?? 'linkonce_odr') : 'external';
    variable.isConstant = definition.isConstant ?? false;
    variable.align = definition.align;
    variable.qualifiers = [
      ...(definition.hidden ? ['hidden'] : []),
      ...(definition.threadLocal ? ['thread_local'] : []),
    ];
    // In a comdat the linker drops the other copies' storage too. Mach-O and XCOFF have none.
    if (definition.initializer && variable.linkage !== 'common' && !/apple|darwin|macho|aix/.test(this.triple)) {
      variable.comdat = name;
      if (!this.comdats.has(name)) this.comdats.set(name, 'any');
    }
    return this.add(variable);
  }
}
