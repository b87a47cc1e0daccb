/** The open function is in the page's address, so that Back, Forward, reloading and links all work. */
import type { Overview } from '@defuse/explain';

/** Names a function in every build, whereas its row's number changes. */
export interface Place {
  readonly file: string;
  readonly name: string;
}

export function placeOf({ functions, files }: Overview, row: number): Place {
  return { file: files[functions[row].file].id, name: functions[row].name };
}

/** Negative where this overview has no such function. */
export function rowAt({ functions, files }: Overview, place: Place | undefined): number {
  return place ? functions.findIndex(({ name, file }) => name === place.name && files[file].id === place.file) : -1;
}

export function queryOf(place: Place): string {
  return new URLSearchParams({ ...place }).toString();
}

export class Address {
  constructor(private readonly changed: () => void) {
    addEventListener('popstate', changed);
  }

  get place(): Place | undefined {
    const query = new URLSearchParams(location.hash.slice(1));
    const [file, name] = [query.get('file'), query.get('name')];
    return file === null || name === null ? undefined : { file, name };
  }

  go(place?: Place): void {
    const url = new URL(location.href);
    url.hash = place ? queryOf(place) : '';
    if (url.hash !== location.hash) history.pushState(null, '', url);
    this.changed();
  }
}
