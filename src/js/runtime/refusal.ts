/** Counted from 1, in the text that `toString()` gives for the function. */
export interface Place {
  /** The kernel, or a helper from outside it. Empty if it has no name. */
  readonly function: string;
  readonly line: number;
  readonly column: number;
}

/** Why a call is left to the engine. */
export class Refusal {
  constructor(
    readonly reason: string,
    readonly place: Place,
  ) {}
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
