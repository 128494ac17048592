/** Erases the functions and variables that nothing visible outside the module can reach. */
import {
  type Comdat,
  type GlobalValue,
  isGlobal,
  type Linkage,
  type Module,
  type User,
  type Value,
  ValueMetadata,
} from "../ir/index.ts";
import { moduleUnit, type Pass } from "../pass/index.ts";
import { counted } from "./counted.ts";

const DISCARDABLE: readonly Linkage[] = ["private", "internal", "linkonce", "linkonce_odr", "available_externally"];

/** Returns how many globals were erased. */
function removeDeadGlobals(module: Module): number {
  module.materialiseAll();
  const globals = module.globalValues;
  const groups = new Map<Comdat, GlobalValue[]>();
  for (const value of globals)
    if (value.comdat !== null && groups.get(value.comdat)?.push(value) === undefined) groups.set(value.comdat, [value]);

  const live = new Set<User>(globals.filter((value) => !value.isDeclaration && !DISCARDABLE.includes(value.linkage)));
  const keep = (value: Value): void => {
    if (isGlobal(value) || value.kind === "expr" || value.kind === "aggregate") live.add(value);
  };
  for (const user of live) {
    for (const { value } of user.operandUses) keep(value);
    if (!isGlobal(user)) continue;
    // The linker takes or leaves a comdat as a whole.
    if (user.comdat !== null) {
      groups.get(user.comdat)?.forEach(keep);
      groups.delete(user.comdat);
    }
    const associated = user.getMetadata("associated")?.operands[0];
    if (associated instanceof ValueMetadata) keep(associated.value);
    if (user.kind === "function")
      for (const { operandUses } of user.instructions) for (const { value } of operandUses) keep(value);
  }

  const dead = globals.filter((value) => !live.has(value));
  for (const value of dead) {
    if (value.kind === "function") value.deleteBody();
    value.dropOperands();
  }
  for (const value of dead) value.erase();
  for (const comdat of groups.keys()) module.comdats.delete(comdat.name);
  return dead.length;
}

export const globalDCEPass: Pass<Module> = {
  name: "globaldce",
  description: "Erase unreachable functions and variables",
  unit: moduleUnit,
  run: (module, context) => counted(context, "globals erased", removeDeadGlobals(module)),
};
