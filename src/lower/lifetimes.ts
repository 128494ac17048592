/** When each buffer holds values, so that those of one nest after another can share their room. */
import { depthOf } from "../plan/plan.ts";
import { type Buffer, buffersIn, childrenOf, descendants, type Loop, type Nest } from "./nest.ts";

/** From one piece of straight-line code to another, counted in the order of the text. */
export interface Lifetime {
  readonly first: number;
  readonly last: number;
}

export function overlap(a: Lifetime, b: Lifetime): boolean {
  return a.first <= b.last && b.first <= a.last;
}

/** The iterations of an innermost loop may be interleaved, and a loop that lowering has made says nothing of itself. */
function mayCarry({ plan, body }: Loop, { scope }: Buffer): boolean {
  return plan === undefined || depthOf(plan) >= scope || descendants(body).every(({ kind }) => kind !== "loop");
}

export function lifetimesIn(whole: Nest): Map<Buffer, Lifetime> {
  const lifetimes = new Map<Buffer, Lifetime>();
  let position = 0;
  const visit = (nest: Nest): void => {
    const first = position;
    if (nest.kind === "straight") position++;
    childrenOf(nest).forEach(visit);
    if (nest.kind === "block" || nest.kind === "if") return;
    for (const buffer of buffersIn(nest))
      if (nest.kind !== "loop" || mayCarry(nest, buffer)) {
        const last = buffer.result ? Number.POSITIVE_INFINITY : position - 1;
        lifetimes.set(buffer, { first: Math.min(first, lifetimes.get(buffer)?.first ?? first), last });
      }
  };
  visit(whole);
  return lifetimes;
}
