/**
 * Clang multiplies complex numbers in line, and calls the run-time library only if both parts come out as NaN, to
 * recover infinities. That call gives a pair and is not marked as pure, so each part gets a pure function of its own.
 */
import {
  AttributeSet,
  type CallInst,
  constPoison,
  elementTypeAt,
  functionType,
  IRBuilder,
  type IRFunction,
  type Value,
} from "../../ir/index.ts";
import { pureAttributes } from "../../ir/intrinsics.ts";
import { multipliesComplex } from "../../target/library-calls.ts";

const PARTS = ["real", "imaginary"];

function partFunction(call: CallInst, part: number): IRFunction {
  const { module } = call.fn;
  const name = `${call.calledFunction?.name}.${PARTS[part]}`;
  const known = module.getFunction(name);
  if (known !== null) return known;
  const types = call.args.map(({ type }) => type);
  const fn = module.addFunction(name, functionType(elementTypeAt(call.type, part) ?? types[0], types));
  fn.linkage = "internal";
  const ofTarget = call.fn.attributes.list.filter(({ value }) => value !== null);
  fn.attributes = new AttributeSet(ofTarget).with("cold", "noinline", ...pureAttributes(module));
  const builder = new IRBuilder(fn.addBlock("entry"));
  const pair = builder.callIndirect(call.functionType, call.callee, fn.args);
  pair.callingConvention = call.callingConvention;
  builder.ret(pair.type.kind === "vector" ? builder.extractElement(pair, part) : builder.extractValue(pair, [part]));
  return fn;
}

/** Returns how many calls were split. It leaves parts that are inserted and extracted again, to be folded. */
export function splitComplexProducts(fn: IRFunction): number {
  const calls = fn.instructions.filter((call): call is CallInst => call.opcode === "call" && multipliesComplex(call));
  for (const call of calls) {
    const builder = new IRBuilder(call);
    let pair: Value = constPoison(call.type);
    for (const part of PARTS.keys()) {
      const value = builder.call(partFunction(call, part), call.args);
      pair =
        call.type.kind === "vector"
          ? builder.insertElement(pair, value, part)
          : builder.insertValue(pair, value, [part]);
    }
    call.replaceAndErase(pair);
  }
  return calls.length;
}
