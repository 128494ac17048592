/** Where paths part, and where they meet: phis for the parts of values that differ. */
import { constBool, type Value } from "../../../ir/index.ts";
import { commonCeiling } from "../numbers/ceilings.ts";
import { isInteger } from "../numbers/number.ts";
import type { Edge, KernelEmitter } from "./emitter.ts";
import { copyOf, hasIdentity, reconcile } from "./identities.ts";
import { assemble, common, isSame, partsOf } from "./patterns.ts";
import { type JsValue, MIXED, UNDEFINED, type Variables } from "./values.ts";

/** Copies, on each edge, the objects that are not the same on all of them. That may add checks to the edge. */
function withCopies(e: KernelEmitter, edges: readonly Edge[]): Edge[] {
  const differs = (valueOn: (edge: Edge) => JsValue | undefined): boolean => {
    const values = edges.map(valueOn);
    return (
      values.every((value) => value) &&
      values.some((value) => value !== values[0]) &&
      values.some((value) => value && hasIdentity(value))
    );
  };
  const bindings = [...edges[0].variables.keys()].filter((binding) =>
    differs(({ variables }) => variables.get(binding)),
  );
  const isValueCopied = differs(({ value }) => value ?? UNDEFINED);
  if (bindings.length === 0 && !isValueCopied) return [...edges];
  return edges.map(({ block, variables, value = UNDEFINED }) => {
    e.b.atEnd(block);
    e.variables = variables;
    const copies = new Map(variables);
    for (const binding of bindings) copies.set(binding, copyOf(e, variables.get(binding) ?? MIXED));
    const copy = isValueCopied ? copyOf(e, value) : value;
    return { block: e.b.block, variables: copies, value: copy };
  });
}

/** Goes on from where the edges meet, and gives the value that they bring. With no edges, the code is dead. */
export function join(e: KernelEmitter, given: readonly Edge[]): JsValue {
  const { b } = e;
  const edges = given.length > 1 ? withCopies(e, given) : given;
  e.isLive = edges.length > 0;
  if (edges.length === 0) return UNDEFINED;
  const [first] = edges;
  if (edges.length === 1) {
    b.atEnd(first.block);
    e.variables = first.variables;
    return first.value ?? UNDEFINED;
  }
  const block = e.fn.addBlock();
  const merge = (values: readonly JsValue[], name: string): JsValue => {
    const [one] = values;
    if (values.every((value) => value === one)) return one;
    reconcile(e, values);
    const pattern = values.reduce(common);
    if (one.kind === "number" && pattern.kind === "number" && values.every((value) => isSame(value, one)))
      return { ...one, low: pattern.low, high: pattern.high, drifts: pattern.drifts, limit: undefined };
    const brought = edges.map((edge, at) => partsOf(b.atEnd(edge.block), values[at], pattern));
    const phis = brought[0].map((part, index) =>
      brought.every((parts) => parts[index] === part)
        ? part
        : b.atEnd(block).phi(
            part.type,
            edges.map((edge, at) => ({ value: brought[at][index], block: edge.block })),
            name,
          ),
    );
    const merged = assemble(pattern, phis);
    if (merged.kind !== "number" || !isInteger(merged)) return merged;
    const ceiling = commonCeiling(
      e,
      values.filter((value) => value.kind === "number"),
    );
    return { ...merged, ceiling, limit: ceiling };
  };
  const variables: Variables = new Map();
  for (const binding of first.variables.keys()) {
    const values = edges.flatMap((edge) => edge.variables.get(binding) ?? []);
    if (values.length === edges.length) variables.set(binding, merge(values, binding.name));
  }
  // A field that only some paths have given its object is there or not.
  for (const edge of edges)
    for (const binding of edge.variables.keys())
      if (binding.isField && !variables.has(binding)) variables.set(binding, MIXED);
  const value = merge(
    edges.map((edge) => edge.value ?? UNDEFINED),
    "",
  );
  for (const edge of edges) b.atEnd(edge.block).br(block);
  b.atEnd(block);
  e.variables = variables;
  return value;
}

export interface Fork {
  readonly yes: Edge[];
  readonly no: Edge[];
}

/** A side that a constant rules out has no edge, so its code is never lowered. */
export function fork(e: KernelEmitter, condition: Value): Fork {
  if (condition.kind === "int")
    return condition === constBool(true) ? { yes: e.leave(), no: [] } : { yes: [], no: e.leave() };
  const [yes, no] = [0, 1].map(
    (): Edge => ({ block: e.fn.addBlock(), variables: new Map(e.variables), value: undefined }),
  );
  e.b.condBr(condition, yes.block, no.block);
  e.isLive = false;
  return { yes: [yes], no: [no] };
}

/** Runs `action` after the edges, if there are any, and gives the edge that leaves it with its value. */
export function after(e: KernelEmitter, edges: readonly Edge[], action: () => JsValue | undefined): Edge[] {
  join(e, edges);
  return e.isLive ? e.leave(action()) : [];
}
