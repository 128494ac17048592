/** The named metadata that LLVM interprets. */
import { integerOperand, MDNode, type MDOperand } from "../metadata.ts";
import type { Module } from "../module.ts";
import { fail } from "./fault.ts";

/** How the linker merges two flags of one name. */
enum Behaviour {
  Error = 1,
  Require = 3,
  Append = 5,
  AppendUnique,
  Max,
  Min,
}

const isTuple = (operand: MDOperand, length: number): operand is MDNode =>
  operand instanceof MDNode && operand.operands.length === length;

function checkFlagValue(flag: MDNode, behaviour: Behaviour, name: string): void {
  const value = flag.operands[2];
  const isNumeric = behaviour >= Behaviour.Max || name === "wchar_size" || name === "SemanticInterposition";
  if (isNumeric && integerOperand(value) === null) fail(flag, `the module flag "${name}" needs an integer`);
  if (behaviour === Behaviour.Min && (integerOperand(value) ?? 0n) < 0n)
    fail(flag, `the module flag "${name}" cannot be negative`);
  if ((behaviour === Behaviour.Append || behaviour === Behaviour.AppendUnique) && !(value instanceof MDNode))
    fail(flag, `the module flag "${name}" needs a list`);
  if (name === "CG Profile" && !(value instanceof MDNode && value.operands.every((entry) => isTuple(entry, 3))))
    fail(flag, "a call graph profile is a list of triples");
}

function checkModuleFlags(flags: readonly MDNode[]): void {
  const values = new Map<MDOperand, MDOperand>();
  const requirements: MDNode[] = [];
  for (const flag of flags) {
    const [first, name] = flag.operands;
    const behaviour = Number(integerOperand(first));
    if (!isTuple(flag, 3) || behaviour < Behaviour.Error || behaviour > Behaviour.Min || typeof name !== "string")
      fail(flag, "a module flag is a behaviour from 1 to 8, a name and a value");
    checkFlagValue(flag, behaviour, name);
    if (behaviour === Behaviour.Require) requirements.push(flag);
    else if (values.has(name)) fail(flag, "this module flag is given twice");
    else values.set(name, flag.operands[2]);
  }
  for (const flag of requirements) {
    const pair = flag.operands[2];
    if (!isTuple(pair, 2) || !values.has(pair.operands[0]))
      fail(flag, "a requirement is the name of another module flag, and a value");
    if (integerOperand(pair.operands[1]) !== integerOperand(values.get(pair.operands[0])))
      fail(flag, "the module flag that this requires has another value");
  }
}

export function checkNamedMetadata(module: Module): void {
  checkModuleFlags(module.namedMetadata.get("llvm.module.flags") ?? []);
  for (const name of ["llvm.ident", "llvm.commandline"])
    for (const node of module.namedMetadata.get(name) ?? [])
      if (node.operands.length !== 1 || typeof node.operands[0] !== "string")
        fail(node, `an entry of !${name} is one string`);
}
