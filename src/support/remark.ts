import type { SourceLocation } from "./located-error.ts";

/** The name of a warning that is about a fault of ours, and not about the user's input. */
export const INTERNAL_ERROR = "internal-error";

/** What a pass tells the user: a thing it did (`passed`), a thing it left alone (`missed`), or a thing that is amiss. */
export interface Remark {
  readonly kind: "passed" | "missed" | "warning";
  /** The name of the function that it is about. */
  readonly function: string;
  readonly message: string;
  /** A fixed word for tools, such as `early-exit`. */
  readonly name?: string;
  /** Known when the IR has debug information. A relative `file` is in `directory`. */
  readonly location?: (SourceLocation & { readonly directory?: string }) | undefined;
}
