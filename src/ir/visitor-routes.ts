/** Works out once, for a kind of visitor, at which of its own methods each opcode's chain of delegation ends. */
import type { Instruction } from "./instruction-types.ts";
import { OPCODE_INFO, type OPCODES, type Opcode } from "./opcodes.ts";
import { VisitorMethods } from "./visitor-methods.ts";

type Name = keyof VisitorMethods<unknown>;
/** Using this as a `Name` makes the compiler ask for a method for each row of the opcode table. */
type OpcodeMethod = `visit${(typeof OPCODES)[Opcode]["title"]}`;

export interface Routes {
  /** The methods that some opcode reaches, those of common opcodes first. Null for calls that must be told apart. */
  readonly methods: readonly (Name | null)[];
  /** By the opcode's row: an index into `methods`. */
  readonly slots: readonly number[];
}

const COMMON: readonly Opcode[] = ["load", "br", "call", "getelementptr", "store", "icmp", "add", "phi"];
const FOR_INTRINSICS: readonly Name[] = ["visitMemCpy", "visitMemMove", "visitMemSet", "visitDebugIntrinsic"];

const routesByClass = new WeakMap<object, Routes>();

export function routesOf(visitor: VisitorMethods<unknown>): Routes {
  if (Object.keys(visitor).some((key) => key in VisitorMethods.prototype || key === "visitInstruction"))
    return findRoutes(visitor);
  const prototype: object = Object.getPrototypeOf(visitor);
  const routes = routesByClass.get(prototype) ?? findRoutes(visitor);
  routesByClass.set(prototype, routes);
  return routes;
}

function findRoutes(visitor: VisitorMethods<unknown>): Routes {
  // It delegates as the visitor does, but where the visitor has a method of its own, it gives that method's name.
  const defaults: VisitorMethods<unknown> = VisitorMethods.prototype;
  const probe: Record<Name, (instruction: Pick<Instruction, "opcode">) => Name> = Object.create(defaults);
  for (const name of Object.getOwnPropertyNames(defaults) as Name[])
    if (visitor[name] !== defaults[name]) probe[name] = () => name;
  probe.visitInstruction = () => "visitInstruction";

  const call = { opcode: "call" } as const;
  const tellsCallsApart = FOR_INTRINSICS.some((name) => probe[name](call) !== probe.visitCall(call));
  const ends = new Map<Opcode, Name | null>();
  for (const { opcode, title } of OPCODE_INFO.values())
    ends.set(opcode, opcode === "call" && tellsCallsApart ? null : probe[`visit${title}` as OpcodeMethod]({ opcode }));
  const methods = [...new Set([...COMMON.map((opcode) => ends.get(opcode) ?? null), ...ends.values()])];
  return { methods, slots: [...ends.values()].map((name) => methods.indexOf(name)) };
}
