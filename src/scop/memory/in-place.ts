/** When an input may be the very same array as an output, as in `scale(x, x)`, without adding a dependence. */
import { isEmpty } from "../algebra/sets.ts";
import { equal, plus } from "../algebra/terms.ts";
import { type Polynomial, substitute, subtract, variable } from "../polynomial.ts";
import type { Draft } from "../statements/numbering.ts";
import type { Storage } from "../statements/storage.ts";
import type { Context } from "../values/context.ts";
import type { Group } from "./arrays.ts";

/** Whether no two instances of a statement have the same subscripts. */
function isOneToOne(
  { symbols }: Context,
  { counters, domain }: Draft,
  subscripts: readonly (Polynomial | undefined)[],
): boolean {
  const twins = new Map(counters.map((id) => [id, symbols.define({ kind: "placeholder" })]));
  const twin = (polynomial: Polynomial): Polynomial => substitute(polynomial, (id) => variable(twins.get(id) ?? id));
  const equalities = subscripts.flatMap((subscript) =>
    subscript ? [subtract(subscript, twin(subscript)), subtract(twin(subscript), subscript)] : [],
  );
  const clash = [...domain, ...domain.map(twin), ...equalities];
  return counters.every((id) => isEmpty([...clash, plus(subtract(variable(id), twin(variable(id))), -1)]));
}

/**
 * So it is when one statement has all the accesses to both, and each instance reads one element and then writes it,
 * an element of its own. It must use no private array, which the optimiser might store in the output.
 */
export function mayCoincide(
  context: Context,
  storage: Storage,
  drafts: readonly Draft[],
  written: Group,
  read: Group,
): boolean {
  const sites = [...written.sites, ...read.sites];
  const [{ offset, size }] = sites;
  const stores = written.sites.filter(({ isWrite }) => isWrite);
  if (read.isWritten || stores.length > 1 || written.rowStrides !== undefined || read.rowStrides !== undefined)
    return false;
  if (context.symbols.hasData(offset) || !sites.every((site) => site.size === size && equal(site.offset, offset)))
    return false;
  const { extent, inspections, invariants } = context;
  const isLate = ({ instruction }: Group["sites"][number]): boolean =>
    extent.position(instruction) > extent.position(stores[0].instruction) || invariants.has(instruction);
  if (read.sites.some(isLate) || inspections.found.size > 0) return false;
  const pair = [storage.ofGroup(written), storage.ofGroup(read)];
  const accesses = (draft: Draft): Draft["operations"][number][] =>
    draft.operations.filter((operation) => "access" in operation && pair.includes(operation.access.array));
  const users = drafts.filter((draft) => accesses(draft).length > 0);
  if (
    users.length !== 1 ||
    users[0].operations.some((operation) => "access" in operation && operation.access.array.kind === "private")
  )
    return false;
  const store = accesses(users[0]).at(-1);
  return (
    store?.kind === "store" && isOneToOne(context, users[0], users[0].addresses.get(store.access)?.subscripts ?? [])
  );
}
