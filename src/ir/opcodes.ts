/** The opcode table, which drives parser, printer, visitor and verifier; instruction flags; predicates. */

/** Bits of `Instruction.flags`. `inbounds` implies `nusw`, whether or not that bit is set. */
export const Flag = {
  nuw: 1 << 0,
  nsw: 1 << 1,
  exact: 1 << 2,
  disjoint: 1 << 3,
  nneg: 1 << 4,
  samesign: 1 << 5,
  inbounds: 1 << 6,
  nusw: 1 << 7,
  reassoc: 1 << 8,
  nnan: 1 << 9,
  ninf: 1 << 10,
  nsz: 1 << 11,
  arcp: 1 << 12,
  contract: 1 << 13,
  afn: 1 << 14,
  /** All seven fast-math flags. */
  fast: 0x7f << 8,
  volatile: 1 << 15,
  weak: 1 << 16,
  inalloca: 1 << 17,
  swifterror: 1 << 18,
  cleanup: 1 << 19,
  elementwise: 1 << 20,
} as const;
export type FlagName = keyof typeof Flag;

/** The flags that make a result poison when their promise is broken. */
export const POISON_FLAGS: number = 0xff | Flag.nnan | Flag.ninf;

const WRAP = Flag.nuw | Flag.nsw;

/** An opcode's class, its name in a visitor's method, and the flags it can carry. */
interface Row<C, N> {
  readonly class: C;
  readonly title: N;
  readonly flags: number;
}

function row<C extends string, N extends string>(opcodeClass: C, title: N, flags = 0): Row<C, N> {
  return { class: opcodeClass, title, flags };
}

export const OPCODES = {
  ret: row("terminator", "Ret"),
  br: row("terminator", "Br"),
  switch: row("terminator", "Switch"),
  indirectbr: row("terminator", "IndirectBr"),
  invoke: row("terminator", "Invoke"),
  callbr: row("terminator", "CallBr"),
  resume: row("terminator", "Resume"),
  catchswitch: row("terminator", "CatchSwitch"),
  catchret: row("terminator", "CatchRet"),
  cleanupret: row("terminator", "CleanupRet"),
  unreachable: row("terminator", "Unreachable"),
  fneg: row("unary", "FNeg", Flag.fast),
  add: row("binary", "Add", WRAP),
  sub: row("binary", "Sub", WRAP),
  mul: row("binary", "Mul", WRAP),
  udiv: row("binary", "UDiv", Flag.exact),
  sdiv: row("binary", "SDiv", Flag.exact),
  urem: row("binary", "URem"),
  srem: row("binary", "SRem"),
  shl: row("binary", "Shl", WRAP),
  lshr: row("binary", "LShr", Flag.exact),
  ashr: row("binary", "AShr", Flag.exact),
  and: row("binary", "And"),
  or: row("binary", "Or", Flag.disjoint),
  xor: row("binary", "Xor"),
  fadd: row("binary", "FAdd", Flag.fast),
  fsub: row("binary", "FSub", Flag.fast),
  fmul: row("binary", "FMul", Flag.fast),
  fdiv: row("binary", "FDiv", Flag.fast),
  frem: row("binary", "FRem", Flag.fast),
  trunc: row("cast", "Trunc", WRAP),
  zext: row("cast", "ZExt", Flag.nneg),
  sext: row("cast", "SExt"),
  fptrunc: row("cast", "FPTrunc", Flag.fast),
  fpext: row("cast", "FPExt", Flag.fast),
  fptoui: row("cast", "FPToUI"),
  fptosi: row("cast", "FPToSI"),
  uitofp: row("cast", "UIToFP", Flag.nneg | Flag.fast),
  sitofp: row("cast", "SIToFP", Flag.fast),
  ptrtoint: row("cast", "PtrToInt"),
  ptrtoaddr: row("cast", "PtrToAddr"),
  inttoptr: row("cast", "IntToPtr"),
  bitcast: row("cast", "BitCast"),
  addrspacecast: row("cast", "AddrSpaceCast"),
  icmp: row("compare", "ICmp", Flag.samesign),
  fcmp: row("compare", "FCmp", Flag.fast),
  alloca: row("other", "Alloca", Flag.inalloca | Flag.swifterror),
  load: row("memory", "Load", Flag.volatile),
  store: row("memory", "Store", Flag.volatile),
  cmpxchg: row("memory", "CmpXchg", Flag.weak | Flag.volatile),
  atomicrmw: row("memory", "AtomicRMW", Flag.volatile | Flag.elementwise),
  fence: row("other", "Fence"),
  getelementptr: row("other", "GetElementPtr", Flag.inbounds | Flag.nusw | Flag.nuw),
  extractelement: row("other", "ExtractElement"),
  insertelement: row("other", "InsertElement"),
  shufflevector: row("other", "ShuffleVector"),
  extractvalue: row("other", "ExtractValue"),
  insertvalue: row("other", "InsertValue"),
  phi: row("other", "Phi", Flag.fast),
  select: row("other", "Select", Flag.fast),
  freeze: row("other", "Freeze"),
  call: row("other", "Call", Flag.fast),
  va_arg: row("other", "VAArg"),
  landingpad: row("pad", "LandingPad"),
  catchpad: row("pad", "CatchPad"),
  cleanuppad: row("pad", "CleanupPad"),
};

export type Opcode = keyof typeof OPCODES;
export type OpcodeClass = (typeof OPCODES)[Opcode]["class"];
export type OpcodeOf<C extends OpcodeClass> = {
  [O in Opcode]: (typeof OPCODES)[O]["class"] extends C ? O : never;
}[Opcode];
export type BinaryOpcode = OpcodeOf<"binary">;
export type CastOpcode = OpcodeOf<"cast">;
export type TerminatorOpcode = OpcodeOf<"terminator">;

export interface OpcodeInfo {
  readonly opcode: Opcode;
  /** The row's number in the table. */
  readonly index: number;
  readonly class: OpcodeClass;
  readonly title: string;
  readonly flags: number;
}

export const OPCODE_INFO: ReadonlyMap<string, OpcodeInfo> = new Map(
  Object.entries(OPCODES).map(([opcode, entry], index) => [opcode, { opcode: opcode as Opcode, index, ...entry }]),
);

const COMMUTATIVE: readonly Opcode[] = ["add", "mul", "and", "or", "xor", "fadd", "fmul"];
export const isCommutative = (opcode: Opcode): boolean => COMMUTATIVE.includes(opcode);

/** Arranged so that a predicate's opposite is at the mirrored position. */
export const INT_PREDICATES = ["eq", "ugt", "uge", "sgt", "sge", "slt", "sle", "ult", "ule", "ne"] as const;
/** The bits of a position say which outcomes make it true: 1 equal, 2 greater, 4 less, 8 unordered. */
export const FLOAT_PREDICATES = [
  "false",
  "oeq",
  "ogt",
  "oge",
  "olt",
  "ole",
  "one",
  "ord",
  "uno",
  "ueq",
  "ugt",
  "uge",
  "ult",
  "ule",
  "une",
  "true",
] as const;
export type IntPredicate = (typeof INT_PREDICATES)[number];
export type FloatPredicate = (typeof FLOAT_PREDICATES)[number];
export type Predicate = IntPredicate | FloatPredicate;

export function inverseIntPredicate(predicate: IntPredicate): IntPredicate {
  return INT_PREDICATES[INT_PREDICATES.length - 1 - INT_PREDICATES.indexOf(predicate)];
}

/** The predicate that gives the same answer with the operands exchanged. */
export function swappedPredicate<P extends IntPredicate | FloatPredicate>(predicate: P): Widened<P> {
  return predicate.replace(/[gl](?=[te]$)/, (letter) => (letter === "g" ? "l" : "g")) as Widened<P>;
}
type Widened<P> = [P] extends [IntPredicate] ? IntPredicate : FloatPredicate;

export const ORDERINGS = ["unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"] as const;
export type AtomicOrdering = (typeof ORDERINGS)[number];
