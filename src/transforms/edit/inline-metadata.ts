/** What changes in the metadata of instructions when they are inlined. */
import {
  type CallLike,
  type Instruction,
  type IRFunction,
  MDNode,
  type Metadata,
  MetadataOperand,
  mdNode,
} from "../../ir/index.ts";
import { isDebugIntrinsic } from "./debug.ts";
import { sizeOf } from "./inline-legality.ts";

/** These hold only within one run of the callee, or in its own function. */
const LOCAL_METADATA = ["alias.scope", "noalias", "callsite", "memprof"];

/** Far more than layers of accessors leave behind: so many debug records, and so many more for each instruction. */
const [MOST_RECORDS, MOST_RECORDS_EACH] = [200, 10];

/**
 * The records of variables outlive instructions that are merged, and count in no limit of size, or `-g` would change the
 * code. So in helpers that each call the next one twice, they alone would double at every level.
 */
export function hasTooManyRecords(body: IRFunction): boolean {
  const records = body.instructions.reduce((sum, at) => sum + at.debugRecords.length + Number(isDebugIntrinsic(at)), 0);
  return records > MOST_RECORDS + MOST_RECORDS_EACH * sizeOf(body);
}

export class InlinedMetadata {
  /** Distinct, so that two calls on one line stay apart. Null in a caller without debug information. */
  private readonly site: MDNode | null = null;
  private readonly copies = new Map<MDNode, MDNode>();

  constructor(
    call: Pick<CallLike, "fn" | "debugLoc">,
    private readonly calleeHasDebugInfo: boolean,
    private readonly dropsVariables = false,
  ) {
    const scope = call.fn.subprogram;
    if (scope === null) return;
    this.site = call.debugLoc?.clone() ?? mdNode("DILocation", { line: 0, scope });
    this.site.distinct = true;
  }

  /** Updates the copy of one of the callee's instructions, or erases it if it only described the callee. */
  update(copy: Instruction): void {
    const keepsDebugInfo = this.site !== null && this.calleeHasDebugInfo;
    const keepsVariables = keepsDebugInfo && !this.dropsVariables;
    if (!keepsDebugInfo) copy.debugLoc = copy.opcode === "alloca" ? null : this.site;
    else if (copy.debugLoc !== null) copy.debugLoc = this.location(copy.debugLoc);
    if (copy.debugRecords.length > 0)
      copy.debugRecords = (keepsVariables ? copy.debugRecords : []).map(({ name, operands }) => ({
        name,
        operands: operands.map((operand) => this.operand(operand)),
      }));
    for (const { name, node } of copy.attachments) {
      if (LOCAL_METADATA.includes(name)) copy.setMetadata(name, null);
      else if (name === "llvm.loop") copy.setMetadata(name, this.loop(node, keepsDebugInfo));
      else if (name === "DIAssignID") copy.setMetadata(name, this.copyOf(node));
    }
    if (copy.opcode !== "call") return;
    if (copy.intrinsic === "experimental.noalias.scope.decl" || (isDebugIntrinsic(copy) && !keepsVariables))
      copy.erase();
    else if (copy.intrinsic === "dbg.assign")
      for (const use of copy.operandUses)
        if (use.value.kind === "metadata") use.set(new MetadataOperand(this.operand(use.value.metadata)));
  }

  private operand(operand: Metadata): Metadata {
    if (!(operand instanceof MDNode)) return operand;
    if (operand.tag === "DILocation") return this.location(operand);
    return operand.tag === "DIAssignID" ? this.copyOf(operand) : operand;
  }

  private copyOf(node: MDNode): MDNode {
    const copy = this.copies.get(node) ?? node.clone();
    this.copies.set(node, copy);
    return copy;
  }

  /** The same place, with the call site added to the end of its chain of callers. */
  private location(location: MDNode): MDNode {
    const fresh: MDNode[] = [];
    let link: MDNode | null = location;
    for (; link !== null && !this.copies.has(link); link = link.nodeField("inlinedAt")) fresh.push(this.copyOf(link));
    const end = link === null ? this.site : this.copyOf(link);
    for (const [index, copy] of fresh.entries()) copy.setField("inlinedAt", fresh[index + 1] ?? end);
    return this.copyOf(location);
  }

  private loop(node: MDNode, keepsLocations: boolean): MDNode {
    const known = this.copies.get(node);
    if (known !== undefined) return known;
    const copy = this.copyOf(node);
    copy.operands = node.operands.flatMap((operand) => {
      if (operand === node) return [copy];
      if (!(operand instanceof MDNode) || operand.tag !== "DILocation") return [operand];
      return keepsLocations ? [this.location(operand)] : [];
    });
    return copy;
  }
}
