/** Where source variables are, whether the module says it with records (LLVM 19 on) or with intrinsic calls. */
import {
  type BasicBlock,
  constPoison,
  createInstruction,
  type DebugRecord,
  functionType,
  type Instruction,
  type IRFunction,
  MDNode,
  type MDOperand,
  type Metadata,
  MetadataOperand,
  mdKeywords,
  metadataType,
  type Value,
  ValueMetadata,
  voidType,
} from "../../ir/index.ts";
import { remapMetadata } from "../../ir/metadata.ts";

/** A source variable, or the part of it that `expression` names, which lives in a stack slot. */
export interface Variable {
  readonly node: MDNode;
  readonly expression: MDNode;
  readonly location: MDNode;
  readonly usesIntrinsics: boolean;
}

export function isDebugIntrinsic(instruction: Instruction): boolean {
  return instruction.opcode === "call" && (instruction.intrinsic?.startsWith("dbg.") ?? false);
}

/** The first instruction from `start` on that is neither a phi nor debug information. */
export function firstEffective(start: Instruction | null): Instruction | null {
  let at = start;
  while (at !== null && (at.opcode === "phi" || isDebugIntrinsic(at))) at = at.next;
  return at;
}

/** Removes the declarations of the variables in `slots`, and returns those whose values can be described instead. */
export function takeDeclarations(fn: IRFunction, slots: { has(value: Value): boolean }): Map<Value, Variable[]> {
  const variables = new Map<Value, Variable[]>();
  if (fn.subprogram === null) return variables;
  const take = ([address, node, expression, location]: readonly MDOperand[], usesIntrinsics: boolean): boolean => {
    if (!(address instanceof ValueMetadata) || !slots.has(address.value)) return false;
    if (node instanceof MDNode && expression instanceof MDNode && location instanceof MDNode && isDirect(expression)) {
      const others = variables.get(address.value) ?? [];
      variables.set(address.value, [...others, { node, expression, location, usesIntrinsics }]);
    }
    return true;
  };
  const stays = (record: DebugRecord): boolean => record.name !== "dbg_declare" || !take(record.operands, false);
  for (const at of fn.instructions) {
    if (at.debugRecords.length > 0) at.debugRecords = at.debugRecords.filter(stays);
    if (at.opcode !== "call" || at.intrinsic !== "dbg.declare") continue;
    const operands = at.args.map((arg) => (arg.kind === "metadata" ? arg.metadata : null));
    if (take([...operands, at.debugLoc], true)) at.erase();
  }
  return variables;
}

/** Says that from `position` on the variable holds `value`, or for "declare" that it lives at that address. */
export function describe(kind: "value" | "declare", variable: Variable, value: Value, position: Instruction): void {
  const operands = [new ValueMetadata(value), variable.node, variable.expression];
  if (!variable.usesIntrinsics) {
    const record = { name: `dbg_${kind}`, operands: [...operands, variable.location] };
    position.debugRecords = [...position.debugRecords, record];
    return;
  }
  const type = functionType(voidType, [metadataType, metadataType, metadataType]);
  const { module } = position.fn;
  const callee = module.declareFunction(`llvm.dbg.${kind}`, type);
  if (callee.attributes.list.length === 0)
    callee.attributes = module.declareFunction("llvm.dbg.declare", type).attributes;
  const call = createInstruction("call", voidType, [...operands.map((item) => new MetadataOperand(item)), callee]);
  call.functionType = type;
  call.debugLoc = variable.location;
  call.insertBefore(position);
}

/** The offset and size in bits of an expression that only names a part of its variable. */
export function fragmentOf({ operands }: MDNode): readonly [number, number] | null {
  const [operator, offset, size] = operands;
  if (operands.length !== 3 || typeof offset !== "number" || typeof size !== "number") return null;
  const isKeyword = typeof operator === "object" && operator?.kind === "keywords";
  return isKeyword && operator.words[0] === "DW_OP_LLVM_fragment" ? [offset, size] : null;
}

function isDirect(expression: MDNode): boolean {
  return expression.operands.length === 0 || fragmentOf(expression) !== null;
}

const MAX_TYPE_ALIASES = 64;

function sizeInBits(variable: MDNode): number {
  let type = variable.nodeField("type");
  for (let step = 0; type !== null && step < MAX_TYPE_ALIASES; step++) {
    const size = type.numberField("size");
    if (size) return size;
    type = type.nodeField("baseType");
  }
  return 0;
}

/** The part of `variable` in `size` bytes at `offset` of its slot; null when they lie outside it. */
export function partOf(variable: Variable, offset: number, size: number): Variable | null {
  const [base, bits] = fragmentOf(variable.expression) ?? [0, sizeInBits(variable.node)];
  if (8 * (offset + size) > bits) return null;
  if (8 * size === bits) return variable;
  const operands = [mdKeywords("DW_OP_LLVM_fragment"), base + 8 * offset, 8 * size];
  return { ...variable, expression: new MDNode("DIExpression", null, operands) };
}

/**
 * For a block whose code is about to run, before `position`, whether or not the block would have. From there on the
 * values of the variables that it assigns are unknown. What it declares stays declared.
 */
export function forgetAssignments(block: BasicBlock, position: Instruction): void {
  const unknown = (location: Metadata): Metadata => remapMetadata(location, (value) => constPoison(value.type));
  for (const at of block.instructions) {
    const records = at.debugRecords.flatMap((record) => {
      if (record.name === "dbg_label") return [];
      const [location, ...rest] = record.operands;
      return record.name === "dbg_declare" ? record : { name: record.name, operands: [unknown(location), ...rest] };
    });
    if (at.debugRecords.length > 0) at.debugRecords = [];
    if (records.length > 0) position.debugRecords = [...position.debugRecords, ...records];
    if (at.opcode !== "call" || !isDebugIntrinsic(at) || at.intrinsic === "dbg.declare") continue;
    const location = at.operand(0);
    if (at.intrinsic === "dbg.label") at.erase();
    else if (location.kind === "metadata") at.setOperand(0, new MetadataOperand(unknown(location.metadata)));
  }
}
