export interface Case {
  /** The operation and its operands, for test/presburger/isl-sets.c. */
  readonly request: readonly string[];
  /** Builds fresh operands, and returns our side of the work. */
  readonly prepare: () => () => unknown;
}
