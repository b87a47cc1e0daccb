/** A lint rule: no file may reach itself through its library's imports. Those of types alone load nothing, and are free. */
import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import ts from 'typescript';

const known = new Map();

function fileOf(importer, specifier) {
  const stem = resolve(dirname(importer), specifier);
  return specifier.startsWith('.') ? [`${stem}.ts`, `${stem}/index.ts`].find(existsSync) : undefined;
}

function importsOf(file) {
  if (!known.has(file)) {
    const { importedFiles } = ts.preProcessFile(
      readFileSync(file, 'utf8').replace(/^(?:import|export) type (?:\{|\*)[^;]*;/gm, ''),
    );
    known.set(
      file,
      importedFiles.flatMap(({ fileName }) => fileOf(file, fileName) ?? []),
    );
  }
  return known.get(file);
}

/** The shortest chain of imports from one file to another. */
function chainBetween(from, to) {
  const chains = new Map([[from, [from]]]);
  for (const [file, chain] of chains) {
    if (file === to) return chain;
    for (const next of importsOf(file)) if (!chains.has(next)) chains.set(next, [...chain, next]);
  }
  return undefined;
}

export const noImportCircle = {
  meta: { type: 'problem', messages: { circle: 'This import closes a circle: {{chain}}' } },
  create: (context) => ({
    'ImportDeclaration, ImportExpression, ExportAllDeclaration, ExportNamedDeclaration'({
      source,
      importKind,
      exportKind,
    }) {
      if (importKind === 'type' || exportKind === 'type') return;
      const imported = typeof source?.value === 'string' && fileOf(context.filename, source.value);
      const chain = imported && chainBetween(imported, context.filename);
      if (chain)
        context.report({
          node: source,
          messageId: 'circle',
          data: { chain: chain.map((file) => basename(file)).join(' → ') },
        });
    },
  }),
};
