/** What may run on a path where it did not run before. */
import { mayWrite } from "../../analysis/index.ts";
import {
  type DataLayout,
  hasFixedSize,
  type Instruction,
  isBinary,
  type LoadInst,
  type StoreInst,
  sameValue,
  splatValue,
  type Type,
  type Value,
} from "../../ir/index.ts";
import { addressRoot, constantOffset } from "./address.ts";
import { isDebugIntrinsic } from "./debug.ts";
import { isLifetimeMarker, slotSize } from "./slots.ts";

/** How many instructions are searched for an earlier access to an address. */
const ACCESS_SEARCH = 48;
/** Metadata that promises nothing about a result, and so stays true wherever the instruction runs. */
const PATH_INDEPENDENT = ["tbaa", "fpmath", "annotation"];
const CHECKED_MEMORY = ["sanitize_address", "sanitize_hwaddress", "sanitize_thread", "sanitize_memtag"];

function alignmentOf(access: { align: number; accessType: Type }, layout: DataLayout): number {
  return access.align || layout.abiAlign(access.accessType);
}

/** The size and alignment of the memory that certainly lies at `base` throughout the function. */
function extentOf(base: Value, layout: DataLayout): readonly [number, number] {
  if (base.kind === "instruction" && base.opcode === "alloca") return [slotSize(base) ?? 0, base.align || 1];
  if (base.kind === "argument")
    return [base.attributes.integer("dereferenceable") ?? 0, base.attributes.integer("align") ?? 1];
  if (base.kind !== "global" || base.linkage === "extern_weak" || !hasFixedSize(base.valueType)) return [0, 1];
  return [layout.storeSize(base.valueType), base.align || layout.abiAlign(base.valueType)];
}

/** Whether a load like `model`, from `pointer`, cannot fault anywhere in the function. */
export function isAlwaysLoadable(pointer: Value, model: LoadInst | StoreInst): boolean {
  const { attributes } = model.fn;
  const layout = model.fn.module.dataLayout;
  const [size, baseAlign] = extentOf(addressRoot(pointer), layout);
  if (size === 0) return false;
  if (!model.isSimple || !hasFixedSize(model.accessType) || CHECKED_MEMORY.some((name) => attributes.has(name)))
    return false;
  const { base, offset } = constantOffset(pointer, layout);
  if (base !== addressRoot(pointer)) return false;
  const align = alignmentOf(model, layout);
  return (
    offset >= 0 && offset + layout.storeSize(model.accessType) <= size && baseAlign >= align && offset % align === 0
  );
}

/** Whether such a load cannot fault just before `position`: also when the address has just been accessed. */
export function isLoadableAt(pointer: Value, model: LoadInst, position: Instruction): boolean {
  if (isAlwaysLoadable(pointer, model)) return true;
  if (!model.isSimple) return false;
  const layout = model.fn.module.dataLayout;
  let at: Instruction | null = position;
  for (let step = 0; step < ACCESS_SEARCH; step++) {
    at = at.previous ?? at.block.singlePredecessor?.last ?? null;
    if (at === null) return false;
    if (at.opcode === "load" || at.opcode === "store") {
      if (!at.isSimple) return false;
      const alike = at.accessType === model.type && alignmentOf(at, layout) >= alignmentOf(model, layout);
      if (alike && sameValue(at.pointer, pointer)) return true;
    } else if (isDebugIntrinsic(at)) step--;
    // It might free the memory.
    else if (mayWrite(at) && !isLifetimeMarker(at)) return false;
  }
  return false;
}

/** Whether the instruction has no effect and no undefined behaviour, whatever its operands are. */
export function isSpeculatable(instruction: Instruction): boolean {
  switch (instruction.opcode) {
    case "udiv":
    case "urem":
    case "sdiv":
    case "srem": {
      const divisor = splatValue(instruction.rhs) ?? instruction.rhs;
      return divisor.kind === "int" && !divisor.isZero && (instruction.opcode[0] === "u" || !divisor.isAllOnes);
    }
    case "call":
      return (
        instruction.intrinsic !== null &&
        instruction.hasAttribute("speculatable") &&
        !isDebugIntrinsic(instruction) &&
        instruction.bundles.length === 0 &&
        !instruction.hasAttribute("convergent")
      );
    default:
      return isComputation(instruction);
  }
}

/** A comparison does for a NaN, and LLVM makes two that it finds side by side compare whole registers. */
export function raisesFloatExceptions(instruction: Instruction): boolean {
  const operation = instruction.opcode === "call" ? instruction.intrinsic : instruction.opcode;
  if (["fneg", "fabs", "copysign", "select", "bitcast"].includes(operation ?? "")) return false;
  return instruction.operands.some(({ type }) => (type.kind === "vector" ? type.element : type).kind === "float");
}

/** Whether the result depends on the operands alone. Calls are left out. */
export function isComputation(instruction: Instruction): boolean {
  switch (instruction.opcode) {
    case "getelementptr":
    case "icmp":
    case "fcmp":
    case "select":
    case "fneg":
    case "freeze":
    case "extractvalue":
    case "insertvalue":
    case "extractelement":
    case "insertelement":
    case "shufflevector":
      return true;
    default:
      return instruction.info.class === "cast" || isBinary(instruction);
  }
}

/** Drops the promises that held only where the instruction used to run. Flags stay: breaking them only gives poison. */
export function forgetPath(instruction: Instruction): void {
  if (instruction.attachments.length > 0)
    instruction.attachments = instruction.attachments.filter(({ name }) => PATH_INDEPENDENT.includes(name));
  if (instruction.opcode !== "call") return;
  const promises = ["noundef", "dereferenceable", "dereferenceable_or_null"];
  instruction.returnAttributes = instruction.returnAttributes.without(...promises);
  instruction.paramAttributes = instruction.paramAttributes.map((attributes) => attributes.without(...promises));
}
