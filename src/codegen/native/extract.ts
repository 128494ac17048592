/** Moves an area of a function into a new function, and calls that in its place. */
import {
  AttributeSet,
  type BasicBlock,
  type CallInst,
  constBool,
  constPoison,
  functionType,
  type Instruction,
  IRBuilder,
  type IRFunction,
  i1,
  isOpcode,
  type MDNode,
  mdNode,
  stringAttribute,
  structType,
  type Type,
  type Value,
  voidType,
} from "../../ir/index.ts";
import { InlinedMetadata } from "../../transforms/edit/inline-metadata.ts";
import type { Area } from "../versioning/version-scop.ts";

/** The keywords that say how all of a function's code is to be compiled or instrumented. */
const INHERITED_KEYWORDS =
  /^(uwtable|noredzone|noimplicitfloat|null_pointer_is_valid|vscale_range|denormal_fpenv|shadowcallstack|speculative_load_hardening|fn_ret_thunk_extern|sanitize_(?!realtime).*|nosanitize_.*|disable_sanitizer_instrumentation|noprofile|skipprofile)$/;
/** The strings describe the target and the floating-point mode, but for these, which are about the one function. */
const OWN_STRINGS =
  /^(min-legal-vector-width|warn-stack-size|alloc-family|interrupt|signal|no_calle[er]_saved_registers|cmse_nonsecure_entry|wasm-export-name|fmv-features|hot-patch|patchable-function.*|instrument-function-.*|function-instrument|fentry-call|xray-.*)$/;
/** LLVM would turn a loop that fills or copies into a call, which the program may not be able to link. */
const NO_LIBRARY = ["memset", "memcpy", "memmove"].map((name) => stringAttribute(`no-builtin-${name}`));

const helpers = new WeakSet<IRFunction>();

export function isHelper(fn: IRFunction): boolean {
  return helpers.has(fn);
}

/** An empty function that is compiled as `parent` is, and a builder in it. Its location is the line of `location`. */
export function addHelper(
  parent: IRFunction,
  role: string,
  result: Type,
  parameters: readonly Type[],
  location: MDNode | null,
): IRBuilder {
  const { module } = parent;
  let name = `${parent.name}.${role}`;
  for (let number = 2; module.lookup(name) !== null; number++) name = `${parent.name}.${role}${number}`;
  const helper = module.addFunction(name, functionType(result, parameters));
  helpers.add(helper);
  helper.linkage = "internal";
  helper.section = parent.section;
  const inherited = parent.attributes.list.filter(({ name, value }) =>
    value === null ? INHERITED_KEYWORDS.test(name) : !OWN_STRINGS.test(name),
  );
  helper.attributes = new AttributeSet(inherited).with("nounwind", "noinline", ...NO_LIBRARY);
  const builder = new IRBuilder(helper.addBlock("entry"));
  const subprogram = parent.subprogram?.clone();
  if (subprogram === undefined) return builder;
  for (const field of ["retainedNodes", "declaration"]) subprogram.setField(field, null);
  for (const field of ["name", "linkageName"]) subprogram.setField(field, name);
  helper.setMetadata("dbg", subprogram);
  builder.debugLoc = mdNode("DILocation", { line: location?.numberField("line") ?? 0, scope: subprogram });
  return builder;
}

/** In the function's order. */
export function blocksOf({ entry, end, refusal }: Area): Set<BasicBlock> {
  const reached = new Set([entry]);
  for (const block of reached)
    for (const next of block.successors) if (next !== end && next !== refusal) reached.add(next);
  return new Set([entry, ...entry.fn.blocks.filter((block) => reached.has(block))]);
}

/**
 * The new function returns whether it got to the area's end, if it may not, and the values that are used from there on.
 * A stack slot that only the area uses goes with it, unless it is one of `shared`.
 */
export function extract(area: Area, role: string, shared: ReadonlySet<Value> = new Set()): CallInst {
  const { entry, end, refusal } = area;
  const parent = entry.fn;
  const blocks = blocksOf(area);
  const isInside = ({ block }: Instruction): boolean => blocks.has(block);
  const instructions = [...blocks].flatMap((block) => block.instructions);
  const needed = [...new Set(instructions.flatMap(({ operands }) => operands))].filter(
    (value) => value.kind === "argument" || (value.kind === "instruction" && !isInside(value)),
  );
  const slots = needed
    .filter((value) => isOpcode(value, "alloca"))
    .filter((slot) => !shared.has(slot) && slot.instructionUsers.every(isInside));
  const inputs = needed.filter((value) => !slots.some((slot) => slot === value));
  const outputs = instructions.filter((value) => !value.instructionUsers.every(isInside));
  const mayRefuse = refusal !== undefined && !refusal.erased && refusal.predecessors.some((block) => blocks.has(block));
  const fields = [...(mayRefuse ? [i1] : []), ...outputs.map(({ type }) => type)];
  const result = fields.length > 1 ? structType(fields) : (fields[0] ?? voidType);

  const location = instructions.find(({ debugLoc }) => debugLoc !== null)?.debugLoc ?? null;
  const inner = addHelper(
    parent,
    role,
    result,
    inputs.map(({ type }) => type),
    location,
  );
  const { fn } = inner;
  const outer = new IRBuilder(parent.addBlock(`${role}.call`, entry));
  outer.debugLoc = location;
  entry.replaceAllUsesWith(outer.block);
  const call = outer.call(fn, inputs);
  const returned = fields.map((_, at) => (fields.length > 1 ? outer.extractValue(call, [at]) : call));
  for (const [at, value] of outputs.entries()) {
    const replacement = returned[at + Number(mayRefuse)];
    for (const use of value.uses) if (use.user.kind === "instruction" && !isInside(use.user)) use.set(replacement);
  }

  // To a debugger, the parent's code is inlined in the new function.
  const metadata = new InlinedMetadata(inner, true);
  for (const slot of slots) inner.block.append(slot);
  inner.br(entry);
  for (const block of blocks) fn.insertBlock(block);
  const renamed = new Map<Value, Value>(inputs.map((value, at) => [value, fn.args[at]]));
  for (const [at, value] of inputs.entries()) fn.args[at].name = "name" in value ? value.name : "";
  const leave = (exit: BasicBlock, values: readonly Value[]): void => {
    renamed.set(exit, inner.atEnd(fn.addBlock(exit.name)).block);
    const whole = (): Value =>
      values.reduce((sum: Value, value, at) => inner.insertValue(sum, value, [at]), constPoison(result));
    inner.ret(fields.length > 1 ? whole() : (values[0] ?? null));
  };
  leave(end, [...(mayRefuse ? [constBool(true)] : []), ...outputs]);
  if (mayRefuse) leave(refusal, [constBool(false)]);
  for (const instruction of instructions) {
    instruction.remap((value) => renamed.get(value));
    metadata.update(instruction);
  }
  if (mayRefuse) outer.condBr(returned[0], end, refusal);
  else outer.br(end);
  return call;
}
