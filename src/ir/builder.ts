/** Makes instructions at an insertion point, folding constants and rejecting ill-typed operands at once. */
import { AttributeSet, attribute } from "./attributes.ts";
import type { BasicBlock } from "./basic-block.ts";
import type { BuildOptions, Options } from "./builder-core.ts";
import { ValueBuilder } from "./builder-values.ts";
import { type ConstantInt, constBool, constInt, constPoison } from "./constants.ts";
import { isSized } from "./data-layout.ts";
import type { IRFunction } from "./function.ts";
import { createInstruction, PLAIN_CALL } from "./instruction-node.ts";
import type {
  AllocaInst,
  AtomicRMWInst,
  BrInst,
  CallInst,
  CmpXchgInst,
  FenceInst,
  Incoming,
  InvokeInst,
  LoadInst,
  PhiInst,
  RetInst,
  StoreInst,
  SwitchCase,
  SwitchInst,
  UnreachableInst,
} from "./instruction-types.ts";
import { declareIntrinsic } from "./intrinsics.ts";
import type { AtomicOrdering } from "./opcodes.ts";
import { type FunctionType, i1, i32, i64, pointerType, structType, type Type, voidType } from "./types.ts";
import { IRError, type Value } from "./value.ts";

export interface AccessOptions extends BuildOptions {
  /** In bytes. The default is the type's own: for a vector, usually its whole size. */
  readonly align?: number;
}

const accessOptions = (options: string | AccessOptions = {}): AccessOptions =>
  typeof options === "string" ? { name: options } : options;

export class IRBuilder extends ValueBuilder {
  private defaultAlign(type: Type, which: "abiAlign" | "preferredAlign"): number {
    return isSized(type) && type.kind !== "target" ? (this.block.parent?.parent?.dataLayout[which](type) ?? 0) : 0;
  }

  alloca(type: Type, options?: string | (AccessOptions & { readonly count?: Value })): AllocaInst {
    const count = (typeof options === "object" && options.count) || constInt(i32, 1);
    const addressSpace = this.block.parent?.parent?.dataLayout.allocaAddressSpace;
    const alloca = createInstruction("alloca", pointerType(addressSpace), [count]);
    alloca.allocatedType = type;
    alloca.align = accessOptions(options).align ?? this.defaultAlign(type, "preferredAlign");
    return this.insert(alloca, options);
  }

  load(type: Type, pointer: Value, options?: string | AccessOptions): LoadInst {
    const load = createInstruction("load", type, [pointer]);
    load.align = accessOptions(options).align ?? this.defaultAlign(type, "abiAlign");
    return this.insert(load, options);
  }

  store(value: Value, pointer: Value, options: AccessOptions = {}): StoreInst {
    const store = createInstruction("store", voidType, [value, pointer]);
    store.align = options.align ?? this.defaultAlign(value.type, "abiAlign");
    return this.insert(store, options);
  }

  atomicRMW(
    operation: string,
    pointer: Value,
    value: Value,
    ordering: AtomicOrdering,
    options?: Options,
  ): AtomicRMWInst {
    const update = createInstruction("atomicrmw", value.type, [pointer, value]);
    return this.insert(Object.assign(update, { operation, ordering }), options);
  }

  cmpxchg(
    pointer: Value,
    expected: Value,
    value: Value,
    ordering: AtomicOrdering,
    failureOrdering: AtomicOrdering,
  ): CmpXchgInst {
    const exchange = createInstruction("cmpxchg", structType([value.type, i1]), [pointer, expected, value]);
    return this.insert(Object.assign(exchange, { ordering, failureOrdering }));
  }

  fence(ordering: AtomicOrdering): FenceInst {
    return this.insert(Object.assign(createInstruction("fence", voidType, []), { ordering }));
  }

  /** It joins the block's other phis, wherever in the block the builder stands. */
  phi(type: Type, incoming: readonly Incoming[] = [], options?: Options): PhiInst {
    const phi = createInstruction(
      "phi",
      type,
      incoming.map(({ value }) => value),
    );
    phi.details = incoming.map(({ block }) => block);
    return this.insert(phi, options);
  }

  call(callee: IRFunction, args: readonly Value[], options?: Options): CallInst {
    const call = this.callIndirect(callee.functionType, callee, args, options);
    if (callee.callingConvention !== "") call.callingConvention = callee.callingConvention;
    return call;
  }

  callIndirect(type: FunctionType, callee: Value, args: readonly Value[], options?: Options): CallInst {
    const call = createInstruction("call", type.returnType, [...args, callee]);
    call.functionType = type;
    return this.insert(call, options);
  }

  invoke(
    callee: IRFunction,
    args: readonly Value[],
    normal: BasicBlock,
    unwind: BasicBlock,
    options?: Options,
  ): InvokeInst {
    const invoke = createInstruction("invoke", callee.returnType, [...args, normal, unwind, callee]);
    invoke.functionType = callee.functionType;
    invoke.details = { ...PLAIN_CALL, callingConvention: callee.callingConvention, extraOperands: 2 };
    return this.insert(invoke, options);
  }

  /** Calls `llvm.NAME`, declaring it if need be: `intrinsic("fmuladd", [f64], [a, b, c])`. */
  intrinsic(name: string, overloads: readonly Type[], args: readonly Value[], options?: Options): CallInst {
    return this.call(declareIntrinsic(this.module, name, overloads), args, options);
  }

  memcpy(target: Value, source: Value, size: Value): CallInst {
    return this.intrinsic("memcpy", [target.type, source.type, size.type], [target, source, size, constBool(false)]);
  }

  memset(target: Value, byte: Value, size: Value): CallInst {
    return this.intrinsic("memset", [target.type, size.type], [target, byte, size, constBool(false)]);
  }

  /** Marks where the whole of an alloca starts or ends being live. */
  lifetime(edge: "start" | "end", alloca: AllocaInst): CallInst {
    const marker = declareIntrinsic(this.module, `lifetime.${edge}`, [alloca.type]);
    return this.call(marker, marker.args.length === 1 ? [alloca] : [constInt(i64, -1), alloca]);
  }

  /** With a vector of pointers, a gather. Lanes that are off take `passthrough`'s, by default poison. */
  maskedLoad(type: Type, pointer: Value, align: number, mask: Value, passthrough: Value = constPoison(type)): CallInst {
    const name = pointer.type.kind === "vector" ? "masked.gather" : "masked.load";
    return this.masked(name, type, [pointer], align, [mask, passthrough]);
  }

  /** With a vector of pointers, a scatter. */
  maskedStore(value: Value, pointer: Value, align: number, mask: Value): CallInst {
    const name = pointer.type.kind === "vector" ? "masked.scatter" : "masked.store";
    return this.masked(name, value.type, [value, pointer], align, [mask]);
  }

  /** `head` ends in the pointer. The alignment follows it as an argument, or in newer LLVMs is its attribute. */
  private masked(name: string, type: Type, head: Value[], align: number, rest: Value[]): CallInst {
    const callee = declareIntrinsic(this.module, name, [type, head[head.length - 1].type]);
    if (callee.args.length > head.length + rest.length)
      return this.call(callee, [...head, constInt(i32, align), ...rest]);
    const call = this.call(callee, [...head, ...rest]);
    call.paramAttributes = [...head.slice(1).map(() => AttributeSet.empty), AttributeSet.of(attribute("align", align))];
    return call;
  }

  br(target: BasicBlock): BrInst {
    return this.insert(createInstruction("br", voidType, [target]));
  }

  /** Never folded: the edges that the caller asks for exist. */
  condBr(condition: Value, trueTarget: BasicBlock, falseTarget: BasicBlock): BrInst {
    return this.insert(createInstruction("br", voidType, [condition, trueTarget, falseTarget]));
  }

  switch(condition: Value, defaultTarget: BasicBlock, cases: readonly SwitchCase[] = []): SwitchInst {
    const pairs = cases.flatMap(({ value, target }): (ConstantInt | BasicBlock)[] => [value, target]);
    return this.insert(createInstruction("switch", voidType, [condition, defaultTarget, ...pairs]));
  }

  ret(value: Value | null = null): RetInst {
    const type = value?.type ?? voidType;
    const expected = this.block.parent?.returnType ?? type;
    if (type !== expected) throw new IRError(`the function returns ${expected}, not ${type}`);
    return this.insert(createInstruction("ret", voidType, value === null ? [] : [value]));
  }

  unreachable(): UnreachableInst {
    return this.insert(createInstruction("unreachable", voidType, []));
  }
}
