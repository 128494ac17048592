import { BYTE_TYPES_SINCE } from "../dialect.ts";
import { isFirstClass } from "../type-rules.ts";
import {
  arrayType,
  functionType,
  identifiedStruct,
  MAX_INT_BITS,
  partFault,
  pointerType,
  ptr,
  type StructType,
  structType,
  type Type,
  targetType,
  vectorType,
  voidType,
} from "../types.ts";
import { MAX_NESTING, TokenParser } from "./parse-tokens.ts";
import type { Word } from "./words.ts";

/** An alias is written out in full wherever it is used, so aliases of aliases could grow exponentially. */
const MAX_ALIAS_LENGTH = 4096;
const NOT_ELEMENTS: readonly string[] = ["void", "label", "metadata", "function", "token"];

export class TypeParser extends TokenParser {
  /** True once all that stands outside function bodies has been read: nothing more can be a forward reference. */
  protected moduleIsRead = false;
  private readonly numberedTypes = new Map<number, Type>();
  /** Structs that have been mentioned and not defined, with the first mention. */
  private readonly undefinedTypes = new Map<Type, number>();
  private readonly typeOffsets = new Map<StructType, number>();

  /** Any type but `void`. */
  protected parseType(): Type {
    const { start } = this;
    const type = this.parseTypeOrVoid();
    return type === voidType ? this.fail("void can only be the result of a function", start) : type;
  }

  protected parseTypeOrVoid(): Type {
    let type = this.token === "word" ? this.word.type : null;
    if (type === null) type = this.parseCompoundType();
    else {
      this.advance();
      if (type.kind === "byte") this.needsVersion(BYTE_TYPES_SINCE);
      else if (type === ptr) {
        if (this.atWord("addrspace")) type = pointerType(this.parseAddressSpace(0));
        if (this.at("*")) this.fail('"ptr*" is not a type; write "ptr"');
      }
    }
    return this.at("*") || this.at("(") || this.atWord("addrspace") ? this.parseTypeSuffixes(type) : type;
  }

  /** Function types, and typed pointers, which are read as `ptr`. */
  private parseTypeSuffixes(base: Type): Type {
    let type = base;
    for (;;) {
      if (this.at("(")) type = this.parseFunctionType(type);
      else if (this.at("*") || this.atWord("addrspace")) {
        if (type.kind === "x86_amx" || (type.kind !== "function" && NOT_ELEMENTS.includes(type.kind)))
          this.fail(`there is no pointer to ${type}`);
        type = pointerType(this.parseAddressSpace(0));
        this.expect("*");
        this.writtenBefore(16);
      } else return type;
    }
  }

  protected checkReturnType(type: Type, offset: number): void {
    if (type.kind === "function" || type.kind === "label" || type.kind === "metadata")
      this.fail(`a function cannot return ${type}`, offset);
  }

  private parseFunctionType(returnType: Type): Type {
    this.checkReturnType(returnType, this.start);
    this.expect("(");
    const params: Type[] = [];
    const variadic = this.parseParameters(() => params.push(this.parseParameterType()));
    return functionType(returnType, params, variadic);
  }

  protected parseParameterType(): Type {
    const { start } = this;
    const type = this.parseType();
    return type.kind === "struct" || isFirstClass(type)
      ? type
      : this.fail(`a parameter cannot have type ${type}`, start);
  }

  /** From after the "(" to after the ")". Says whether the list ends in "...". */
  protected parseParameters(parseOne: () => void): boolean {
    let variadic = false;
    this.parseList(")", () => {
      variadic = this.takeWord("...");
      if (!variadic) parseOne();
      else if (!this.at(")")) this.expected('")"');
    });
    return variadic;
  }

  protected parseAddressSpace(otherwise: number): number {
    if (!this.takeWord("addrspace")) return otherwise;
    this.expect("(");
    const layout = this.module.dataLayout;
    const symbolic = [layout.allocaAddressSpace, layout.globalsAddressSpace, layout.programAddressSpace];
    const { start } = this;
    const space = this.at("string")
      ? (symbolic[["A", "G", "P"].indexOf(this.parseString())] ?? this.fail('expected "A", "G" or "P"', start))
      : this.parseUnsigned(2 ** 24 - 1);
    this.expect(")");
    return space;
  }

  private parseCompoundType(): Type {
    if (this.at("%")) return this.parseTypeName();
    if (this.take("{")) return structType(this.parseFields(false));
    if (this.take("[")) return this.parseSequence("]");
    if (this.take("<")) return this.take("{") ? structType(this.parseFields(true), true) : this.parseSequence(">");
    if (this.takeWord("target")) return this.parseTargetType();
    if (this.at("word") && /^i\d+$/.test(this.word.text)) this.fail(`an integer type has 1 to ${MAX_INT_BITS} bits`);
    return this.expected("a type");
  }

  private parseFields(packed: boolean): Type[] {
    const fields = this.parseList("}", () => {
      const { start } = this;
      const type = this.parseType();
      this.check(partFault("a struct", type), start);
      return type;
    });
    if (packed) this.expect(">");
    return fields;
  }

  private parseSequence(close: "]" | ">"): Type {
    const scalable = close === ">" && this.takeWord("vscale");
    if (scalable) this.expectWord("x");
    const lengthStart = this.start;
    const length = this.parseInteger();
    if (close === "]" ? length < 0 || length >= 2 ** 64 : length < 1 || length >= 2 ** 32)
      this.fail("this length is out of range", lengthStart);
    this.expectWord("x");
    const { start } = this;
    this.descend();
    const element = this.parseType();
    this.nesting--;
    this.expect(close);
    this.check(partFault(close === "]" ? "an array" : "a vector", element), start);
    return close === "]" ? arrayType(length, element) : vectorType(Number(length), element, scalable);
  }

  private parseTargetType(): Type {
    this.expect("(");
    const name = this.parseString();
    const params: Type[] = [];
    const integers: number[] = [];
    this.descend();
    while (this.take(","))
      if (this.at("integer") || integers.length > 0) integers.push(this.parseUnsigned());
      else params.push(this.parseTypeOrVoid());
    this.nesting--;
    this.expect(")");
    return targetType(name, params, integers);
  }

  private typeNamed(key: Word | number): Type | null {
    return typeof key === "number" ? (this.numberedTypes.get(key) ?? null) : key.namedType;
  }

  private nameType<T extends Type>(key: Word | number, type: T): T {
    if (typeof key === "number") this.numberedTypes.set(key, type);
    else key.namedType = type;
    return type;
  }

  /** The name or number of the current label or sigil. */
  protected get key(): Word | number {
    return this.isNumbered ? this.number : this.word;
  }

  private newStruct(key: Word | number): StructType {
    return this.nameType(key, identifiedStruct(typeof key === "number" ? key : key.text));
  }

  private parseTypeName(): Type {
    let type = this.typeNamed(this.key);
    if (type === null) {
      type = this.newStruct(this.key);
      if (this.moduleIsRead) this.fail(`the type ${type} is not defined`);
      this.undefinedTypes.set(type, this.start);
    }
    this.advance();
    return type;
  }

  /** `%name = type ...` */
  protected parseTypeDefinition(): void {
    const { key, start } = this;
    this.advance();
    this.expect("=");
    this.expectWord("type");
    const known = this.typeNamed(key);
    if (known !== null && !this.undefinedTypes.delete(known)) this.fail("this type is already defined", start);
    const bodyStart = this.start;
    const packed = this.take("<");
    if (!this.at("{") && (packed || !this.atWord("opaque"))) {
      this.seek(bodyStart);
      const type = this.parseType();
      if (this.typeNamed(key) !== null) this.fail("only a struct can be used before it is defined", start);
      if (type.text.length > MAX_ALIAS_LENGTH)
        this.fail(`a type alias may stand for at most ${MAX_ALIAS_LENGTH} characters`, start);
      this.nameType(key, type);
      return;
    }
    const type = known?.kind === "struct" ? known : this.newStruct(key);
    this.module.structs.set(type.text, type);
    this.typeOffsets.set(type, start);
    if (this.takeWord("opaque")) return;
    this.expect("{");
    type.fields = this.parseFields(packed);
    type.packed = packed;
    type.opaque = false;
  }

  /** Also bounds how deeply named structs nest, so that all later walks of a type can recurse. */
  protected finishTypes(): void {
    for (const [type, offset] of this.undefinedTypes) this.fail(`the type ${type} is not defined`, offset);
    const heights = new Map<Type, number>();
    const heightOf = (type: Type, depth: number, offset: number): number => {
      const parts = type.kind === "struct" ? type.fields : type.kind === "array" ? [type.element] : [];
      let height = parts.length === 0 ? 0 : heights.get(type);
      if (height === -1) this.fail(`the type ${type} contains itself`, offset);
      if (depth + (height ?? 0) > MAX_NESTING) this.fail(`nested more than ${MAX_NESTING} deep`, offset);
      if (height !== undefined) return height;
      heights.set(type, -1);
      height = 1 + parts.reduce((most, part) => Math.max(most, heightOf(part, depth + 1, offset)), 0);
      heights.set(type, height);
      return height;
    };
    for (const [type, offset] of this.typeOffsets) heightOf(type, 0, offset);
  }
}
