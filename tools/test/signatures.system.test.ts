import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { workspaceRoot } from '@defuse/testing';
import * as authoring from '../../libs/api/src/authoring';
import { signatureFiles } from '../package/signatures';

test("the manual's signatures and the table that checks calls are those of the source", () => {
  const files = signatureFiles();
  for (const [path, text] of Object.entries(files)) expect(readFileSync(join(workspaceRoot, path), 'utf8')).toBe(text);
  const listed = (name) => new RegExp(`^(class )?${name}\\b`, 'm').test(files['docs/signatures.md']);
  expect(Object.keys(authoring).filter((name) => !listed(name))).toEqual([]);
});
