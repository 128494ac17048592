/** Global variables, aliases and ifuncs, and what they share with functions. */
import { AttributeSet } from "./attributes.ts";
import type { Constant } from "./constants.ts";
import type { IRFunction } from "./function.ts";
import { type Attachment, findAttachment, type MDNode, type ValueMetadata, withAttachment } from "./metadata.ts";
import type { Module } from "./module.ts";
import { type PointerType, pointerType, type Type } from "./types.ts";
import { IRError, type Use, UserBase, type Value } from "./value.ts";

export type GlobalValue = IRFunction | GlobalVariable | GlobalAlias;

export const LINKAGES = [
  "external",
  "private",
  "internal",
  "available_externally",
  "linkonce",
  "linkonce_odr",
  "weak",
  "weak_odr",
  "common",
  "appending",
  "extern_weak",
] as const;
export type Linkage = (typeof LINKAGES)[number];
const INTERPOSABLE: readonly Linkage[] = ["linkonce", "weak", "common", "extern_weak"];

export interface Comdat {
  readonly name: string;
  selection: string;
}

export abstract class GlobalBase extends UserBase {
  readonly type: PointerType;
  firstUse: Use | null = null;
  operandUses: Use[] = [];
  /** @internal */ mentions: ValueMetadata[] | null = null;
  /** Null once erased. */
  parent: Module | null = null;
  linkage: Linkage = "external";
  dsoLocal = false;
  visibility: "default" | "hidden" | "protected" = "default";
  dllStorage: "dllimport" | "dllexport" | null = null;
  threadLocal: "generaldynamic" | "localdynamic" | "initialexec" | "localexec" | null = null;
  unnamedAddress: "unnamed_addr" | "local_unnamed_addr" | null = null;
  section: string | null = null;
  partition: string | null = null;
  comdat: Comdat | null = null;
  /** In bytes; 0 when none is given. */
  align = 0;
  attributes: AttributeSet = AttributeSet.empty;
  attachments: readonly Attachment[] = [];
  /** @internal Where the parser found it, or -1. */ offset = -1;
  /** @internal */ symbol = "";
  /** The operands' roles, such as "initializer" or "personality". */
  private roles: string[] = [];

  constructor(addressSpace: number) {
    super();
    this.type = pointerType(addressSpace);
  }

  /** "" for a numbered global. A name that is taken gets a suffix. */
  get name(): string {
    return this.symbol;
  }

  set name(name: string) {
    this.module.rename(this as GlobalBase as GlobalValue, name);
  }

  /** `parent`, for a global that has not been erased. */
  get module(): Module {
    if (this.parent === null) throw new IRError(`@${this.symbol} is in no module`);
    return this.parent;
  }

  get erased(): boolean {
    return this.parent === null;
  }

  abstract get isDeclaration(): boolean;

  get hasLocalLinkage(): boolean {
    return this.linkage === "private" || this.linkage === "internal";
  }

  /** Whether linking or loading may put a different definition in its place. */
  get isInterposable(): boolean {
    if (INTERPOSABLE.includes(this.linkage)) return true;
    if (this.dsoLocal || this.hasLocalLinkage) return false;
    const flag = this.parent?.flag("SemanticInterposition");
    return flag?.kind === "int" && !flag.isZero;
  }

  getMetadata(name: string): MDNode | null {
    return findAttachment(this.attachments, name);
  }

  /** Null removes the attachment. */
  setMetadata(name: string, node: MDNode | null): void {
    this.attachments = withAttachment(this.attachments, name, node);
  }

  /** @internal Only a global that was in the text can be used by a body that still is text. */
  findAllUses(): void {
    if (this.offset >= 0) this.parent?.materialiseAll();
  }

  override replaceUsesWhere(replacement: Value, test: ((use: Use) => boolean) | null): void {
    this.findAllUses();
    super.replaceUsesWhere(replacement, test);
  }

  /** Deletes it from its module. Nothing else may use it. */
  erase(): void {
    this.module.eraseGlobal(this as GlobalBase as GlobalValue);
  }

  protected roleOperand(role: string): Constant | null {
    const index = this.roles.indexOf(role);
    return index < 0 ? null : ((this.operandUses[index]?.value as Constant | undefined) ?? null);
  }

  protected setRoleOperand(role: string, value: Value | null): void {
    const index = this.roles.indexOf(role);
    if (index >= 0) {
      this.roles.splice(index, 1);
      this.removeOperands(index, 1);
    }
    if (value === null) return;
    this.roles.push(role);
    this.appendOperand(value);
  }
}

export class GlobalVariable extends GlobalBase {
  readonly kind = "global";
  isConstant = false;
  externallyInitialized = false;
  codeModel: string | null = null;
  /** Keywords such as `no_sanitize_address`. */
  sanitizers: readonly string[] = [];

  /** @internal */
  constructor(
    readonly valueType: Type,
    addressSpace: number,
  ) {
    super(addressSpace);
  }

  get initializer(): Constant | null {
    return this.roleOperand("initializer");
  }

  set initializer(value: Constant | null) {
    this.setRoleOperand("initializer", value);
  }

  get isDeclaration(): boolean {
    return this.operandCount === 0;
  }
}

export class GlobalAlias extends GlobalBase {
  /** @internal */
  constructor(
    readonly kind: "alias" | "ifunc",
    readonly valueType: Type,
    target: Constant,
  ) {
    super(target.type.kind === "ptr" ? target.type.addressSpace : 0);
    this.appendOperand(target);
  }

  /** The aliasee, or an ifunc's resolver. */
  get target(): Constant {
    return this.operand(0) as Constant;
  }

  get isDeclaration(): boolean {
    return false;
  }
}

export function isGlobal(value: Value): value is GlobalValue {
  return value instanceof GlobalBase;
}
