/** Global variables, aliases, comdats and function headers. */

import type { AttributeSet } from "../attributes.ts";
import { IRFunction } from "../function.ts";
import { type Comdat, GlobalAlias, type GlobalValue, GlobalVariable, LINKAGES } from "../globals.ts";
import { mapped } from "../lists.ts";
import type { Attachment } from "../metadata.ts";
import { functionType, ptr, type Type } from "../types.ts";
import type { FunctionAttributes } from "./parse-attributes.ts";
import { BodyParser, type SkippedBody } from "./parse-body.ts";
import { type Key, spellKey } from "./parse-values.ts";

type Prefix = Pick<GlobalValue, "linkage" | "dsoLocal" | "visibility" | "dllStorage">;

const UNNAMED_ADDRESS = ["unnamed_addr", "local_unnamed_addr"] as const;
const SANITIZERS = ["no_sanitize_address", "no_sanitize_hwaddress", "sanitize_memtag", "sanitize_address_dyninit"];
const SELECTIONS = ["any", "exactmatch", "largest", "nodeduplicate", "samesize"];

function applyPrefix(value: GlobalValue, prefix: Prefix): void {
  value.linkage = prefix.linkage;
  value.dsoLocal = prefix.dsoLocal;
  value.visibility = prefix.visibility;
  value.dllStorage = prefix.dllStorage;
}

export class GlobalParser extends BodyParser {
  protected readonly bodies: SkippedBody[] = [];
  private readonly awaitingGroups = new Map<GlobalValue, FunctionAttributes>();
  private readonly undefinedComdats = new Map<Comdat, number>();

  private parsePrefix(): Prefix {
    const { start } = this;
    const linkage = this.takeOneOf(LINKAGES) ?? "external";
    const dsoLocal = this.takeOneOf(["dso_local", "dso_preemptable"]) === "dso_local";
    const visibility = this.takeOneOf(["default", "hidden", "protected"]) ?? "default";
    const dllStorage = this.takeOneOf(["dllimport", "dllexport"]);
    if (dsoLocal && dllStorage === "dllimport") this.fail("a dllimport symbol cannot be dso_local", start);
    if ((linkage === "private" || linkage === "internal") && (visibility !== "default" || dllStorage !== null))
      this.fail(`a symbol with ${linkage} linkage can have no visibility or DLL storage class`, start);
    return { linkage, dsoLocal, visibility, dllStorage };
  }

  private parseThreadLocal(): GlobalValue["threadLocal"] {
    if (!this.takeWord("thread_local")) return null;
    if (!this.take("(")) return "generaldynamic";
    const model = this.takeOneOf(["localdynamic", "initialexec", "localexec"]) ?? this.expected("a thread-local model");
    this.expect(")");
    return model;
  }

  /** `@name = ...`, or with a null key, the same without a name. */
  protected parseGlobalDefinition(key: Key | null, offset: number): void {
    const isDeclaration = this.atWord("external") || this.atWord("extern_weak");
    const prefix = this.parsePrefix();
    const threadLocal = this.parseThreadLocal();
    const unnamedAddress = this.takeOneOf(UNNAMED_ADDRESS);
    const aliasKind = this.takeOneOf(["alias", "ifunc"]);
    const value = aliasKind === null ? this.parseVariable(isDeclaration) : this.parseAlias(aliasKind);
    applyPrefix(value, prefix);
    value.threadLocal = threadLocal;
    value.unnamedAddress = unnamedAddress;
    this.defineGlobal(key, value, offset);
    const attachments: Attachment[] = [];
    while (this.take(","))
      if (this.atAttachment) attachments.push(this.parseAttachment());
      else if (!this.parseProperty(value)) this.expected("a property of a global");
    value.attachments = attachments;
    if (value.kind === "global") this.awaitingGroups.set(value, this.parseFunctionAttributes());
  }

  private parseVariable(isDeclaration: boolean): GlobalVariable {
    const addressSpace = this.parseAddressSpace(0);
    const externallyInitialized = this.takeWord("externally_initialized");
    const keyword = this.takeOneOf(["global", "constant"]) ?? this.expected('"global" or "constant"');
    const { start } = this;
    const type = this.parseType();
    if (["function", "label", "metadata", "token", "x86_amx"].includes(type.kind))
      this.fail(`a global variable cannot have type ${type}`, start);
    const variable = new GlobalVariable(type, addressSpace);
    variable.isConstant = keyword === "constant";
    variable.externallyInitialized = externallyInitialized;
    if (!isDeclaration) variable.initializer = this.parseConstant(type);
    return variable;
  }

  private parseAlias(kind: "alias" | "ifunc"): GlobalAlias {
    const type = this.parseType();
    this.expect(",");
    const { start } = this;
    // An expression stands here without its type.
    const target = this.at("word") && this.word.opcode !== null ? this.parseLiteral(ptr) : this.parseTypedConstant();
    if (target.type.kind !== "ptr") this.fail(`the target of an ${kind} must be a pointer`, start);
    return new GlobalAlias(kind, type, target);
  }

  private parseProperty(value: GlobalValue): boolean {
    if (this.takeWord("partition")) value.partition = this.parseString();
    else if (value instanceof GlobalAlias) return false;
    else if (this.takeWord("section")) value.section = this.parseString();
    else if (this.takeWord("align")) value.align = this.parseAlignment();
    else if (this.atWord("comdat")) value.comdat = this.parseComdatUse(value);
    else if (value.kind === "function") {
      if (this.takeWord("gc")) value.gc = this.parseString();
      else if (this.takeWord("prefalign")) value.preferredAlign = this.parseAlignment();
      else if (this.takeWord("prefix")) value.prefix = this.parseTypedConstant();
      else if (this.takeWord("prologue")) value.prologue = this.parseTypedConstant();
      else if (this.takeWord("personality")) value.personality = this.parseTypedConstant();
      else return false;
    } else if (this.takeWord("code_model")) value.codeModel = this.parseString();
    else {
      const sanitizer = this.takeOneOf(SANITIZERS);
      if (sanitizer === null) return false;
      value.sanitizers = [...value.sanitizers, sanitizer];
    }
    return true;
  }

  private parseComdatName(): string {
    const { text } = this.word;
    return !this.isNumbered && this.take("$") ? text : this.expected("a comdat's name");
  }

  private parseComdatUse(user: GlobalValue): Comdat {
    const { start } = this;
    this.advance();
    if (!this.take("("))
      return user.name === "" ? this.fail("a comdat needs a name", start) : this.comdatNamed(user.name, start);
    const comdat = this.comdatNamed(this.parseComdatName(), start);
    this.expect(")");
    return comdat;
  }

  private comdatNamed(name: string, offset: number): Comdat {
    let comdat = this.module.comdats.get(name);
    if (comdat === undefined) {
      comdat = { name, selection: "any" };
      this.module.comdats.set(name, comdat);
      this.undefinedComdats.set(comdat, offset);
    }
    return comdat;
  }

  /** `$name = comdat any` */
  protected parseComdatDefinition(): void {
    const { start } = this;
    const comdat = this.comdatNamed(this.parseComdatName(), start);
    if (!this.undefinedComdats.delete(comdat)) this.fail("this comdat is already defined", start);
    this.expect("=");
    this.expectWord("comdat");
    comdat.selection = this.takeOneOf(SELECTIONS) ?? this.expected(`one of ${SELECTIONS.join(", ")}`);
  }

  private parseFunctionAttachments(): Attachment[] {
    const attachments: Attachment[] = [];
    while (this.atAttachment) attachments.push(this.parseAttachment());
    return attachments;
  }

  /** From after `define` or `declare`. A body is skipped, to be read when all globals and metadata are known. */
  protected parseFunction(isDefinition: boolean): void {
    const attachments = isDefinition ? [] : this.parseFunctionAttachments();
    const prefix = this.parsePrefix();
    const callingConvention = this.parseCallingConvention();
    const returnAttributes = this.parseAttributes("return");
    const typeStart = this.start;
    const returnType = this.parseTypeOrVoid();
    this.checkReturnType(returnType, typeStart);
    const { key, start } = this;
    if (!this.take("@")) this.expected("a function's name");
    const { params, variadic } = this.parseSignature();
    const unnamedAddress = this.takeOneOf(UNNAMED_ADDRESS);
    const addressSpace = this.parseAddressSpace(this.module.dataLayout.programAddressSpace);
    const fn = new IRFunction(
      functionType(
        returnType,
        mapped(params, ({ type }) => type),
        variadic,
      ),
      addressSpace,
    );
    applyPrefix(fn, prefix);
    fn.callingConvention = callingConvention;
    fn.returnAttributes = returnAttributes;
    fn.unnamedAddress = unnamedAddress;
    fn.attachments = attachments;
    for (let index = 0; index < params.length; index++) {
      const param = params[index];
      fn.args[index].attributes = param.attributes;
      if (typeof param.key !== "number") fn.args[index].name = param.key.text;
    }
    this.defineGlobal(key, fn, start);
    this.awaitingGroups.set(fn, this.parseFunctionAttributes());
    while (this.parseProperty(fn));
    if (!isDefinition) return;
    fn.attachments = this.parseFunctionAttachments();
    if (!this.at("{")) this.expected('"{"');
    const body = { fn, offset: this.start, argumentKeys: mapped(params, (param) => param.key) };
    this.bodies.push(body);
    const pending = { text: this.bytes, parse: () => this.parseBody(body) };
    fn.pendingBody = pending;
    this.module.mayBeLazy = true;
    this.skipBraces();
    pending.text = this.bytes.subarray(body.offset, this.start);
  }

  private parseSignature(): { params: { type: Type; attributes: AttributeSet; key: Key }[]; variadic: boolean } {
    const params: { type: Type; attributes: AttributeSet; key: Key }[] = [];
    const seen = new Set<Key>();
    this.expect("(");
    const variadic = this.parseParameters(() => {
      const type = this.parseParameterType();
      const attributes = this.parseAttributes("parameter");
      const key = this.claimLocal(this.at("%") ? this.key : null, this.start);
      if (seen.has(key)) this.fail(`%${spellKey(key)} is already defined`);
      seen.add(key);
      this.take("%");
      params.push({ type, attributes, key });
    });
    this.nextLocalNumber = 0;
    return { params, variadic };
  }

  protected finishDefinitions(): void {
    for (const [comdat, offset] of this.undefinedComdats)
      this.fail(`the comdat $${comdat.name} is not defined`, offset);
    for (const [value, written] of this.awaitingGroups) {
      value.attributes = this.resolveAttributes(written);
      // A function's `align 16` stands among its attributes.
      if (value.kind !== "function" || !value.attributes.has("align")) continue;
      value.align = value.attributes.integer("align") ?? 0;
      value.attributes = value.attributes.without("align");
    }
    this.awaitingGroups.clear();
  }
}
