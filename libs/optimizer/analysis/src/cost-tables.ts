/** What operations cost on each target, in units of one scalar integer addition's share of the throughput. */

/** The cost for one register of 8-, 16-, 32- and 64-bit lanes. `Infinity` means that it is done lane by lane. */
export type ByLaneWidth = readonly [number, number, number, number];

export type TargetName = 'sse2' | 'avx2' | 'avx512' | 'neon' | 'mve' | 'generic' | 'scalar';

export type OperationClass =
  | 'add'
  | 'multiply'
  | 'divide'
  | 'shiftByOneAmount'
  | 'shiftByLane'
  | 'compare'
  | 'select'
  | 'minMax'
  | 'floatAdd'
  | 'floatMultiply'
  | 'floatDivide'
  | 'floatConvert';

export interface CostTable {
  readonly name: TargetName;
  /** 0 where the target has no vector unit. */
  readonly registerBits: number;
  readonly registerCount: number;
  /** How many independent copies of a loop's body the processor gains from. */
  readonly maximumInterleave: number;
  readonly scalarDivide: number;
  readonly scalarFloatDivide: number;
  readonly operations: Readonly<Record<OperationClass, ByLaneWidth>>;
  /** Doubling or halving the lanes' width, for each register of the wider type. */
  readonly resize: number;
  readonly shuffles: Readonly<Record<'splat' | 'select' | 'oneSource' | 'twoSources', ByLaneWidth>>;
  /** Moving one lane to or from a scalar register. A float in lane 0 is already in its scalar register. */
  readonly lanes: {
    readonly extractInteger: number;
    readonly extractFirstInteger: number;
    readonly extractFloat: number;
    readonly extractFirstFloat: number;
    readonly insertInteger: number;
    readonly insertFloat: number;
    /** Added for a lane above the low 128 bits of its register. */
    readonly upperPart: number;
    /** The whole cost where the lane is not constant, and the vector goes through the stack. */
    readonly variable: number;
  };
  readonly memory: Readonly<Record<'plain' | 'maskedLoad' | 'maskedStore' | 'gather' | 'scatter', ByLaneWidth>>;
}

const no = Infinity;
const all = (cost: number): ByLaneWidth => [cost, cost, cost, cost];
const unmaskedMemory = { plain: all(1), maskedLoad: all(no), maskedStore: all(no), gather: all(no), scatter: all(no) };

const sse2: CostTable = {
  name: 'sse2',
  registerBits: 128,
  registerCount: 16,
  maximumInterleave: 2,
  scalarDivide: 20,
  scalarFloatDivide: 8,
  operations: {
    add: all(1),
    multiply: [6, 1, 6, 7],
    divide: all(no),
    shiftByOneAmount: [2, 1, 1, 1],
    shiftByLane: [14, 12, 8, 4],
    compare: [1, 1, 1, 5],
    select: all(2),
    minMax: [2, 1, 3, 8],
    floatAdd: [no, no, 1, 1],
    floatMultiply: [no, no, 1, 1],
    floatDivide: [no, no, 12, 12],
    floatConvert: [no, no, 1, no],
  },
  resize: 1,
  shuffles: { splat: [3, 2, 1, 1], select: [3, 3, 2, 1], oneSource: [10, 5, 1, 1], twoSources: [13, 8, 2, 1] },
  lanes: {
    extractInteger: 2,
    extractFirstInteger: 1,
    extractFloat: 1,
    extractFirstFloat: 0,
    insertInteger: 2,
    insertFloat: 1,
    upperPart: 0,
    variable: 3,
  },
  memory: unmaskedMemory,
};

const avx2: CostTable = {
  ...sse2,
  name: 'avx2',
  registerBits: 256,
  maximumInterleave: 4,
  operations: {
    ...sse2.operations,
    multiply: [5, 1, 2, 6],
    shiftByLane: [8, 5, 1, 1],
    compare: all(1),
    select: all(1),
    minMax: [1, 1, 1, 3],
    floatDivide: [no, no, 8, 12],
  },
  shuffles: { splat: all(1), select: all(1), oneSource: [2, 2, 1, 1], twoSources: [4, 4, 2, 2] },
  lanes: { ...sse2.lanes, extractInteger: 1, insertInteger: 1, upperPart: 1 },
  // On many processors its gathers are slower than scalar loads, and the code generator avoids them.
  memory: { ...unmaskedMemory, maskedLoad: [no, no, 2, 2], maskedStore: [no, no, 6, 6] },
};

const avx512: CostTable = {
  ...avx2,
  name: 'avx512',
  registerBits: 512,
  registerCount: 32,
  operations: {
    ...avx2.operations,
    multiply: [4, 1, 2, 3],
    shiftByLane: [5, 1, 1, 1],
    minMax: all(1),
    floatDivide: [no, no, 11, 16],
    floatConvert: [no, no, 1, 1],
  },
  shuffles: { splat: all(1), select: all(1), oneSource: [2, 1, 1, 1], twoSources: [4, 2, 1, 1] },
  memory: {
    plain: all(1),
    maskedLoad: all(1),
    maskedStore: all(1),
    gather: [no, no, 18, 10],
    scatter: [no, no, 24, 14],
  },
};

const neon: CostTable = {
  name: 'neon',
  registerBits: 128,
  registerCount: 32,
  maximumInterleave: 2,
  scalarDivide: 8,
  scalarFloatDivide: 6,
  operations: {
    add: all(1),
    multiply: [1, 1, 1, no],
    divide: all(no),
    shiftByOneAmount: all(1),
    shiftByLane: all(1),
    compare: all(1),
    select: all(1),
    minMax: [1, 1, 1, 2],
    floatAdd: [no, 4, 1, 1],
    floatMultiply: [no, 4, 1, 1],
    floatDivide: [no, 20, 8, 8],
    floatConvert: [no, 4, 1, 1],
  },
  resize: 1,
  shuffles: { splat: all(1), select: [2, 2, 1, 1], oneSource: [2, 2, 1, 1], twoSources: [3, 3, 2, 1] },
  lanes: {
    extractInteger: 2,
    extractFirstInteger: 2,
    extractFloat: 2,
    extractFirstFloat: 0,
    insertInteger: 2,
    insertFloat: 2,
    upperPart: 0,
    variable: 4,
  },
  memory: unmaskedMemory,
};

/** An MVE instruction takes two cycles on a core that does two beats in each, and has almost no 64-bit lanes. */
const beats: ByLaneWidth = [2, 2, 2, no];
const floatBeats: ByLaneWidth = [no, 2, 2, no];

const mve: CostTable = {
  name: 'mve',
  registerBits: 128,
  registerCount: 8,
  maximumInterleave: 1,
  scalarDivide: 8,
  scalarFloatDivide: 14,
  operations: {
    add: beats,
    multiply: beats,
    divide: all(no),
    shiftByOneAmount: beats,
    shiftByLane: beats,
    compare: beats,
    select: beats,
    minMax: beats,
    floatAdd: floatBeats,
    floatMultiply: floatBeats,
    floatDivide: all(no),
    floatConvert: floatBeats,
  },
  resize: 2,
  shuffles: { splat: [2, 2, 2, 4], select: [4, 4, 4, 2], oneSource: [32, 16, 4, 4], twoSources: [32, 16, 4, 4] },
  lanes: {
    extractInteger: 4,
    extractFirstInteger: 4,
    extractFloat: 1,
    extractFirstFloat: 0,
    insertInteger: 4,
    insertFloat: 1,
    upperPart: 0,
    variable: 6,
  },
  memory: { plain: all(2), maskedLoad: beats, maskedStore: beats, gather: [32, 16, 8, no], scatter: [32, 16, 8, no] },
};

/** For IR that names no target, or one without a table: a plain 128-bit unit on which no lane is special. */
const generic: CostTable = {
  ...neon,
  name: 'generic',
  registerCount: 16,
  operations: { ...neon.operations, multiply: all(1), minMax: all(1) },
  shuffles: { splat: all(1), select: all(1), oneSource: all(1), twoSources: all(1) },
  lanes: {
    extractInteger: 1,
    extractFirstInteger: 1,
    extractFloat: 1,
    extractFirstFloat: 1,
    insertInteger: 1,
    insertFloat: 1,
    upperPart: 0,
    variable: 2,
  },
};

const scalar: CostTable = { ...generic, name: 'scalar', registerBits: 0, registerCount: 0, maximumInterleave: 1 };

export const costTables: Readonly<Record<TargetName, CostTable>> = { sse2, avx2, avx512, neon, mve, generic, scalar };

const x86Avx512Processors =
  /^(x86-64-v4|skylake-avx512|skx|cascadelake|cooperlake|cannonlake|icelake.*|tigerlake|rocketlake|\w+rapids.*|znver[4-9])$/;
const x86Avx2Processors =
  /^(x86-64-v3|haswell|core-avx2|broadwell|skylake|\w+lake(-s)?|gracemont|\w+forest|grandridge|kn[lm]|znver[1-3]|bdver4)$/;

/** The table with `Infinity` for the lanes of the given operations. */
function withoutOperations(table: CostTable, ...classes: OperationClass[]): CostTable {
  return {
    ...table,
    operations: { ...table.operations, ...Object.fromEntries(classes.map((name) => [name, all(no)])) },
  };
}

/** `features` is spelled as in `target-features`: `+avx2,-sse4a`. A listed feature overrides what the processor implies. */
export function chooseCostTable(triple: string, processor = '', features = ''): CostTable {
  const listed = new Map(
    features
      .toLowerCase()
      .split(',')
      .map((entry) => [entry.replace(/^[+-]/, ''), entry[0] !== '-']),
  );
  const has = (feature: string, implied: boolean): boolean => listed.get(feature) ?? implied;
  const architecture = triple.split('-')[0];
  if (/^(x86_64h?|amd64|i[3-6]86)$/.test(architecture)) {
    const hasAvx512 = has(
      'avx512f',
      x86Avx512Processors.test(processor) || has('avx512vl', false) || has('avx512bw', false),
    );
    const hasAvx2 =
      has('avx', true) && has('avx2', hasAvx512 || x86Avx2Processors.test(processor) || architecture === 'x86_64h');
    const hasSse2 = has('sse', true) && has('sse2', hasAvx2 || has('avx', false) || !architecture.startsWith('i'));
    return !hasSse2 ? scalar : !hasAvx2 ? sse2 : hasAvx512 ? avx512 : avx2;
  }
  if (/^(aarch64|arm64)/.test(architecture)) return has('neon', true) ? neon : scalar;
  if (/^(arm|thumb)/.test(architecture)) {
    const isMveCore = /^cortex-m(52|55|85)$/.test(processor);
    const hasFloats = has('mve.fp', isMveCore);
    if (has('mve', hasFloats || isMveCore)) {
      return hasFloats ? mve : withoutOperations(mve, 'floatAdd', 'floatMultiply', 'floatConvert');
    }
    return has('neon', false) ? { ...neon, registerCount: 16 } : scalar;
  }
  return generic;
}
