/** Nothing unwinds here: where the library would throw, the program ends. That is right only if nothing would catch. */
import type { BasicBlock, CallLike, IRFunction, Module, User } from "../../ir/index.ts";
import { locatedAt } from "../errors.ts";
import { Unsupported } from "../lower/types.ts";

/** libstdc++'s containers throw through these. */
export const THROWER = /^_ZSt\d+__throw_([a-z_]+?)(?:v|PKcz?)$/;
const THROWS_OTHERWISE = /^(_Zn[wa]m|__cxa_throw)$/;

const isCall = (user: User): user is CallLike =>
  user.kind === "instruction" && (user.opcode === "call" || user.opcode === "invoke");

/** Whether the code from `pad` on can get back to normal. Handlers that only tidy up end by throwing on. */
function canRecover(pad: BasicBlock): boolean {
  const reached = new Set([pad]);
  for (const { terminator } of reached) {
    if (terminator.opcode === "ret") return true;
    for (const next of terminator.successors) reached.add(next);
  }
  const says = (name: string): boolean =>
    [...reached].some((block) => block.instructions.some((at) => isCall(at) && at.calledFunction?.name === name));
  return says("__cxa_begin_catch") && !says("__cxa_rethrow");
}

/** Throws if the program has a handler that an exception could reach. */
export function refuseHandlers(module: Module): void {
  const calls = module.functions
    .flatMap((fn) => fn.instructions.filter(isCall))
    .filter((call) => !call.attributes.has("nounwind"));
  const callers = new Map<IRFunction | null, CallLike[]>();
  for (const call of calls)
    if (callers.get(call.calledFunction)?.push(call) === undefined) callers.set(call.calledFunction, [call]);
  // Null stands for whatever is called through a pointer.
  const throwing = new Set<IRFunction | null>(
    module.functions.filter(({ name }) => THROWER.test(name) || THROWS_OTHERWISE.test(name)),
  );
  for (const callee of throwing) {
    if (callee?.users.some((user) => !isCall(user) || user.calledFunction !== callee)) throwing.add(null);
    for (const call of callers.get(callee) ?? []) {
      if (call.opcode === "invoke" && canRecover(call.unwindTarget))
        throw locatedAt(new Unsupported("a call whose exception is caught"), call.fn, call);
      if (!call.fn.attributes.has("nounwind")) throwing.add(call.fn);
    }
  }
}
