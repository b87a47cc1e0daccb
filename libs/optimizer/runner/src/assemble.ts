import type { AddedGlobal, ModuleFacts } from '@defuse/analysis';
import { type Entity, entityText, PassError, withoutComments } from '@defuse/ir';
import type { FunctionOutput } from './function-job';

/** Gives the nodes from `firstFree` on numbers that are higher by `shift`. */
function shiftNodes(text: string, firstFree: number, shift: number): string {
  return text.replace(/"[^"]*"|!(\d+)/g, (found, digits?: string) =>
    Number(digits) >= firstFree ? `!${Number(digits) + shift}` : found,
  );
}

/**
 * The module with each function's output in its place. What no pass changed is copied, without its comments.
 * `signatureOf` gives the signature of one of the module's own globals.
 */
export function assembleModule(
  { index, firstFreeNode, dialect }: ModuleFacts,
  outputs: ReadonlyMap<Entity, FunctionOutput>,
  signatureOf: (entity: Entity) => string,
): string {
  const source = index.source.text;
  const globals = new Map<string, AddedGlobal>();
  const comdats = new Set<string>();
  const nodes: string[] = [];
  const anyChanged = [...outputs.values()].some((output) => output.text !== undefined);
  const parts: string[] = [];
  let copied = 0;
  let afterFunctions = 0;

  for (const entity of index.entities) {
    const output = outputs.get(entity);
    if (!output && !(anyChanged && entity.kind === 'uselistorder')) continue;
    parts.push(withoutComments(source.slice(copied, entity.start)));
    copied = entity.end;
    if (!output) continue;
    const shift = output.nodes.length > 0 ? nodes.length : 0;
    const shifted = (text: string): string => (shift === 0 ? text : shiftNodes(text, firstFreeNode, shift));
    afterFunctions = parts.push(output.text === undefined ? withoutComments(entityText(entity)) : shifted(output.text));
    for (const line of output.nodes) nodes.push(shifted(line));
    for (const global of output.globals) {
      const own = index.byKey.get(global.key);
      // With opaque pointers an intrinsic's name fixes its type, which spares parsing the module's declarations.
      const isSure = global.key.startsWith('@llvm.') && !dialect.typedPointers;
      const existing = own ? (isSure ? global.signature : signatureOf(own)) : globals.get(global.key)?.signature;
      if (existing === undefined) {
        globals.set(global.key, { ...global, text: shifted(global.text) });
        if (global.comdat && !index.byKey.has(global.comdat.replace(/ = comdat \w+$/, ''))) comdats.add(global.comdat);
      } else if (existing !== global.signature) {
        throw new PassError(
          `${global.addedBy} failed on ${entity.key}: it wants ${global.key} as ${global.signature}, but the module has it as ${existing}`,
          entity.name,
        );
      }
    }
  }
  const additions = [...comdats, ...Array.from(globals.values(), (global) => global.text)];
  parts.splice(afterFunctions, 0, additions.map((line) => `\n\n${line}`).join(''));
  parts.push(withoutComments(source.slice(copied)).trimEnd(), nodes.map((line) => `\n${line}`).join(''), '\n');
  const first = parts.findIndex((part) => part.trim() !== '');
  return first < 0 ? '' : [parts[first].trimStart(), ...parts.slice(first + 1)].join('');
}
