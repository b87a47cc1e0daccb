/** Which iterations reach each block of a loop body, as formulas over its branch conditions. */
import type { LoopEvolution } from '@defuse/analysis';
import type { BasicBlock, Instruction, PhiInst, Value } from '@defuse/ir';

/** `undefined` stands for the path of every iteration. */
export type Path =
  | {
      readonly kind: 'edge';
      readonly within: Path | undefined;
      readonly branch: Instruction;
      readonly target: BasicBlock;
    }
  | { readonly kind: 'either'; readonly paths: readonly Path[] };

export class Paths {
  private readonly blocks = new Map<BasicBlock, Path | undefined>();
  private readonly edges = new Map<BasicBlock, Map<BasicBlock, Path>>();

  /** The vector loop runs only iterations that do not leave, so a branch out of the loop selects nothing. */
  constructor(private readonly evolution: LoopEvolution) {
    for (const block of evolution.loop.blocks) this.blocks.set(block, this.describe(block));
  }

  to(block: BasicBlock): Path | undefined {
    return this.blocks.get(block);
  }

  /** The values of a phi that is not the header's, each with its path. The first one's path is never needed. */
  choices(phi: PhiInst): { value: Value; path: Path | undefined }[] {
    return [...new Set(phi.blocks)].map((block, index) => ({
      value: phi.incomingFor(block)!,
      path: index === 0 ? undefined : this.along(block, phi.parent!),
    }));
  }

  private along(source: BasicBlock, target: BasicBlock): Path | undefined {
    const within = this.to(source);
    if (source.successors.every((other) => other === target || !this.evolution.loop.contains(other))) return within;
    if (!this.edges.has(source)) this.edges.set(source, new Map());
    const edges = this.edges.get(source)!;
    if (!edges.has(target)) edges.set(target, { kind: 'edge', within, branch: source.terminator!, target });
    return edges.get(target);
  }

  private describe(block: BasicBlock): Path | undefined {
    if (this.evolution.runsAlways(block)) return undefined;
    const dominator = this.evolution.tree.immediateDominator(block)!;
    if (!this.canBypass(dominator, block)) return this.to(dominator);
    const paths = [...new Set(block.predecessors)].map((source) => this.along(source, block)!);
    return paths.length === 1 ? paths[0] : { kind: 'either', paths };
  }

  private canBypass(from: BasicBlock, avoided: BasicBlock): boolean {
    const { loop } = this.evolution;
    const reached = new Set([from]);
    for (const block of reached) {
      if (block.successors.includes(loop.header)) return true;
      for (const next of block.successors) if (next !== avoided && loop.contains(next)) reached.add(next);
    }
    return false;
  }
}

/** The given paths and all that they are built from, each once. */
export function pathParts(...paths: (Path | undefined)[]): Set<Path> {
  const parts = new Set(paths.filter((path) => path !== undefined));
  for (const path of parts) {
    for (const part of path.kind === 'either' ? path.paths : [path.within]) if (part) parts.add(part);
  }
  return parts;
}

/** The branch conditions that decide these paths. */
export function pathConditions(...paths: (Path | undefined)[]): Value[] {
  return [...pathParts(...paths)].flatMap((path) => (path.kind === 'edge' ? [path.branch.operands[0]] : []));
}
