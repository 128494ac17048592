/** Untyped memory is copied as pointers, which keeps what they point to known. Some of those turn out to be integers. */
import { constUndef, constZero, IRBuilder, isOpcode, ptr, type Value } from "../../ir/index.ts";
import { prependPhi } from "../edit/make.ts";

/** How many phis and selects are followed. */
const MAX_CHOICES = 16;

const inputsOf = (value: Value): Value[] =>
  isOpcode(value, "phi") ? value.operands : isOpcode(value, "select") ? value.operands.slice(1) : [];

/** The integer that a pointer was made of, on every path to it. Phis and selects get twins. */
export function integerBehind(pointer: Value): Value | null {
  if (pointer.kind !== "instruction" || pointer.type !== ptr) return null;
  const type = pointer.fn.module.dataLayout.intPtrType();
  const twins = new Map<Value, Value>();
  const web = new Set<Value>([pointer]);
  for (const value of web) {
    if (isOpcode(value, "inttoptr") && value.value.type === type) twins.set(value, value.value);
    else if (value.kind === "null" || value.kind === "undef")
      twins.set(value, (value.kind === "null" ? constZero : constUndef)(type));
    else if (inputsOf(value).length === 0 || web.size > MAX_CHOICES) return null;
    for (const input of inputsOf(value)) web.add(input);
  }
  const phis = [...web].filter((value) => isOpcode(value, "phi"));
  const made = phis.map((phi) => prependPhi(phi.block, type, phi.name));
  for (const [at, phi] of phis.entries()) twins.set(phi, made[at]);
  const twinOf = (value: Value): Value => {
    if (!twins.has(value) && isOpcode(value, "select"))
      twins.set(value, new IRBuilder(value).select(value.condition, twinOf(value.trueValue), twinOf(value.falseValue)));
    return twins.get(value) ?? value;
  };
  for (const [at, phi] of phis.entries())
    for (const { value, block } of phi.incoming) made[at].addIncoming(twinOf(value), block);
  return twinOf(pointer);
}
