import { LOCATIONS_ONLY, meaningOf, SEARCH_PATH, takesValue, type Meaning } from './flags';

export interface Option {
  readonly name: string;
  readonly value?: string;
  readonly meaning: Meaning;
}

const ACTIONS = new Set(['-emit-obj', '-emit-llvm', '-emit-llvm-bc', '-S']);

/** One run of `clang -cc1` on one input. */
export class Invocation {
  /** `-emit-obj`, `-emit-llvm`, `-emit-llvm-bc` or `-S`. Empty where it generates no code. */
  readonly action: string = '';
  readonly input: string;
  /** As `-x` spells it. */
  readonly language: string = '';
  readonly output: string = '';
  /** All but the action, the input, its language and the output. */
  readonly options: readonly Option[];

  /** `command` is the program, `-cc1`, the options and the input. */
  constructor(readonly command: readonly string[]) {
    const options: Option[] = [];
    for (let at = 2; at < command.length - 1; at++) {
      const name = command[at];
      const value = takesValue(name) ? command[++at] : undefined;
      if (ACTIONS.has(name)) this.action = name;
      else if (name === '-o') this.output = value ?? '';
      else if (name === '-x') this.language = value ?? '';
      else options.push({ name, value, meaning: meaningOf(name, value) });
    }
    this.options = options;
    this.input = command[command.length - 1];
  }

  get program(): string {
    return this.command[0];
  }

  has(name: string): boolean {
    return this.options.some((option) => option.name === name);
  }

  /** The values of an option, whether they stand apart from it or after `=`. */
  values(name: string): string[] {
    return this.options.flatMap((option) => {
      if (option.name === name) return option.value ?? [];
      return option.name.startsWith(`${name}=`) ? option.name.slice(name.length + 1) : [];
    });
  }

  value(name: string): string | undefined {
    return this.values(name).at(-1);
  }

  /** What follows `-O`. */
  get level(): string {
    const stated = this.options.findLast(({ name }) => /^-O(?:[0-4szg]?|fast)$/.test(name))?.name.slice(2) ?? '0';
    return { '': '1', g: '1', 4: '3', fast: '3' }[stated] ?? stated;
  }

  get hasDebugInfo(): boolean {
    return this.value('-debug-info-kind') !== undefined || this.has(LOCATIONS_ONLY);
  }

  /** The same compile, with lines and columns in its IR. The object gains no debug information. */
  withLocations(): Invocation {
    return this.hasDebugInfo || this.language === 'ir' ? this : this.without(() => false, [LOCATIONS_ONLY]);
  }

  get sanitizers(): string[] {
    return this.values('-fsanitize').flatMap((list) => list.split(','));
  }

  get isSanitized(): boolean {
    return this.sanitizers.length > 0;
  }

  get hasUnknownOption(): boolean {
    return this.options.some(({ meaning }) => meaning.kind === 'unknown');
  }

  /** Why one of its options keeps it from being split, if one does. */
  get obstacle(): string | undefined {
    if (this.has('-split-dwarf-file')) return 'its debug information is split into a file of its own';
    for (const { name, value, meaning } of this.options) {
      if (meaning.kind === 'whole-module') return meaning.reason;
      if (meaning.kind === 'unknown')
        return `unknown option ${name === '-mllvm' ? `-mllvm ${value}` : name.replace(/=.*/, '')}`;
    }
    return undefined;
  }

  /** A precompiled header or module is refused where the size or the time of one of its headers is another. */
  get mindsTimes(): boolean {
    const isPrecompiled =
      /^-(?:include-pch|emit-pch|emit-.*(?:module|header-unit)|fmodules$|fmodule-(?:file|output)|fprebuilt-module)/;
    return !this.has('-fno-pch-timestamp') && this.options.some(({ name }) => isPrecompiled.test(name));
  }

  get searchPath(): string[] {
    return this.options.flatMap(({ name, value }) =>
      SEARCH_PATH.has(name) ? (value ?? []) : /^-I./.test(name) ? name.slice(2) : [],
    );
  }

  /** The options that `keeps` picks, as arguments. */
  flags(keeps: (option: Option) => boolean = () => true): string[] {
    return this.options.filter(keeps).flatMap(({ name, value }) => (value === undefined ? [name] : [name, value]));
  }

  get backEndFlags(): string[] {
    return this.flags(({ meaning }) => meaning.kind === 'back-end');
  }

  without(drops: (option: Option) => boolean, adds: readonly string[] = []): Invocation {
    const options = this.flags((option) => !drops(option));
    return new Invocation([
      this.program,
      '-cc1',
      ...options,
      ...adds,
      this.action,
      '-o',
      this.output,
      '-x',
      this.language,
      this.input,
    ]);
  }

  /** The arguments of the same compile with another action and output. */
  arguments(action: string, output: string, extra: readonly string[] = []): string[] {
    return ['-cc1', ...this.flags(), action, ...extra, '-o', output, '-x', this.language, this.input];
  }
}
