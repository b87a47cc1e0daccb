import { absorbingOperand, constantFolding, identityOperand, runFolds } from '@defuse/analysis';
import { definePass } from '@defuse/ir';
import { constantSwitch } from './constant-switch';
import { reassociations } from './reassociation';

const folds = [constantFolding, identityOperand, absorbingOperand, ...reassociations, constantSwitch];

export const scalarFolds = definePass({
  name: 'scalar-folds',
  description: 'Reassociates constants through add and sub, drops trivial operations, and turns constant switches into branches',
  run: (fn, context) => runFolds(fn, context, folds),
});
