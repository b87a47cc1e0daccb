/** Tells the ELF merge what splitting did to a module's symbols and sections. */
import { isReplacedSection, linkDebugInfo, type DebugTable } from '@defuse/debug-info';
import {
  isUndefined,
  mergeObjects,
  resolveAbsoluteSymbols,
  writeElf,
  type ElfObject,
  type MergePart,
  type Section,
} from '@defuse/elf';
import {
  isLocal,
  isReplaceable,
  SHADOW_SECTION,
  symbolName,
  Unsplittable,
  type Global,
  type Layout,
} from '@defuse/units';
import type { Invocation } from '@defuse/driver';
import { restoreCheckLines, restoreReportNames } from './sanitizer-reports';

export interface ObjectPart {
  /** The function that it holds, if it is one function's. */
  readonly owner?: Global;
  readonly object: ElfObject;
}

/** Every part has these. The data's part has the module's assembly, and with it all that the source adds to them. */
const ABOUT_THE_FILE = new Set(['.note.GNU-stack', '.note.gnu.property', '.ARM.attributes']);

/** A stand-in's section, one that follows it, or the unwind table of a part whose only function is a stand-in. */
function isShadow({ name, relocations, link }: Section): boolean {
  if (name !== '.debug_frame') return (link?.name ?? name).includes(SHADOW_SECTION);
  return relocations.some(({ symbol }) => symbol?.section?.name.startsWith(SHADOW_SECTION));
}

/** Uses may name this very definition only where the linker cannot choose another, or a resolver's answer. */
function isBoundLocally({ definition, dsoLocal, visibility, linkage, comdat, kind }: Global): boolean {
  return !!definition && dsoLocal && !visibility && linkage === 'external' && !comdat && kind !== 'ifunc';
}

/** Units are told that its address means nothing, only so that they do not take it to differ from all others. */
function isDeclaredUnnamed(global: Global): boolean {
  if (global.qualifiers.includes('unnamed_addr') || !global.definition) return false;
  return isReplaceable(global) || global.kind === 'alias' || global.kind === 'ifunc';
}

/** The functions that name such a symbol share the assembly's unit, but LLVM adds calls of its own, as to `memcpy`. */
function checkLibraryCalls({ reboundInAssembly, globals }: Layout, parts: readonly ObjectPart[]): void {
  if (reboundInAssembly.size === 0) return;
  for (const { owner, object } of parts) {
    const missed = object.symbols.find(
      (symbol) => isUndefined(symbol) && reboundInAssembly.has(symbol.name) && !globals.get(symbol.name)?.definition,
    );
    if (owner && missed) throw new Unsplittable(`its assembly rebinds ${missed.name}, which generated code calls`);
  }
}

export function assembleObject(
  layout: Layout,
  parts: readonly ObjectPart[],
  invocation: Invocation,
  debug?: DebugTable,
  lineNumbers: ReadonlyMap<string, number> = new Map(),
): Buffer {
  checkLibraryCalls(layout, parts);
  const { module } = layout;
  const isSharedLibrary = invocation.value('-mrelocation-model') === 'pic' && !invocation.has('-pic-is-pie');
  const promoted = new Map<string, 'internal' | 'private'>();
  const boundLocally = new Set<string>();
  for (const global of module.globals) {
    if (isLocal(global)) promoted.set(symbolName(global.name), global.linkage as 'internal' | 'private');
    else if (isSharedLibrary && isBoundLocally(global)) boundLocally.add(symbolName(global.name));
  }
  const retained = new Set(layout.globals.get('llvm.used')?.definition?.references);
  const [code, data] = [invocation.has('-ffunction-sections'), invocation.has('-fdata-sections')];
  const hasUniqueNames = !invocation.has('-fno-unique-section-names');
  const merged = parts.map(({ owner, object }): MergePart => {
    const isRetained = !!owner && retained.has(owner.name);
    if (!owner || !(isRetained || (!hasUniqueNames && (code || data)))) return { object };
    const id = symbolName(owner.name);
    // Where each function's sections have the default names, only the merge can keep them apart.
    const isolation = {
      id,
      suffix: hasUniqueNames ? id : '',
      code: code || isRetained,
      data: !hasUniqueNames && (code || data),
      retained: isRetained,
    };
    return { object, isolation };
  });
  const fileName = module.sourceFileName.slice(module.sourceFileName.lastIndexOf('/') + 1);
  const described =
    debug &&
    linkDebugInfo(
      debug,
      parts.map(({ object }) => object),
    );
  if (described) merged.push({ object: described });
  const dataPart = parts.find(({ owner }) => !owner)?.object;
  const omits = (section: Section, object: ElfObject): boolean =>
    isShadow(section) ||
    (ABOUT_THE_FILE.has(section.name) && object !== dataPart) ||
    (!!described && object !== described && isReplacedSection(section));
  const addresses = invocation.has('-faddrsig')
    ? { doubted: new Set(module.globals.filter(isDeclaredUnnamed).map(({ name }) => symbolName(name))) }
    : undefined;
  const object = mergeObjects(merged, { fileName, promoted, boundLocally, omits, addresses });
  if (layout.sanitizesAddresses) restoreReportNames(object, layout);
  if (module.notes) restoreCheckLines(object, module.notes);
  return writeElf(resolveAbsoluteSymbols(object, lineNumbers));
}
