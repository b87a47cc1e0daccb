/** Where the page gets its data: from itself, or from `defuse watch --ui`. */
import type { FunctionDetail, Overview } from '@defuse/explain';
import { queryOf, type Place } from './address';

export interface Source {
  readonly isLive: boolean;
  /** Calls `show` now, and again after every build. */
  follow(show: (overview: Overview) => void, connected: (isConnected: boolean) => void): void;
  /** Undefined where the function's details are not to be had. */
  detail(place: Place, row: number): Promise<FunctionDetail | undefined>;
  whyNoDetail(name: string): string;
}

function embedded(data: HTMLElement): Source {
  return {
    isLive: false,
    follow: (show) => show(JSON.parse(data.textContent) as Overview),
    async detail(_, row) {
      const packed = document.getElementById(
        `details-${Math.floor(row / Number(data.dataset['rowsPerBlock']))}`,
      )?.textContent;
      if (!packed) return undefined;
      const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
      const block = new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip')));
      return ((await block.json()) as Record<number, FunctionDetail | null>)[row] ?? undefined;
    },
    whyNoDetail: (name) =>
      `This page had no room for its details. Name it to have them: defuse report -o FILE.html --function ${name}`,
  };
}

async function ask<Answer>(path: string): Promise<Answer | undefined> {
  try {
    const response = await fetch(path);
    return response.ok ? (((await response.json()) as Answer | null) ?? undefined) : undefined;
  } catch {
    return undefined;
  }
}

const served: Source = {
  isLive: true,
  follow(show, connected) {
    let [isStale, isLoading] = [false, false];
    // The watcher does the reading, so a page that nobody sees asks for nothing.
    const load = async (): Promise<void> => {
      if (isLoading || !isStale || document.hidden) return;
      [isStale, isLoading] = [false, true];
      const overview = await ask<Overview>('overview');
      isLoading = false;
      if (overview) show(overview);
      await load();
    };
    const events = new EventSource('events');
    events.addEventListener('error', () => connected(false));
    events.addEventListener('message', () => {
      connected(true);
      isStale = true;
      void load();
    });
    document.addEventListener('visibilitychange', load);
  },
  detail: (place) => ask(`detail?${queryOf(place)}`),
  whyNoDetail: () => 'The watcher did not answer.',
};

export function findSource(): Source {
  const data = document.getElementById('overview');
  return data ? embedded(data) : served;
}
