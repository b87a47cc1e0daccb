import { NO_READS, type Inputs, type Reads, type Snapshot } from '@defuse/inputs';
import { placesOf, type Places } from './places';

/** Something that is read from files, such as the project or its passes, and read again once they are touched. */
export class WatchedValue<Value> {
  places: Places = new Map();
  private reads?: Reads;

  /** Undefined before the first load, and after one that failed. */
  value?: Value;

  isStale(now: Snapshot): boolean {
    return !this.reads || now.isTouched(this.reads);
  }

  /** Whether a save has come since it was read. */
  isOvertaken(now: Snapshot): boolean {
    return now.isTouched(this.reads ?? NO_READS);
  }

  /** A load that fails has read all that can mend it. */
  async load(inputs: Inputs, read: (inputs: Inputs) => Promise<Value>): Promise<Value> {
    this.value = undefined;
    try {
      return (this.value = await read(inputs));
    } finally {
      this.reads = inputs.reads();
      this.places = placesOf(this.reads);
    }
  }
}
