/**
 * Callees are simplified before their callers, so every call cycle must be broken somewhere. Each cycle is broken
 * at the calls into its heaviest function, which is the least likely to be inlined. Whether a call is cut depends
 * only on the cycles through it, so an edit elsewhere cannot reshuffle it.
 */

/** The strongly connected component of each node, by Tarjan's algorithm without recursion. */
function components(edges: readonly (readonly number[])[]): Int32Array {
  const component = new Int32Array(edges.length).fill(-1);
  const order = new Int32Array(edges.length);
  const low = new Int32Array(edges.length);
  const cursor = new Int32Array(edges.length);
  const open: number[] = [];
  let visited = 0;
  for (let start = 0; start < edges.length; start++) {
    for (const path = order[start] === 0 ? [start] : []; path.length > 0;) {
      const node = path[path.length - 1];
      if (order[node] === 0) {
        order[node] = low[node] = ++visited;
        open.push(node);
      }
      if (cursor[node] < edges[node].length) {
        const next = edges[node][cursor[node]];
        if (order[next] === 0) path.push(next);
        else {
          if (component[next] < 0) low[node] = Math.min(low[node], low[next]);
          cursor[node]++;
        }
        continue;
      }
      path.pop();
      if (low[node] === order[node]) while (component[node] < 0) component[open.pop() as number] = node;
    }
  }
  return component;
}

/** `edges[caller]` lists callees, and `compare` puts the lighter of two functions first. Returns the edges that are kept. */
export function breakCycles(
  edges: readonly (readonly number[])[],
  compare = (left: number, right: number): number => left - right,
): (readonly number[])[] {
  const component = components(edges);
  const inner = edges.map((callees, caller) => callees.filter((callee) => component[callee] === component[caller]));
  const inCycles = [...edges.keys()].filter((node) => inner[node].length > 0).sort(compare);
  const kept = [...edges];
  /** Zero until the function's turn has come. */
  const seenFrom = new Int32Array(edges.length);
  inCycles.forEach((heaviest, place) => {
    const turn = (seenFrom[heaviest] = place + 1);
    for (const pending = [heaviest]; pending.length > 0;) {
      const caller = pending.pop() as number;
      for (const callee of inner[caller]) {
        if (callee === heaviest) kept[caller] = kept[caller].filter((each) => each !== callee);
        else if (seenFrom[callee] !== 0 && seenFrom[callee] !== turn) {
          seenFrom[callee] = turn;
          pending.push(callee);
        }
      }
    }
  });
  return kept;
}
