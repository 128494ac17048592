import type { PassContext } from "../pass/index.ts";

/** Reports how much a pass did to `-stats`, and says whether that was anything. */
export function counted(context: PassContext, what: string, amount: number): boolean {
  if (amount > 0) context.count(what, amount);
  return amount > 0;
}
