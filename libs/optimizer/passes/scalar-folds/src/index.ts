import { absorbingOperand, constantFolding, type Fold, identityOperand, runFolds } from '@defuse/analysis';
import { definePass, type Instruction } from '@defuse/ir';
import { constantPhi, constantSwitch } from './constant-switch';
import { reassociations } from './reassociation';

const operationFolds = [constantFolding, identityOperand, absorbingOperand];
const sumFolds = [...operationFolds, ...reassociations];
const controlFolds = [constantSwitch, constantPhi];

function foldsFor({ opcode }: Instruction): readonly Fold[] {
  if (opcode === 'switch' || opcode === 'phi') return controlFolds;
  return opcode === 'add' || opcode === 'sub' ? sumFolds : operationFolds;
}

export const scalarFolds = definePass({
  name: 'scalar-folds',
  description:
    'Reassociates constants through add and sub, drops trivial operations, and turns constant switches into branches',
  run: (fn, context) => runFolds(fn, context, foldsFor),
});
