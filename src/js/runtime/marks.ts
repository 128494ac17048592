/** What a transformed module calls, to say what its functions have closed over. `transform/instrument.ts` writes the calls. */
import { type Closure, type PrivateName, stamp } from "./closures.ts";

/** For each name, a function that reads it and perhaps one that assigns it. */
type Table = Readonly<Record<string, readonly [get: () => unknown, set?: (value: unknown) => void]>>;

type About = Pick<Closure, "text" | "id">;

type Member = readonly [key: string, part: "value" | "get" | "set", about: About, isStatic?: boolean];

/** Only trying tells a constant from a variable. */
function isAssignable(get: () => unknown, set: (value: unknown) => void): boolean {
  try {
    set(get());
    return true;
  } catch {
    return false;
  }
}

export function names(table: Table): object {
  const object = Object.create(null);
  for (const name in table) {
    const [get, set] = table[name];
    Object.defineProperty(object, name, { get, set: set && isAssignable(get, set) ? set : undefined });
  }
  return object;
}

export function markFunction<F extends object>(fn: F, table: () => Table, about: About): F {
  stamp(fn, () => ({ ...about, names: names(table()) }));
  return fn;
}

function markMember(holder: object, [key, part, about]: Member, namesOf: () => object): void {
  const fn: unknown = Object.getOwnPropertyDescriptor(holder, key)?.[part];
  const withHome = (): object =>
    Object.create(null, { ...Object.getOwnPropertyDescriptors(namesOf()), super: { value: holder } });
  if (typeof fn === "function") stamp(fn, () => ({ ...about, names: withHome() }));
}

export function markObject<T extends object>(object: T, table: () => Table, members: readonly Member[]): T {
  for (const member of members) markMember(object, member, () => names(table()));
  return object;
}

/** A private method can be reached only through an instance, so it is marked when it is read. */
type Private = readonly [get: PrivateName["get"], set: PrivateName["set"] | 0, method?: About];

/** Returns a way to the names, which the class and all its members share. */
export function markClass(
  Class: { prototype: object },
  table: () => Table,
  about: About,
  members: readonly Member[],
  privates: Readonly<Record<string, Private>> = {},
  blank?: Closure["blank"],
): () => object {
  let shared: object | undefined;
  const entryOf = ([name, [read, set, method]]: [string, Private]): [string, Table[string]] => {
    const get = (owner: object): unknown => {
      const value = read(owner);
      if (method) stamp(value as object, () => ({ ...method, names: namesOf() }));
      return value;
    };
    const access = set ? { get, set } : { get };
    return [name, [() => access]];
  };
  const namesOf = (): object => {
    shared ??= names({ ...table(), ...Object.fromEntries(Object.entries(privates).map(entryOf)) });
    return shared;
  };
  stamp(Class, () => ({ ...about, names: namesOf(), blank }));
  for (const member of members) markMember(member[3] ? Class : Class.prototype, member, namesOf);
  return namesOf;
}
