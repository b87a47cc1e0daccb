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

/** `edges[caller]` lists callees, and a higher number is a heavier function. Returns the edges that are kept. */
export function breakCycles(edges: readonly (readonly number[])[]): number[][] {
  const component = components(edges);
  const inner = edges.map((callees, caller) => callees.filter((callee) => component[callee] === component[caller]));
  const cut = new Set<number>();
  const seenFrom = new Int32Array(edges.length).fill(-1);
  for (let heaviest = 0; heaviest < edges.length; heaviest++) {
    for (const pending = [heaviest]; pending.length > 0;) {
      const caller = pending.pop() as number;
      for (const callee of inner[caller]) {
        if (callee === heaviest) cut.add(caller * edges.length + callee);
        else if (callee < heaviest && seenFrom[callee] !== heaviest) {
          seenFrom[callee] = heaviest;
          pending.push(callee);
        }
      }
    }
  }
  return edges.map((callees, caller) => callees.filter((callee) => !cut.has(caller * edges.length + callee)));
}
