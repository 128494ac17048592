/** Plain JavaScript can pass anything, so what the types promise is checked before the module changes. */

/** Misuse of the IR by a program, such as adding an integer to a float or erasing a value still in use. */
export class IRError extends Error {
  override name = "IRError";
}

function described(thing: unknown): string {
  const { kind }: { kind?: unknown } = Object(thing);
  return typeof kind === "string" ? `something of kind "${kind}"` : thing === null ? "null" : typeof thing;
}

/** Throws unless `thing` is an object of this `kind`. */
export function expectKind(thing: { readonly kind: string } | undefined, kind: string, role: string): void {
  if (thing?.kind !== kind) throw new IRError(`${role} must be of kind "${kind}", not ${described(thing)}`);
}

export function checkedName(name: string): string {
  if (typeof name !== "string") throw new IRError(`a name must be a string, not ${described(name)}`);
  if (name.includes("\0")) throw new IRError("a name cannot contain a NUL character");
  return name;
}
