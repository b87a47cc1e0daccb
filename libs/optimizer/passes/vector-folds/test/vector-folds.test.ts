import { describeFoldCases } from '../../../analysis/test/fold-cases';
import { vectorFolds } from '../src';

describeFoldCases(vectorFolds, __dirname);
