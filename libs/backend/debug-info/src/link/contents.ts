/** Decides which of the table's entries the object holds, and in what order. */
import type { ElfSymbol } from '@defuse/elf';
import { symbolName, unquote } from '@defuse/units';
import { Tag } from '../dwarf';
import { EntrySet, NONE, typesOfRoutine, type DebugTable, type Routine } from '../table';
import type { ConversionType, FunctionCode, PartCode } from './part';
import type { Positions } from './write-lines';

export interface Instance {
  readonly part: PartCode;
  readonly code: FunctionCode;
}

/** A routine that left code in the object. */
export interface LiveRoutine {
  readonly routine: Routine;
  /** Its code where it is not inlined. */
  readonly instances: Instance[];
  /** It is described once without code, and each instance refers to that. */
  isAbstract: boolean;
}

export class Contents {
  /** By the index of the routine's entry. */
  readonly live = new Map<number, LiveRoutine>();
  /** By parent, or `NONE` for the top: the entries that it holds without listing them. */
  readonly guests = new Map<number, number[]>([[NONE, []]]);
  /** The routines with code of their own, by key and by name. */
  readonly callable = new Map<string, Routine>();
  /** The callees that have no code here. */
  readonly declared = new Set<string>();
  readonly conversions = new Map<string, ConversionType>();
  private readonly symbols = new Map<string, ElfSymbol>();

  constructor(
    private readonly table: DebugTable,
    parts: readonly PartCode[],
    positions: Positions,
  ) {
    const liveRoutine = (key: string): LiveRoutine => {
      const routine = positions.routine(key);
      let live = this.live.get(routine.entry);
      if (!live) this.live.set(routine.entry, (live = { routine, instances: [], isAbstract: false }));
      return live;
    };
    for (const part of parts) {
      for (const code of part.functions) {
        const live = liveRoutine(code.key);
        if (live.instances.push({ part, code }) > 1) live.isAbstract = true;
        this.callable.set(code.key, live.routine).set(unquote(live.routine.name), live.routine);
      }
      for (const key of part.inlined) liveRoutine(key).isAbstract = true;
      for (const { conversion } of part.patches) if (conversion) this.conversions.set(conversion.name, conversion);
      for (const symbol of part.symbols) this.symbols.set(symbol.name, symbol);
    }
    for (const { callees } of parts) {
      for (const name of callees) if (name[0] !== '#' && !this.callable.has(name)) this.declared.add(name);
    }
    this.place(this.reach());
  }

  /** Undefined for a global that was optimised away, or that lies in another file. */
  symbolOf(name: string): ElfSymbol | undefined {
    return this.symbols.get(symbolName(name));
  }

  /**
   * What is retained comes last, so that retaining something that is reached anyway changes nothing. In C the types
   * of dead functions count too, so that an update of the table can tell what is reached before any code exists.
   */
  private reach(): number[] {
    const { entries, unit, variables, routines, retained } = this.table;
    const reached = new EntrySet(entries, [...variables, ...this.live.keys()]);
    for (const routine of routines) {
      if (unit.isC || this.live.has(routine.entry)) typesOfRoutine(entries, routine, reached);
    }
    reached.addReachable();
    for (const index of retained) reached.add(index);
    return reached.addReachable().order;
  }

  private place(reached: readonly number[]): void {
    const { entries } = this.table;
    // An array's bound may be a variable, and only once the functions are written is it known whether that has an entry.
    const arrays: number[] = [];
    for (const index of reached) {
      const { parent, listed, tag } = entries[index];
      if (listed) continue;
      const guests = tag === Tag.array_type && parent === NONE ? arrays : this.guests.get(parent);
      if (guests) guests.push(index);
      else this.guests.set(parent, [index]);
    }
    for (const index of arrays) this.guests.get(NONE)?.push(index);
  }
}
