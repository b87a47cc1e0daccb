/**
 * Writes what the package gives the author of a pass twice: as the manual's page of signatures, and as the table against
 * which a plugin's calls are checked. Usage: npx tsx tools/package/signatures.ts
 */
import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import ts from 'typescript';

const root = resolve(__dirname, '../..');
const ENTRY = join(root, 'libs/api/src/authoring.ts');

const INTRODUCTION = `# Signatures

All that \`defuse-build\` exports for [writing a pass](writing-a-pass.md). A class also has the members of the one that it
extends. \`npx tsx tools/package/signatures.ts\` writes this page from the source.
`;

class Signatures {
  readonly table: Record<string, string[][]> = {};
  readonly sections = {
    Functions: [] as string[],
    Values: [] as string[],
    Patterns: [] as string[],
    Classes: [] as string[],
  };
  private readonly aliases = new Map<string, string>();
  private readonly classes: Set<string>;

  constructor(
    private readonly checker: ts.TypeChecker,
    exported: readonly ts.Symbol[],
  ) {
    this.classes = new Set(exported.filter(({ flags }) => flags & ts.SymbolFlags.Class).map(({ name }) => name));
    for (const symbol of exported) {
      if (!(symbol.flags & ts.SymbolFlags.Value)) continue;
      if (symbol.flags & ts.SymbolFlags.Class) this.addClass(symbol);
      else if (symbol.name === 'm') this.addPatterns('m', symbol);
      else
        this.sections[this.callsOf(symbol).length > 0 ? 'Functions' : 'Values'].push(
          ...this.linesOf(symbol, symbol.name),
        );
    }
  }

  get page(): string {
    const sections = { ...this.sections, 'Names for types': [...this.aliases.values()].sort() };
    const blocks = Object.entries(sections).map(
      ([title, lines]) => `## ${title}\n\n\`\`\`ts\n${lines.join('\n')}\n\`\`\`\n`,
    );
    return [INTRODUCTION, ...blocks].join('\n');
  }

  private callsOf(symbol: ts.Symbol): readonly ts.Signature[] {
    return this.checker.getTypeOfSymbol(symbol).getCallSignatures();
  }

  private spell(type: ts.Type): string {
    const text = this.checker.typeToString(
      type,
      undefined,
      ts.TypeFormatFlags.NoTruncation | ts.TypeFormatFlags.UseAliasDefinedOutsideCurrentScope,
    );
    const declaration = type.aliasSymbol?.declarations?.[0];
    if (
      declaration &&
      ts.isTypeAliasDeclaration(declaration) &&
      !declaration.typeParameters &&
      !/[{(]/.test(declaration.type.getText())
    )
      this.aliases.set(text, `type ${text} = ${declaration.type.getText().replace(/\s+/g, ' ').replace(/^\| /, '')}`);
    // What a pattern captures is for the editor to show.
    return text.replace(/^Pattern<.*>$/, 'Pattern').replaceAll('"', "'");
  }

  /** See `checked-calls.ts`. Undefined where any value may be right. */
  private accepted(given: ts.Type): string[] | undefined {
    const { checker } = this;
    const type = checker.getBaseConstraintOfType(given) ?? given;
    if (type.isUnion()) {
      const parts = type.types.map((part) => this.accepted(part));
      return parts.includes(undefined) ? undefined : [...new Set(parts.flat() as string[])];
    }
    const { flags } = type;
    if (type.isStringLiteral()) return [`=${type.value}`];
    if (flags & ts.TypeFlags.StringLike) return ['string'];
    if (flags & (ts.TypeFlags.NumberLike | ts.TypeFlags.BigIntLike)) return ['number', 'bigint'];
    if (flags & (ts.TypeFlags.Undefined | ts.TypeFlags.Null | ts.TypeFlags.Void)) return ['undefined'];
    if (!(flags & ts.TypeFlags.Object)) return undefined;
    if (checker.isArrayType(type) || checker.isTupleType(type)) return ['array'];
    if (type.getCallSignatures().length > 0) return ['function'];
    if (this.classes.has(type.symbol?.name)) return [type.symbol.name];
    const required = type
      .getProperties()
      .find(({ flags, name }) => !(flags & ts.SymbolFlags.Optional) && /^[a-z]/.test(name));
    return required && [`.${required.name}`];
  }

  private parameterOf(symbol: ts.Symbol): string[] {
    const declaration = symbol.valueDeclaration as ts.ParameterDeclaration;
    const type = this.checker.getTypeOfSymbol(symbol);
    const [isRest, isOptional] = [!!declaration.dotDotDotToken, this.checker.isOptionalParameter(declaration)];
    const name = ts.isIdentifier(declaration.name) ? symbol.name : 'options';
    const shown = isOptional ? type.getNonNullableType() : type;
    const accepts = this.accepted(isRest ? (type.getNumberIndexType() ?? type) : type);
    const optional = isOptional && !isRest;
    const spelled = this.spell(shown.isTypeParameter() ? (shown.getConstraint() ?? shown) : shown);
    return [
      `${isRest ? '...' : ''}${name}${optional ? '?' : ''}: ${spelled}`,
      ...new Set(accepts ? [...accepts, ...(optional ? ['undefined'] : [])] : []),
    ];
  }

  /** `path` leads to it from the package, and `shown` names it on the page. */
  private linesOf(symbol: ts.Symbol, shown: string, path = shown): string[] {
    const calls = this.callsOf(symbol);
    if (calls.length === 0) return [`${shown}: ${this.spell(this.checker.getTypeOfSymbol(symbol))}`];
    return calls.map((call) => {
      const parameters = call.parameters.map((parameter) => this.parameterOf(parameter));
      // The last overload takes the most, and what defines a pass or a fold has messages of its own.
      const isCheckable =
        call === calls.at(-1) &&
        !path.startsWith('define') &&
        (!path.includes('.prototype.') || symbol.flags & ts.SymbolFlags.Method);
      if (isCheckable && parameters.some(({ length }) => length > 1)) this.table[path] = parameters;
      return `${shown}(${parameters.map(([each]) => each).join(', ')}): ${this.spell(call.getReturnType())}`;
    });
  }

  private addPatterns(path: string, symbol: ts.Symbol): void {
    if (this.callsOf(symbol).length > 0) return void this.sections.Patterns.push(...this.linesOf(symbol, path));
    for (const member of this.checker.getTypeOfSymbol(symbol).getProperties())
      this.addPatterns(`${path}.${member.name}`, member);
  }

  private addClass(symbol: ts.Symbol): void {
    const declaration = symbol.valueDeclaration as ts.ClassDeclaration;
    const isPublic = (member: ts.Declaration): boolean =>
      !(
        ts.getCombinedModifierFlags(member) &
        (ts.ModifierFlags.NonPublicAccessibilityModifier | ts.ModifierFlags.Override)
      ) && !ts.getJSDocTags(member).some(({ tagName }) => tagName.text === 'internal');
    const isOwnAndPublic = ({ valueDeclaration: member }: ts.Symbol): boolean =>
      !!member && ts.findAncestor(member, ts.isClassDeclaration) === declaration && isPublic(member);
    const membersOf = (type: ts.Type, prefix: string, path: string): string[] =>
      type
        .getProperties()
        .filter(isOwnAndPublic)
        .flatMap((member) => this.linesOf(member, `  ${prefix}${member.name}`, `${path}.${member.name}`));
    const base = declaration.heritageClauses?.find(({ token }) => token === ts.SyntaxKind.ExtendsKeyword);
    this.sections.Classes.push(
      `class ${symbol.name}${base ? ` ${base.getText()}` : ''}`,
      ...declaration.members
        .filter(ts.isConstructorDeclaration)
        .filter(isPublic)
        .map((each) => {
          const { parameters = [] } = this.checker.getSignatureFromDeclaration(each) ?? {};
          return `  constructor(${parameters.map((parameter) => this.parameterOf(parameter)[0]).join(', ')})`;
        }),
      ...membersOf(this.checker.getTypeOfSymbol(symbol), 'static ', symbol.name),
      ...membersOf(this.checker.getDeclaredTypeOfSymbol(symbol), '', `${symbol.name}.prototype`),
    );
  }
}

/** The text of each file, by its path in the workspace. */
export function signatureFiles(): Record<string, string> {
  const config = ts.readConfigFile(join(root, 'tsconfig.base.json'), ts.sys.readFile).config as unknown;
  const program = ts.createProgram([ENTRY], ts.parseJsonConfigFileContent(config, ts.sys, root).options);
  const checker = program.getTypeChecker();
  const entry = checker.getSymbolAtLocation(program.getSourceFile(ENTRY) as ts.SourceFile) as ts.Symbol;
  const isValue = ({ declarations = [] }: ts.Symbol): boolean =>
    !declarations.some(ts.isTypeOnlyImportOrExportDeclaration);
  const exported = checker
    .getExportsOfModule(entry)
    .filter(isValue)
    .map((symbol) => checker.getAliasedSymbol(symbol));
  const { table, page } = new Signatures(checker, exported);
  const rows = Object.entries(table).map(([path, parameters]) => `  "${path}": ${JSON.stringify(parameters)}`);
  return { 'docs/signatures.md': page, 'libs/optimizer/plugins/src/signatures.json': `{\n${rows.join(',\n')}\n}\n` };
}

if (require.main === module)
  for (const [path, text] of Object.entries(signatureFiles())) writeFileSync(join(root, path), text);
