import { describeFoldCases } from '../../../analysis/test/fold-cases';
import { vectorCombine } from '../src';

describeFoldCases(vectorCombine, __dirname);
