/** Which iterations reach each block of a loop body, as formulas over its branch conditions. */
import type { DominatorTree, LoopEvolution } from '@defuse/analysis';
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
    const postDominators = evolution.loop.postDominators();
    for (const block of evolution.loop.blocks) this.blocks.set(block, this.describe(block, postDominators));
  }

  to(block: BasicBlock): Path | undefined {
    return this.blocks.get(block);
  }

  /** The values of a phi that is not the header's, each with its path. The first one's path is never needed. */
  choices(phi: PhiInst): { value: Value; path: Path | undefined }[] {
    return [...new Map(phi.incoming.map(({ block, value }) => [block, value]))].map(([block, value], index) => ({
      value,
      path: index === 0 ? undefined : this.along(block, phi.parent!),
    }));
  }

  private along(source: BasicBlock, target: BasicBlock): Path | undefined {
    const within = this.to(source);
    let edges = this.edges.get(source);
    if (!edges) {
      const [branch, targets] = [
        source.terminator!,
        source.successors.filter((one) => this.evolution.loop.contains(one)),
      ];
      this.edges.set(
        source,
        (edges = new Map(targets.map((one) => [one, { kind: 'edge', within, branch, target: one }]))),
      );
    }
    return edges.size === 1 ? within : edges.get(target);
  }

  private describe(block: BasicBlock, postDominators: DominatorTree): Path | undefined {
    if (this.evolution.runsAlways(block)) return undefined;
    const dominator = this.evolution.bodyTree.immediateDominator(block)!;
    if (postDominators.blockDominates(block, dominator)) return this.to(dominator);
    const paths = [...new Set(block.predecessors)].map((source) => this.along(source, block)!);
    return paths.length === 1 ? paths[0] : { kind: 'either', paths };
  }
}

/** What a path's mask is computed from, one step back. */
export function pathInputs(path: Path): (Path | Value)[] {
  if (path.kind === 'either') return [...path.paths];
  return [path.branch.operands[0], ...(path.within ? [path.within] : [])];
}

/** The given paths and all that they are built from, each once. */
export function pathParts(paths: readonly (Path | undefined)[]): Set<Path> {
  const parts = new Set(paths.filter((path) => path !== undefined));
  for (const path of parts) {
    for (const part of path.kind === 'either' ? path.paths : [path.within]) if (part) parts.add(part);
  }
  return parts;
}

/** The branch conditions that decide these paths. */
export function pathConditions(paths: readonly (Path | undefined)[]): Value[] {
  return [...pathParts(paths)].flatMap((path) => (path.kind === 'edge' ? [path.branch.operands[0]] : []));
}
