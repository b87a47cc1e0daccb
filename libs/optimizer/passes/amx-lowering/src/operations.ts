/** Recognises tile operations, whether they are spelled as intrinsics or as inline assembly. */
import { CallInst, ConstantInt, InlineAsm, type Instruction, type Value } from '@defuse/ir';

export type DotProduct = { readonly name: string } & (
  | { readonly element: 'byte'; readonly isSigned: readonly [left: boolean, right: boolean] }
  /** With pairs a and b: `plain` adds a0·b0 and a1·b1, `real` a0·b0 and -a1·b1, `imaginary` a0·b1 and a1·b0. */
  | { readonly element: 'bfloat' | 'half'; readonly pairing: 'plain' | 'real' | 'imaginary' }
);

const dotProducts: readonly DotProduct[] = [
  { name: 'dpbssd', element: 'byte', isSigned: [true, true] },
  { name: 'dpbsud', element: 'byte', isSigned: [true, false] },
  { name: 'dpbusd', element: 'byte', isSigned: [false, true] },
  { name: 'dpbuud', element: 'byte', isSigned: [false, false] },
  { name: 'dpbf16ps', element: 'bfloat', pairing: 'plain' },
  { name: 'dpfp16ps', element: 'half', pairing: 'plain' },
  { name: 'cmmrlfp16ps', element: 'half', pairing: 'real' },
  { name: 'cmmimfp16ps', element: 'half', pairing: 'imaginary' },
];

export type Action =
  | { readonly kind: 'load' | 'store' | 'zero' | 'load-config' | 'store-config' | 'release' }
  | { readonly kind: 'dot'; readonly product: DotProduct };

/** By the instruction's mnemonic. The hints of the streaming and read-shared loads change no result. */
function actionOf(mnemonic: string): Action | undefined {
  if (/^tileloadd(rs)?(t1)?$/.test(mnemonic)) return { kind: 'load' };
  const product = dotProducts.find(({ name }) => mnemonic === `t${name}`);
  if (product) return { kind: 'dot', product };
  const kinds = {
    tilestored: 'store',
    tilezero: 'zero',
    ldtilecfg: 'load-config',
    sttilecfg: 'store-config',
    tilerelease: 'release',
  } as const;
  return Object.hasOwn(kinds, mnemonic) ? { kind: kinds[mnemonic as keyof typeof kinds] } : undefined;
}

/** An operation on tiles as values. Its operands are the call's. */
export interface ValueOperation {
  readonly style: 'value';
  readonly action: Action;
}

/** An operation on tile registers. */
export interface RegisterOperation {
  readonly style: 'register';
  readonly action: Action;
  /** The destination comes first. */
  readonly tiles: readonly number[];
  readonly address?: Value;
  readonly stride?: Value;
}

export interface Refusal {
  readonly style: 'refused';
  readonly reason: string;
}

const tileMnemonics =
  /\b(?:(?:ld|st)tilecfg|tile(?:load|store|zero|release|mov)|t{1,2}(?:dp|cmm|mmul)|tcvtrow|t2rpnt|ttranspose|tconj)\w*/;
const argumentCounts = {
  load: [3, 4],
  store: [3, 5],
  zero: [1, 2],
  dot: [3, 6],
  'load-config': [1, 1],
  'store-config': [1, 1],
  release: [0, 0],
};

function refuse(reason: string): Refusal {
  return { style: 'refused', reason };
}

function fromIntrinsic(call: CallInst, name: string): ValueOperation | RegisterOperation | Refusal {
  const isValue = name.endsWith('.internal');
  const action = actionOf(name.replace(/^llvm\.x86\.|(64)?(\.internal)?$/g, ''));
  if (!action) return refuse(`the tile operation ${name} has no lowering`);
  const { args } = call;
  if (args.length !== argumentCounts[action.kind][Number(isValue)])
    return refuse(`${name} is called with ${args.length} arguments`);
  if (isValue) return { style: 'value', action };
  const tileCount =
    action.kind === 'dot' ? 3 : action.kind === 'load' || action.kind === 'store' || action.kind === 'zero' ? 1 : 0;
  const tiles = args.slice(0, tileCount).map((tile) => (tile instanceof ConstantInt ? Number(tile.value) : Infinity));
  if (tiles.some((tile) => tile > 7)) return refuse(`${name} needs constant tile numbers from 0 to 7`);
  return { style: 'register', action, tiles, address: args[tileCount], stride: args[tileCount + 1] };
}

/** The VEX prefix and opcodes of the tile instructions, as programs for old assemblers spell them. */
const encodedTileInstruction = /\.byte\s+0xc4\s*,\s*0xe2\s*,\s*0x[0-7][0-389ab]\s*,\s*0x(?:49|4b|5c|5e|6c)\b/i;

/** One AT&T instruction whose memory operand is `%0` with constraint "m", `(%0)`, or `(%0,%1,1)`. */
function fromAssembly(
  call: CallInst,
  { assembly, constraints, keywords }: InlineAsm,
): RegisterOperation | Refusal | undefined {
  const text = assembly
    .replace(/\$\((.*?)\$\|.*?\$\)/gs, '$1')
    .replace(/\$\{(\d+)(?::\w)?\}/g, '$$$1')
    .toLowerCase();
  const isNamed = text
    .split(/[\n;]/)
    .some((line) => tileMnemonics.exec(line.replace(/^\s*([\w.]+:\s*)*/, ''))?.index === 0);
  if (!isNamed && !encodedTileInstruction.test(text)) return undefined;
  const refusal = refuse(
    `the inline assembly ${JSON.stringify(assembly)} holds a tile instruction in a form that has no lowering: use the intrinsic`,
  );
  const [, mnemonic = '', spelled = ''] = /^[\s;]*(\w+)([^;\n]*)[\s;]*$/.exec(text) ?? [];
  const action = actionOf(mnemonic);
  if (!action || call.type.kind !== 'void' || keywords.includes('inteldialect')) return refusal;

  const operands = spelled.replace(/\s/g, '').replace(/%tmm\$(\d+)/g, (whole, index: string) => {
    const tile = call.args[Number(index)];
    return tile instanceof ConstantInt ? `%tmm${tile.value}` : whole;
  });
  const tiles = [...operands.matchAll(/%tmm([0-7])\b/g)].map((found) => Number(found[1])).reverse();
  const inputs = [...operands.matchAll(/\$(\d+)/g)].map((found) => Number(found[1]));
  const form = operands
    .replace(/%tmm[0-7]\b/g, 'tile')
    .replace(/\$(\d+)/g, (_, index: string) =>
      constraints.split(',')[Number(index)]?.includes('*') ? 'memory' : 'value',
    );
  const forms = {
    load: /^\(value,value(,1)?\),tile$/,
    store: /^tile,\(value,value(,1)?\)$/,
    zero: /^tile$/,
    dot: /^tile,tile,tile$/,
    'load-config': /^(memory|\(value\))$/,
    'store-config': /^(memory|\(value\))$/,
    release: /^$/,
  };
  const [address, stride] = inputs.map((index) => call.args.at(index));
  const isUsable = inputs.every((index) => index < call.argumentCount) && (!stride || stride.type.kind === 'integer');
  return isUsable && forms[action.kind].test(form) ? { style: 'register', action, tiles, address, stride } : refusal;
}

/** Undefined for what is no tile operation, and for the casts. */
export function operationOf(instruction: Instruction): ValueOperation | RegisterOperation | Refusal | undefined {
  if (!(instruction instanceof CallInst)) return undefined;
  const { callee, intrinsicName: name } = instruction;
  const operation =
    callee instanceof InlineAsm
      ? fromAssembly(instruction, callee)
      : name?.startsWith('llvm.x86.') && tileMnemonics.exec(name)?.index === 'llvm.x86.'.length
        ? fromIntrinsic(instruction, name)
        : undefined;
  return operation && instruction.opcode !== 'call'
    ? refuse(`a tile operation as the target of ${instruction.opcode} has no lowering`)
    : operation;
}
