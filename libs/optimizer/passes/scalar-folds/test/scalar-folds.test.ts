import { describeFoldCases } from '../../../analysis/test/fold-cases';
import { scalarFolds } from '../src';

describeFoldCases(scalarFolds, __dirname);
