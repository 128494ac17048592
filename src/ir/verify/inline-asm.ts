/** The constraints of inline assembly must describe the call's results, arguments and labels. */
import type { InlineAsm } from "../constants.ts";
import type { CallLike } from "../instruction-types.ts";
import { voidType } from "../types.ts";
import { fail } from "./fault.ts";

/** A prefix, modifiers, and then codes: letters, numbers of other constraints, or registers in braces. */
const CONSTRAINT = /^(?:~(?=\{)|=\*?&?|!|\*?%?)(?:\{[^{}]*\}|[^{])+$/;

export function checkInlineAsm(call: CallLike, { constraints, options }: InlineAsm): void {
  const parts = constraints === "" ? [] : constraints.split(",");
  for (const [index, part] of parts.entries()) {
    const isTiedAmiss = /^\d+$/.test(part) && !(Number(part) < index && parts[Number(part)].startsWith("="));
    if (!CONSTRAINT.test(part) || isTiedAmiss) fail(call, `the constraint "${part}" is malformed`);
  }
  const isResult = (part: string): boolean => /^=(?!\*)/.test(part);
  const outputs = parts.filter(isResult).length;
  const labels = parts.filter((part) => part.startsWith("!")).length;
  const inputs = parts.filter((part) => !/^[~!]/.test(part) && !isResult(part));
  const { type } = call;
  const results = type === voidType ? 0 : type.kind === "struct" ? type.fields.length : 1;
  if (outputs !== results || (type.kind === "struct" && outputs < 2))
    fail(call, `the constraints give ${outputs} results, which does not fit the type ${type}`);
  if (parts.some((part, index) => index > 0 && parts[index - 1].startsWith("~") && !part.startsWith("~")))
    fail(call, "clobbers must come last among the constraints");
  if (parts.slice(0, parts.findLastIndex(isResult) + 1).some((part) => !part.startsWith("=")))
    fail(call, "results must come first among the constraints");
  if (inputs.length !== call.argCount)
    fail(call, `the constraints ask for ${inputs.length} arguments, not ${call.argCount}`);
  if (labels !== (call.opcode === "callbr" ? call.successors.length - 1 : 0))
    fail(call, "there must be one label constraint for each indirect target of a callbr");
  if (call.opcode === "callbr" && options.includes("unwind")) fail(call, "a callbr cannot unwind");
  for (const [index, part] of inputs.entries())
    if (/^=?\*/.test(part) !== (call.paramAttributes[index]?.has("elementtype") ?? false))
      fail(call, "an argument has elementtype if, and only if, its constraint is indirect");
}
