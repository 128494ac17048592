import { type Constant, constPoison, isConstant } from "./constants.ts";
import { DataLayout } from "./data-layout.ts";
import { DEFAULT_LLVM } from "./dialect.ts";
import { IRFunction } from "./function.ts";
import { type Comdat, GlobalAlias, type GlobalValue, GlobalVariable } from "./globals.ts";
import { type MDNode, ValueMetadata } from "./metadata.ts";
import { checkedName, expectKind } from "./misuse.ts";
import { checkPart, type FunctionType, identifiedStruct, type StructType, type Type } from "./types.ts";
import { IRError, type User, type Value } from "./value.ts";

/** The text that a module was read from, kept to locate errors. */
export interface ModuleSource {
  readonly file: string;
  readonly bytes: Uint8Array;
  /** @internal The numbered metadata, which the module may not reach. */
  readonly nodes: (MDNode | undefined)[];
}

export class Module {
  /** The major version of the LLVM that must be able to read what is printed. */
  llvmVersion: number;
  sourceFilename: string | null = null;
  /** "" when the module names none. */
  targetTriple = "";
  dataLayout: DataLayout = new DataLayout("");
  /** The lines of `module asm`. */
  readonly inlineAssembly: string[] = [];
  /** @internal The processor and features for those lines, from the one with this index on. */
  readonly assemblyTargets = new Map<number, readonly (readonly [string, string])[]>();
  /** Named and numbered structs, by their spelling (`%struct.S`). */
  readonly structs = new Map<string, StructType>();
  readonly comdats = new Map<string, Comdat>();
  /** By name, without the `!`. */
  readonly namedMetadata = new Map<string, MDNode[]>();
  /** The entries of a ThinLTO summary, by their number (`^0`). */
  readonly summary = new Map<number, SummaryField>();
  source: ModuleSource | null = null;
  /** @internal All that were ever added, in order and erased or not, so that the newest can be found at once. */
  readonly arrivals: GlobalValue[] = [];
  /** @internal Whether a body may still be text. Erasing each of many globals must not search them all. */
  mayBeLazy = false;
  /** @internal Whether reading one body may need or change another, as a `blockaddress` does. */
  hasTiedBodies = false;
  private readonly members = new Set<GlobalValue>();
  private readonly symbols = new Map<string, GlobalValue>();
  private nextSuffix = 1;

  constructor(options: { llvmVersion?: number } = {}) {
    this.llvmVersion = options.llvmVersion ?? DEFAULT_LLVM;
  }

  /** A snapshot of all functions, variables, aliases and ifuncs. */
  get globalValues(): GlobalValue[] {
    return [...this.members];
  }

  /** A snapshot, declarations included. */
  get functions(): IRFunction[] {
    return this.globalValues.filter((value) => value.kind === "function");
  }

  /** A snapshot of the variables. */
  get globals(): GlobalVariable[] {
    return this.globalValues.filter((value) => value.kind === "global");
  }

  /** A snapshot of the aliases and ifuncs. */
  get aliases(): GlobalAlias[] {
    return this.globalValues.filter((value) => value instanceof GlobalAlias);
  }

  /** Safe under any change: yields the functions that were here at the start and still are. */
  *[Symbol.iterator](): IterableIterator<IRFunction> {
    for (const fn of this.functions) if (fn.parent === this) yield fn;
  }

  lookup(name: string): GlobalValue | null {
    return this.symbols.get(name) ?? null;
  }

  getFunction(name: string): IRFunction | null {
    const value = this.lookup(name);
    return value?.kind === "function" ? value : null;
  }

  getGlobal(name: string): GlobalVariable | null {
    const value = this.lookup(name);
    return value?.kind === "global" ? value : null;
  }

  /** A new function, a declaration until it gets a block. A name that is taken gets a suffix. */
  addFunction(name: string, type: FunctionType): IRFunction {
    expectKind(type, "function", "the type of a function");
    return this.adopt(new IRFunction(type, this.dataLayout.programAddressSpace), name);
  }

  /** The function of that name, whatever its type, or else a new declaration. */
  declareFunction(name: string, type: FunctionType): IRFunction {
    const known = this.lookup(name);
    if (known === null) return this.addFunction(name, type);
    if (known.kind !== "function") throw new IRError(`@${name} exists and is not a function`);
    return known;
  }

  /** A new variable. A name that is taken gets a suffix. */
  addGlobal(name: string, valueType: Type, initializer: Constant | null = null, addressSpace = 0): GlobalVariable {
    checkedName(name);
    checkPart("a variable", valueType);
    if (initializer !== null && !isConstant(initializer)) throw new IRError("a variable must start as a constant");
    if (initializer !== null && initializer.type !== valueType)
      throw new IRError(`a variable of type ${valueType} cannot start as a ${initializer.type}`);
    const variable = new GlobalVariable(valueType, addressSpace);
    variable.initializer = initializer;
    return this.adopt(variable, name);
  }

  /** A new named struct. A name that is taken gets a suffix. */
  addStruct(name: string, fields: readonly Type[], packed = false): StructType {
    for (const field of fields) checkPart("a struct", field);
    let type = identifiedStruct(checkedName(name));
    while (this.structs.has(type.text)) type = identifiedStruct(`${name}.${this.nextSuffix++}`);
    this.structs.set(type.text, type);
    return Object.assign(type, { fields, packed, opaque: false });
  }

  /** The value of an entry of `!llvm.module.flags`, if it is a constant. */
  flag(name: string): Value | null {
    const value = this.namedMetadata.get("llvm.module.flags")?.find((node) => node.operands[1] === name)?.operands[2];
    return value instanceof ValueMetadata ? value.value : null;
  }

  /** Parses all lazy bodies. Until then, the use lists of globals lack the uses in them. */
  materialiseAll(): void {
    if (!this.mayBeLazy) return;
    for (const fn of this.functions) fn.materialise();
    this.mayBeLazy = false;
  }

  /** @internal */
  adopt<G extends GlobalValue>(value: G, name: string): G {
    checkedName(name);
    value.parent = this;
    this.members.add(value);
    this.arrivals.push(value);
    this.rename(value, name);
    return value;
  }

  /** @internal */
  rename(value: GlobalValue, name: string): void {
    checkedName(name);
    this.symbols.delete(value.symbol);
    value.symbol = name;
    if (name === "") return;
    while (this.symbols.has(value.symbol)) value.symbol = `${name}.${this.nextSuffix++}`;
    this.symbols.set(value.symbol, value);
  }

  /** @internal */
  eraseGlobal(value: GlobalValue): void {
    value.findAllUses();
    if (value.users.some((user) => keepsAlive(user, value)))
      throw new IRError(`cannot erase @${value.name}, which is still used`);
    if (value.kind === "function") value.deleteBody();
    value.dropOperands();
    // Debug information may also mention it inside a constant.
    const gone = new Set<User>([value]);
    for (const constant of gone) {
      constant.redirectMentions(constPoison(constant.type));
      for (const user of constant.users) gone.add(user);
    }
    this.symbols.delete(value.symbol);
    this.members.delete(value);
    value.parent = null;
  }
}

/** Whether a use survives the erasing of `value`. Constants that nothing uses do not. */
function keepsAlive(user: User, value: GlobalValue): boolean {
  if (user.kind === "instruction") return user.parent?.parent !== value;
  if (user.kind === "expr" || user.kind === "aggregate") return user.users.some((outer) => keepsAlive(outer, value));
  return user !== value;
}

/** `label: value` in a summary entry; either part may be missing. A value is a run of words or lists. */
export interface SummaryField {
  readonly label: string | null;
  readonly terms: readonly SummaryTerm[];
}
export type SummaryTerm =
  | { readonly kind: "word" | "string"; readonly value: string }
  | { readonly kind: "number" | "reference"; readonly value: bigint }
  | { readonly kind: "list" | "range"; readonly fields: readonly SummaryField[] };
