import { spellAttribute } from '../attributes';
import { BasicBlock } from '../block';
import { ConstantExpression } from '../constants';
import { Argument, GlobalAlias, type GlobalValue, GlobalVariable, IrFunction } from '../globals';
import { Instruction } from '../instruction';
import { IrModule } from '../module';
import { quote, spellName } from '../names';
import { spellStructBody, type Type } from '../types';
import type { Value } from '../values';
import { InstructionPrinter } from './instruction-printer';
import { localSpellings } from './local-names';
import { withoutComments } from './source';
import { spellMetadataName } from './value-printer';

function words(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(' ');
}

function spellComdatUse({ comdat, name, isNumbered }: GlobalValue): string | undefined {
  if (comdat === undefined) return undefined;
  return comdat === name && !isNumbered ? 'comdat' : `comdat($${spellName(comdat)})`;
}

function spellTypeDefinition(key: string, type: Type): string {
  if (type.kind !== 'struct' || String(type) !== key) return `${key} = type ${type}`;
  return `${key} = type ${type.opaque ? 'opaque' : spellStructBody(type.fields, type.packed)}`;
}

export function spellComdat(name: string, selection: string): string {
  return `$${spellName(name)} = comdat ${selection}`;
}

/** Globals, functions and the module. */
export class Printer extends InstructionPrinter {
  /** Locals are spelled as in this function from now on. */
  enter(fn: IrFunction): this {
    this.locals = this.spellLocals(fn);
    return this;
  }

  global(global: GlobalValue): string {
    if (global instanceof IrFunction) return this.function(global);
    const isExternal = global.linkage === 'external';
    const head = words(
      global.reference,
      '=',
      (!isExternal || global.isDeclaration) && global.linkage,
      ...global.qualifiers,
    );
    const properties = [
      global.section !== undefined && `section ${quote(global.section)}`,
      ...global.properties,
      spellComdatUse(global),
      global.align !== undefined && `align ${global.align}`,
    ];
    const tail =
      properties.map((property) => (property ? `, ${property}` : '')).join('') +
      this.attachments(global.attachments, ', ');
    if (global instanceof GlobalAlias && global.target) {
      const isUntyped =
        global.target instanceof ConstantExpression && /^(\w+cast|inttoptr|getelementptr)$/.test(global.target.opcode);
      return `${head} ${global.keyword} ${global.valueType}, ${isUntyped ? this.operand(global.target) : this.typed(global.target)}${tail}`;
    }
    const { type, isExternallyInitialized, isConstant, valueType, initializer, attributes } = global as GlobalVariable;
    const definition = words(
      head,
      type.addressSpace !== 0 && `addrspace(${type.addressSpace})`,
      isExternallyInitialized && 'externally_initialized',
      isConstant ? 'constant' : 'global',
      initializer ? this.typed(initializer) : String(valueType),
    );
    return definition + tail + attributes.toString();
  }

  private header(fn: IrFunction): string {
    const declared = fn.isDeclaration;
    const parameters = fn.args.map((argument) => {
      const isImplied = argument.name === '' && (declared || !this.module.dialect.hasFreeze);
      const name = isImplied ? '' : ` ${this.operand(argument)}`;
      return argument.type.toString() + argument.attributes.toString() + name;
    });
    if (fn.functionType.variadic) parameters.push('...');
    const comesLate = (qualifier: string): boolean => qualifier.endsWith('unnamed_addr');
    const { addressSpace } = fn.type;
    return words(
      declared ? `declare${this.attachments(fn.attachments, ' ')}` : 'define',
      fn.linkage !== 'external' && fn.linkage,
      ...fn.qualifiers.filter((qualifier) => !comesLate(qualifier)),
      fn.callingConvention,
      fn.resultAttributes.toString().slice(1),
      `${fn.returnType} ${fn.reference}(${parameters.join(', ')})`,
      ...fn.qualifiers.filter(comesLate),
      (addressSpace !== 0 || this.module.dataLayout.programAddressSpace !== 0) && `addrspace(${addressSpace})`,
      fn.attributes.toString().slice(1),
      fn.section !== undefined && `section ${quote(fn.section)}`,
      ...fn.properties.filter((property) => !property.startsWith('gc')),
      spellComdatUse(fn),
      fn.align !== undefined && `align ${fn.align}`,
      ...fn.properties.filter((property) => property.startsWith('gc')),
      ...(['prefix', 'prologue', 'personality'] as const).map(
        (keyword) => fn[keyword] && `${keyword} ${this.typed(fn[keyword])}`,
      ),
      !declared && this.attachments(fn.attachments, ' ').slice(1),
    );
  }

  function(fn: IrFunction): string {
    if (fn.unparsedBody && !fn.unparsedBody.canBeCopied(fn)) fn.materialise();
    const header = this.enter(fn).header(fn);
    if (fn.unparsedBody) return `${header} ${withoutComments(fn.unparsedBody.text)}`;
    if (fn.isDeclaration) return header;
    const lines = [`${header} {`];
    for (const block of fn.blocks) {
      const label = this.label(block, block === fn.entry);
      if (block !== fn.entry) lines.push('');
      if (label) lines.push(label);
      for (let instruction = block.first; instruction; instruction = instruction.next) {
        for (const record of instruction.debugRecords) lines.push(`  ${this.record(record)}`);
        lines.push(`  ${this.instruction(instruction)}`);
      }
    }
    for (const order of fn.useListOrders) lines.push(`  ${order}`);
    lines.push('}');
    return lines.join('\n');
  }

  private label(block: BasicBlock, isEntry: boolean): string | undefined {
    return spellLabel(this.operand(block).slice(1), isEntry, this.module.dialect.hasNumberedLabels);
  }

  /** Everything in the module, but for one function if that is given. */
  wholeModule(omitted?: IrFunction): string {
    const module = this.module;
    const sections: string[][] = [
      [
        ...(module.sourceFileName === undefined ? [] : [`source_filename = ${quote(module.sourceFileName)}`]),
        ...(module.dataLayout.text === '' ? [] : [`target datalayout = ${quote(module.dataLayout.text)}`]),
        ...(module.triple === '' ? [] : [`target triple = ${quote(module.triple)}`]),
      ],
      module.leadingLines,
      Array.from(module.namedTypes, ([key, type]) => spellTypeDefinition(key, type)),
      Array.from(module.comdats, ([name, selection]) => spellComdat(name, selection)),
    ];
    // Numbered globals must keep their order. Otherwise variables come first, as they do from LLVM.
    const ordered = module.globals.some((global) => global.isNumbered)
      ? module.globals
      : [...module.globals.filter((global) => !(global instanceof IrFunction)), ...module.functions];
    let variables: string[] | undefined;
    for (const global of ordered) {
      if (global === omitted) continue;
      if (global instanceof IrFunction) {
        sections.push([this.function(global)]);
        variables = undefined;
      } else {
        if (!variables) sections.push((variables = []));
        variables.push(this.global(global));
      }
    }
    sections.push(
      module.useListOrders,
      Array.from(module.attributeGroups.values(), ({ number, attributes }) =>
        words(`attributes #${number} = {`, ...attributes.map((attribute) => spellAttribute(attribute, true)), '}'),
      ),
      Array.from(
        module.namedMetadata,
        ([name, nodes]) => `!${spellMetadataName(name)} = !{${nodes.map((node) => this.metadata(node)).join(', ')}}`,
      ),
      Array.from(module.numberedMetadata, ([number, node]) => `!${number} = ${this.nodeContents(node)}`).concat(
        this.newNodeDefinitions(),
      ),
      module.trailingLines,
    );
    return sections
      .filter((lines) => lines.length > 0)
      .map((lines) => `${lines.join('\n')}\n`)
      .join('\n');
  }
}

/** The line that starts a block. LLVM 8 reads no numbered labels, and no version needs one for the entry. */
export function spellLabel(spelling: string, isEntry: boolean, hasNumberedLabels: boolean): string | undefined {
  if (!/^\d/.test(spelling)) return `${spelling}:`;
  return isEntry ? undefined : hasNumberedLabels ? `${spelling}:` : `; <label>:${spelling}:`;
}

/** In the dialect that was read. A body that was never parsed is copied, without its comments. */
export function printModule(module: IrModule): string {
  return new Printer(module).wholeModule();
}

export function printFunction(fn: IrFunction): string {
  fn.materialise();
  return new Printer(fn.module).function(fn);
}

function printerFor(value: Value): Printer {
  const fn =
    value instanceof Instruction
      ? value.fn
      : value instanceof BasicBlock || value instanceof Argument
        ? value.parent
        : undefined;
  return fn ? new Printer(fn.module).enter(fn) : new Printer(new IrModule());
}

/** The value as an operand: `%x`, `@f`, `7`. For an unnamed local it takes time in proportion to the function. */
export function describeValue(value: Value): string {
  const isLocal = value instanceof Instruction || value instanceof BasicBlock || value instanceof Argument;
  return isLocal && value.name !== '' ? `%${spellName(value.name)}` : printerFor(value).operand(value);
}

/** `describeValue` for many locals of one function, in constant time each. Unnamed ones keep the numbers that they have now. */
export function valueDescriber(fn: IrFunction): (value: Value) => string {
  const spellings = localSpellings(fn);
  return (value) => (value.name === '' && spellings.get(value)) || describeValue(value);
}

/** The instruction's line. It takes time in proportion to the function. */
export function describeInstruction(instruction: Instruction): string {
  return printerFor(instruction).instruction(instruction);
}
