/** What the graph algorithms need of a `Map` from nodes, so that a type of node can bring a faster one. */
export interface Table<N, V> {
  readonly size: number;
  get(node: N): V | undefined;
  set(node: N, value: V): unknown;
  delete(node: N): unknown;
}
