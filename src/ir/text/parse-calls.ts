/** `call`, `invoke` and `callbr`, and the instructions of exception handling. */
import { AttributeSet } from "../attributes.ts";
import type { BasicBlock } from "../basic-block.ts";
import { InlineAsm } from "../constants.ts";
import { IRFunction } from "../function.ts";
import { instructionFromRow } from "../instruction-node.ts";
import type { BundleShape, Instruction, TailKind } from "../instruction-types.ts";
import { mangleType } from "../intrinsics.ts";
import { NONE } from "../lists.ts";
import { MetadataOperand } from "../metadata.ts";
import { Flag, type OpcodeInfo } from "../opcodes.ts";
import {
  type FunctionType,
  functionType,
  labelType,
  metadataType,
  pointerType,
  ptr,
  type Type,
  tokenType,
  voidType,
} from "../types.ts";
import type { Value } from "../value.ts";
import { AttributeParser } from "./parse-attributes.ts";
import type { Word } from "./words.ts";

const ASM_OPTIONS = ["sideeffect", "alignstack", "inteldialect", "unwind"];

export class CallParser extends AttributeParser {
  /** The intrinsics that the text calls without declaring them, as LLVM allows since 19. */
  private readonly undeclared = new Map<string, IRFunction>();

  protected parseLabel(): BasicBlock {
    if (!this.takeWord("label")) this.expected('"label"');
    return this.parseBlockName();
  }

  protected parseBlockName(): BasicBlock {
    return this.at("%") ? (this.parseLocal(labelType) as BasicBlock) : this.expected("a block's name");
  }

  protected parseLabels(): BasicBlock[] {
    this.expect("[");
    return this.parseList("]", () => this.parseLabel());
  }

  private parseArgument(type: Type): Value {
    return type === metadataType ? new MetadataOperand(this.parseMetadata(true)) : this.parseValue(type);
  }

  /** A word is the name of an intrinsic that has no declaration. */
  private parseCallee(addressSpace: number): Value | Word {
    const { word } = this;
    if (this.at("@") && word.global === null && word.text.startsWith("llvm.")) {
      this.advance();
      return word;
    }
    if (!this.takeWord("asm")) return this.parseValue(addressSpace === 0 ? ptr : pointerType(addressSpace));
    const options = ASM_OPTIONS.filter((option) => this.takeWord(option));
    const assembly = this.parseString();
    this.expect(",");
    return new InlineAsm(assembly, this.parseString(), options);
  }

  private declareImplicitly(name: string, type: FunctionType, offset: number): IRFunction {
    const key = `${name} ${type}`;
    let fn = this.undeclared.get(key);
    if (fn === undefined) {
      // One name without type suffixes may stand for several overloads; LLVM corrects the suffixes.
      const symbol =
        this.module.lookup(name) === null ? name : `${name}.${mangleType(type.params[0] ?? type.returnType)}`;
      fn = this.module.adopt(new IRFunction(type, 0), symbol);
      fn.offset = offset;
      fn.isImplicit = this.module.hasTiedBodies = true;
      this.undeclared.set(key, fn);
    }
    return fn;
  }

  protected parseCall(info: OpcodeInfo, flags: number, tail: TailKind | null): Instruction {
    const callingConvention = this.parseCallingConvention();
    const returnAttributes = this.parseAttributes("return");
    const addressSpace = this.parseAddressSpace(this.module.dataLayout.programAddressSpace);
    const typeStart = this.start;
    const written = this.parseTypeOrVoid();
    if (written.kind !== "function") this.checkReturnType(written, typeStart);
    const calleeStart = this.start;
    const callee = this.parseCallee(addressSpace);
    const operands: Value[] = [];
    const paramAttributes = this.parseCallArguments(operands, tail);
    const argCount = operands.length;
    const type = written.kind === "function" ? written : typeOfCall(written, operands, callee);
    const attributes = this.resolveAttributes(this.parseFunctionAttributes());
    const bundleShapes = this.at("[") ? this.parseBundles(operands) : NONE;
    if (info.opcode !== "call") {
      this.expectWord("to");
      operands.push(this.parseLabel());
      if (info.opcode === "invoke") this.expectWord("unwind");
      for (const target of info.opcode === "invoke" ? [this.parseLabel()] : this.parseLabels()) operands.push(target);
    }
    const extraOperands = operands.length - argCount;
    operands.push("kind" in callee ? callee : this.declareImplicitly(callee.text, type, calleeStart));
    const call = instructionFromRow(info, type.returnType, operands);
    call.flags = flags;
    call.detailType = type;
    call.details = {
      callingConvention,
      tail,
      attributes,
      returnAttributes,
      paramAttributes,
      bundleShapes,
      extraOperands,
    };
    return call;
  }

  private parseCallArguments(operands: Value[], tail: TailKind | null): readonly AttributeSet[] {
    const sets: AttributeSet[] = [];
    this.expect("(");
    const { start } = this;
    const forwards = this.parseParameters(() => {
      const type = this.parseParameterType();
      sets.push(type === metadataType ? AttributeSet.empty : this.parseAttributes("parameter"));
      operands.push(this.parseArgument(type));
    });
    if (forwards !== (tail === "musttail" && this.fn?.functionType.variadic))
      this.fail('"..." ends the arguments of a musttail call in a variadic function, and of no other call', start);
    return sets.every((set) => set.isEmpty) ? NONE : sets.slice();
  }

  private parseBundles(operands: Value[]): BundleShape[] {
    this.expect("[");
    if (this.at("]")) this.expected("an operand bundle");
    return this.parseList("]", () => {
      const tag = this.parseString();
      this.expect("(");
      return { tag, size: this.parseList(")", () => operands.push(this.parseArgument(this.parseType()))).length };
    });
  }

  /** Null for `unwind to caller`. */
  private parseUnwindTarget(): BasicBlock | null {
    this.expectWord("unwind");
    if (!this.takeWord("to")) return this.parseLabel();
    this.expectWord("caller");
    return null;
  }

  protected parseExceptionHandling(info: OpcodeInfo): Instruction {
    if (info.opcode === "landingpad") return this.parseLandingPad(info);
    const returns = info.opcode === "catchret" || info.opcode === "cleanupret";
    this.expectWord(returns ? "from" : "within");
    let operands = [this.parseValue(tokenType)];
    let unwindsToCaller: boolean | null = null;
    if (info.opcode === "catchret") {
      this.expectWord("to");
      operands.push(this.parseLabel());
    } else if (info.class === "pad") {
      this.expect("[");
      operands = operands.concat(this.parseList("]", () => this.parseArgument(this.parseType())));
    } else {
      if (!returns) operands = operands.concat(this.parseLabels());
      const target = this.parseUnwindTarget();
      if (target !== null) operands.push(target);
      unwindsToCaller = target === null;
    }
    const inst = instructionFromRow(info, returns ? voidType : tokenType, operands);
    inst.details = unwindsToCaller;
    return inst;
  }

  private parseLandingPad(info: OpcodeInfo): Instruction {
    const type = this.parseType();
    const cleanup = this.takeWord("cleanup");
    const clauses: Value[] = [];
    while (this.atWord("catch") || this.atWord("filter")) {
      const { start } = this;
      const isFilter = this.parseWord("a clause") === "filter";
      const clause = this.parseTypedConstant();
      if (isFilter !== (clause.type.kind === "array")) this.fail("a filter is an array, and a catch is not", start);
      clauses.push(clause);
    }
    const pad = instructionFromRow(info, type, clauses);
    pad.flags = cleanup ? Flag.cleanup : 0;
    return pad;
  }
}

/** The type of a call that gives only its result's: nearly always the callee's own. */
function typeOfCall(returnType: Type, args: readonly Value[], callee: Value | Word): FunctionType {
  if (callee instanceof IRFunction) {
    const type = callee.functionType;
    const alike = type.returnType === returnType && !type.variadic && type.params.length === args.length;
    if (alike && args.every((arg, index) => arg.type === type.params[index])) return type;
  }
  return functionType(
    returnType,
    args.map((arg) => arg.type),
  );
}
