/** Checks each metadata node that a module reaches, once. */
import type { Instruction } from "../instruction-types.ts";
import { MDNode, type MDOperand } from "../metadata.ts";
import { ENUMERATOR, type FieldRule, FLAG, fieldRules, TAG } from "./debug-schema.ts";
import { fail } from "./fault.ts";

const tagOf = (operand: MDOperand): string | null => (operand instanceof MDNode ? operand.tag : null);
const wordsOf = (operand: MDOperand): readonly string[] =>
  typeof operand === "object" && operand?.kind === "keywords" ? operand.words : [];

const isLocalScope = (operand: MDOperand): boolean => {
  const tag = tagOf(operand);
  return tag === "DISubprogram" || tag === "DILexicalBlock" || tag === "DILexicalBlockFile";
};

const isUnsigned64 = (value: number | bigint): boolean =>
  typeof value === "number" ? value >= 0 : BigInt.asUintN(64, value) === value;

function hasKind(operand: MDOperand, kind: string): boolean {
  if (typeof operand === "number" || typeof operand === "bigint") {
    if (kind === "i" || kind === "x") return true;
    if (kind === "h" || kind === "t") return operand >= 0 && operand < 2 ** 16;
    if (kind === "w") return operand >= 0 && operand < 2 ** 32;
    return (kind === "u" || kind === "e" || kind === "f") && isUnsigned64(operand);
  }
  if (typeof operand === "boolean") return kind === "b";
  if (operand === null) return kind === "n" || kind === "x";
  if (typeof operand === "string") return kind === "s";
  if (operand.kind !== "keywords") return kind === "n" || kind === "N" || kind === "x";
  if (kind === "f") return operand.words.every((word) => FLAG.test(word));
  return (
    operand.words.length === 1 &&
    (kind === "t" ? TAG.test(operand.words[0]) : kind === "e" && ENUMERATOR.test(operand.words[0]))
  );
}

/** How many numbers follow the operators of an expression that take any. */
function operatorArity(name: string): number {
  if (/^DW_OP_(?:LLVM_(?:fragment|convert|extract_bits_\w+)|bregx)$/.test(name)) return 2;
  return /^DW_OP_(?:const[us]|plus_uconst|deref_size|regx|breg\d+|LLVM_(?:tag_offset|entry_value|arg))$/.test(name)
    ? 1
    : 0;
}

function checkElements(node: MDNode): void {
  const isElement = (operand: MDOperand): boolean =>
    hasKind(operand, "u") || /^DW_(?:OP|ATE)_/.test(wordsOf(operand)[0]);
  if (!node.operands.every(isElement)) fail(node, "an expression holds DWARF operators and unsigned 64-bit numbers");
}

function checkExpression(node: MDNode): void {
  const { operands } = node;
  for (let index = 0; index < operands.length; ) {
    const [name] = wordsOf(operands[index]);
    // Operators may also be given by number.
    if (name === undefined) return;
    index += 1 + operatorArity(name);
    const [next] = wordsOf(operands[index] ?? null);
    const misplaced =
      name === "DW_OP_LLVM_fragment" || (name === "DW_OP_stack_value" && next !== "DW_OP_LLVM_fragment")
        ? index < operands.length
        : name === "DW_OP_swap" && operands.length === 1;
    // DWARF's own operator counts bytes, so the IR has one that counts operators in its place.
    const badEntry =
      name === "DW_OP_entry_value" || (name === "DW_OP_LLVM_entry_value" && (operands[index - 1] !== 1 || index > 4));
    if (misplaced || badEntry || index > operands.length) fail(node, `${name} is misused in this expression`);
  }
}

function checkBounds(node: MDNode): void {
  if (node.field("count") !== null && node.field("upperBound") !== null)
    fail(node, "a subrange has a count or an upper bound, not both");
  if ((node.numberField("count") ?? 0) < -1) fail(node, "a count is at least -1");
  if (node.tag === "DIGenericSubrange" && (node.field("stride") === null || node.field("lowerBound") === null))
    fail(node, "a generic subrange needs a lower bound and a stride");
  for (const bound of node.operands)
    if (bound instanceof MDNode && !/Variable$|^DIExpression$|^DIDerivedType$/.test(bound.tag))
      fail(node, "a bound must be a constant, a variable or an expression");
}

function checkType(node: MDNode): void {
  const [tag] = wordsOf(node.field("tag"));
  const only = (field: string, tags: RegExp): void => {
    if (node.field(field) !== null && tag !== undefined && !tags.test(tag)) fail(node, `a ${tag} cannot have ${field}`);
  };
  if (node.tag === "DIDerivedType") only("dwarfAddressSpace", /_(?:pointer|reference)_type$/);
  else {
    for (const field of ["dataLocation", "associated", "allocated", "rank"]) only(field, /_array_type$/);
    only("discriminator", /_variant_part$/);
  }
}

/** What LLVM's parser asks of a node besides its fields. */
function checkForm(node: MDNode): void {
  if (node.tag === "DIAssignID" && !node.distinct) fail(node, "an assignment's identity must be distinct");
  else if (node.tag === "DIFile" && (node.field("checksumkind") === null) !== (node.field("checksum") === null))
    fail(node, "checksumkind and checksum go together");
  else if (node.tag === "DIEnumerator" && node.field("isUnsigned") === true && Number(node.field("value")) < 0)
    fail(node, "an unsigned enumerator cannot be negative");
  else if (node.tag === "DIGlobalVariable" && node.field("name") === "")
    fail(node, "a variable's name cannot be empty");
  else if (node.tag === "DICompileUnit") {
    if (!node.distinct) fail(node, "a compile unit must be distinct");
    if (node.field("language") === null && node.field("sourceLanguageName") === null)
      fail(node, "a compile unit needs a language");
    if ((node.numberField("emissionKind") ?? 0) > 3) fail(node, "emissionKind is at most 3");
  } else if (node.tag === "DISubprogram") {
    const spFlags = node.field("spFlags");
    const defines =
      spFlags === null ? node.field("isDefinition") !== false : wordsOf(spFlags).includes("DISPFlagDefinition");
    if (defines && !node.distinct) fail(node, "a subprogram that is a definition must be distinct");
  }
}

const EXCLUSIVE_FLAGS = [
  ["DIFlagLValueReference", "DIFlagRValueReference"],
  ["DIFlagTypePassByValue", "DIFlagTypePassByReference"],
];

function checkMeaning(node: MDNode): void {
  switch (node.tag) {
    case "DILocation":
      if (node.field("inlinedAt") !== null && tagOf(node.field("inlinedAt")) !== "DILocation")
        fail(node, "inlinedAt must be a location");
      if (!isLocalScope(node.field("scope")))
        fail(node, "the scope of a location must be a subprogram or a lexical block");
      return;
    case "DILocalVariable":
    case "DILexicalBlock":
      if (!isLocalScope(node.field("scope"))) fail(node, "this scope must be a subprogram or a lexical block");
      return;
    case "DISubrange":
    case "DIGenericSubrange":
      checkBounds(node);
      return;
    case "DIDerivedType":
    case "DICompositeType":
      checkType(node);
      break;
    case "DIExpression":
      checkExpression(node);
      return;
  }
  const parameters = node.field("templateParams");
  if (
    parameters instanceof MDNode &&
    (parameters.tag !== "" || parameters.operands.some((item) => !tagOf(item)?.startsWith("DITemplate")))
  )
    fail(node, "templateParams must be a list of template parameters");
  const flags = wordsOf(node.field("flags"));
  for (const [a, b] of EXCLUSIVE_FLAGS)
    if (flags.includes(a) && flags.includes(b)) fail(node, `${a} and ${b} exclude one another`);
}

let runs = 0;

export class MetadataChecker {
  readonly run: number = ++runs;
  private readonly seen: MDNode[] = [];
  private checked = 0;
  /** The kinds of the fields, for each tag and (shared) list of names. */
  private readonly kinds = new Map<string, Map<readonly string[] | null, string[]>>();

  /** In a module from a newer LLVM, fields and tags that we do not know are no mistake. */
  constructor(private readonly knowsSchema: boolean) {}

  checkInstruction(inst: Instruction): void {
    const { attachments, debugRecords } = inst;
    this.note(inst.debugLoc);
    for (let index = 0; index < attachments.length; index++) this.note(attachments[index].node);
    for (let index = 0; index < debugRecords.length; index++) this.noteAll(debugRecords[index].operands);
    if (inst.opcode === "call" && inst.intrinsic !== null)
      for (const { value } of inst.operandUses) if (value.kind === "metadata") this.note(value.metadata);
    if (this.checked < this.seen.length) this.checkNoted();
  }

  check(root: MDNode): void {
    this.note(root);
    this.checkNoted();
  }

  private noteAll(operands: readonly MDOperand[]): void {
    for (let index = 0; index < operands.length; index++) this.note(operands[index]);
  }

  private checkNoted(): void {
    while (this.checked < this.seen.length) {
      const node = this.seen[this.checked++];
      this.noteAll(node.operands);
      if (this.checkSyntax(node)) checkMeaning(node);
    }
  }

  /** Nodes that nothing refers to are dropped, but LLVM would still have had to read them. */
  checkUnreached(nodes: readonly (MDNode | undefined)[]): void {
    // The numbers may have huge gaps, which only Object.values steps over quickly.
    for (const node of Object.values(nodes)) if (node !== undefined && node.metIn !== this.run) this.checkSyntax(node);
  }

  /** False for a node that has no rules. */
  private checkSyntax(node: MDNode): boolean {
    if (node.tag === "" || node.tag === "DIArgList" || !this.knowsSchema) return false;
    if (node.tag === "DIExpression") checkElements(node);
    else this.checkFields(node);
    checkForm(node);
    return true;
  }

  private note(operand: MDOperand): void {
    if (!(operand instanceof MDNode) || operand.metIn === this.run) return;
    operand.metIn = this.run;
    this.seen.push(operand);
  }

  private checkFields(node: MDNode): void {
    const { tag, fieldNames, operands } = node;
    let kinds = this.kinds.get(tag)?.get(fieldNames);
    if (kinds === undefined) {
      kinds = fieldKinds(node, fieldRules(tag) ?? fail(node, `!${tag} is not a kind of metadata`));
      this.kinds.set(tag, (this.kinds.get(tag) ?? new Map()).set(fieldNames, kinds));
    }
    if (kinds.length !== operands.length) fail(node, `the fields of !${tag} need names`);
    for (let index = 0; index < kinds.length; index++)
      if (!hasKind(operands[index], kinds[index]))
        fail(node, `the field "${fieldNames?.[index]}" cannot have this value`);
  }
}

function fieldKinds(node: MDNode, rules: ReadonlyMap<string, FieldRule>): string[] {
  const names = node.fieldNames ?? [];
  for (const [name, { required }] of rules)
    if (required && !names.includes(name)) fail(node, `!${node.tag} needs the field "${name}"`);
  return names.map((name) => rules.get(name)?.kind ?? fail(node, `!${node.tag} has no field "${name}"`));
}
