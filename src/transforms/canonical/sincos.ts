/**
 * `sincos(x, &s, &c)` as two calls that each give one result, which is all that a model holds. They stand for `sincos`
 * itself, whose bits need not be those of `sin` and `cos`, and they become calls of it again before anyone else sees them.
 */
import {
  type CallInst,
  constPoison,
  functionType,
  IRBuilder,
  type IRFunction,
  type Module,
  mdTuple,
  ptr,
  type StoreInst,
  type Value,
  voidType,
} from "../../ir/index.ts";
import { isSincos, SINCOS_PARTS } from "../../target/library-calls.ts";

const SINCOS_NAMES = ["sincos", "sincosf", "llvm.sincos.f64", "llvm.sincos.f32"];

/** Marks the stores that the call itself made. */
const OWN_STORE = "lw.sincos";

const suffixOf = ({ args: [angle] }: CallInst): string => (angle.type.text === "float" ? "f" : "");

/** Returns how many there were. */
export function splitSincos(fn: IRFunction, isWanted: (call: CallInst) => boolean): number {
  if (!SINCOS_NAMES.some((name) => fn.module.lookup(name) !== null)) return 0;
  const calls = fn.instructions
    .filter((call) => call.opcode === "call")
    .filter((call) => isSincos(call) && isWanted(call));
  for (const call of calls) {
    const [builder, [angle, ...places]] = [new IRBuilder(call), call.args];
    const type = functionType(angle.type, [angle.type]);
    const parts = SINCOS_PARTS.map((name) =>
      builder.call(fn.module.declareFunction(name + suffixOf(call), type), [angle]),
    );
    // The intrinsic returns a pair.
    if (places.length === 0)
      call.replaceAllUsesWith(
        parts.reduce((pair: Value, part, at) => builder.insertValue(pair, part, [at]), constPoison(call.type)),
      );
    for (const [at, place] of places.entries()) builder.store(parts[at], place).setMetadata(OWN_STORE, mdTuple([]));
    call.erase();
  }
  return calls.length;
}

/** The call's own stores, if all is still as `splitSincos` left it. */
function storesOf(first: CallInst, second: CallInst | undefined): StoreInst[] | undefined {
  const stores = [second?.next, second?.next?.next].filter((store) => store?.opcode === "store");
  const isOwn = (store: StoreInst, at: number): boolean =>
    store.getMetadata(OWN_STORE) !== null && store.value === [first, second][at] && store.value.hasOneUse;
  return first.next === second && stores.length === 2 && stores.every(isOwn) ? stores : undefined;
}

/** Parts of one angle in one block share a call. A function gets no more slots than one such call needs. */
export function joinSincos(module: Module): void {
  for (const suffix of ["", "f"]) {
    const parts = SINCOS_PARTS.map((name) => module.getFunction(name + suffix));
    const calls = new Set(parts.flatMap((part) => part?.instructionUsers ?? []));
    const slotsIn = new Map<IRFunction, Value[]>();
    for (const block of new Set([...calls].map(({ block }) => block))) {
      const own = block.instructions.filter((call): call is CallInst => calls.has(call));
      const [{ fn }, { type }] = [block, own[0]];
      const sincos = module.declareFunction(`sincos${suffix}`, functionType(voidType, [type, ptr, ptr]));
      for (const [at, first] of own.entries()) {
        if (first.erased) continue;
        const [builder, next, [angle]] = [new IRBuilder(first), own.at(at + 1), first.args];
        // With another call between them, the second may have to set `errno` again.
        const both = next && next.args[0] === angle && !isCallBetween(first, next) ? [first, next] : [first];
        const stores = storesOf(first, both[1]);
        if (stores) {
          builder.call(sincos, [angle, ...stores.map(({ pointer }) => pointer)]);
          for (const step of [...stores, ...both]) step.erase();
          continue;
        }
        const slots = slotsIn.get(fn) ?? parts.map(() => new IRBuilder().atStart(fn.entry).alloca(type, "sincos"));
        slotsIn.set(fn, slots);
        builder.call(sincos, [angle, ...slots]);
        const results = slots.map((slot) => builder.load(type, slot));
        for (const call of both) call.replaceAndErase(results[parts.indexOf(call.calledFunction)]);
      }
    }
    for (const part of parts) part?.erase();
  }
}

function isCallBetween(first: CallInst, last: CallInst): boolean {
  for (let at = first.next; at !== null && at !== last; at = at.next)
    if (at.opcode === "call" && at.intrinsic === null) return true;
  return false;
}
