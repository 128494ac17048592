/** The visitor's methods. Each that is not overridden hands on to the next more general one. */
import type * as I from "./instruction-types.ts";

export abstract class VisitorMethods<R> {
  /** The last resort. It also gets any opcode that is newer than the visitor. */
  abstract visitInstruction(instruction: I.Instruction): R;

  visitTerminator(instruction: I.Terminator): R {
    return this.visitInstruction(instruction);
  }
  visitUnaryOperator(instruction: I.FNegInst): R {
    return this.visitInstruction(instruction);
  }
  visitBinaryOperator(instruction: I.BinaryInst): R {
    return this.visitInstruction(instruction);
  }
  visitCast(instruction: I.CastInst): R {
    return this.visitInstruction(instruction);
  }
  visitCompare(instruction: I.CompareInst): R {
    return this.visitInstruction(instruction);
  }
  visitMemoryAccess(instruction: I.MemoryInst): R {
    return this.visitInstruction(instruction);
  }
  visitExceptionPad(instruction: I.LandingPadInst | I.FuncletPadInst): R {
    return this.visitInstruction(instruction);
  }
  visitCallLike(instruction: I.CallLike): R {
    return instruction.opcode === "call" ? this.visitInstruction(instruction) : this.visitTerminator(instruction);
  }

  visitIntrinsic(instruction: I.CallInst): R {
    return this.visitCall(instruction);
  }
  visitDebugIntrinsic(instruction: I.CallInst): R {
    return this.visitIntrinsic(instruction);
  }
  visitMemIntrinsic(instruction: I.CallInst): R {
    return this.visitIntrinsic(instruction);
  }
  visitMemSet(instruction: I.CallInst): R {
    return this.visitMemIntrinsic(instruction);
  }
  visitMemTransfer(instruction: I.CallInst): R {
    return this.visitMemIntrinsic(instruction);
  }
  visitMemCpy(instruction: I.CallInst): R {
    return this.visitMemTransfer(instruction);
  }
  visitMemMove(instruction: I.CallInst): R {
    return this.visitMemTransfer(instruction);
  }

  visitRet(instruction: I.RetInst): R {
    return this.visitTerminator(instruction);
  }
  visitBr(instruction: I.BrInst): R {
    return this.visitTerminator(instruction);
  }
  visitSwitch(instruction: I.SwitchInst): R {
    return this.visitTerminator(instruction);
  }
  visitIndirectBr(instruction: I.IndirectBrInst): R {
    return this.visitTerminator(instruction);
  }
  visitInvoke(instruction: I.InvokeInst): R {
    return this.visitCallLike(instruction);
  }
  visitCallBr(instruction: I.CallBrInst): R {
    return this.visitCallLike(instruction);
  }
  visitResume(instruction: I.ResumeInst): R {
    return this.visitTerminator(instruction);
  }
  visitCatchSwitch(instruction: I.CatchSwitchInst): R {
    return this.visitTerminator(instruction);
  }
  visitCatchRet(instruction: I.FuncletRetInst): R {
    return this.visitTerminator(instruction);
  }
  visitCleanupRet(instruction: I.FuncletRetInst): R {
    return this.visitTerminator(instruction);
  }
  visitUnreachable(instruction: I.UnreachableInst): R {
    return this.visitTerminator(instruction);
  }
  visitFNeg(instruction: I.FNegInst): R {
    return this.visitUnaryOperator(instruction);
  }
  visitAdd(instruction: I.BinaryInst): R {
    return this.visitBinaryOperator(instruction);
  }
  visitSub(instruction: I.BinaryInst): R {
    return this.visitBinaryOperator(instruction);
  }
  visitMul(instruction: I.BinaryInst): R {
    return this.visitBinaryOperator(instruction);
  }
  visitUDiv(instruction: I.BinaryInst): R {
    return this.visitBinaryOperator(instruction);
  }
  visitSDiv(instruction: I.BinaryInst): R {
    return this.visitBinaryOperator(instruction);
  }
  visitURem(instruction: I.BinaryInst): R {
    return this.visitBinaryOperator(instruction);
  }
  visitSRem(instruction: I.BinaryInst): R {
    return this.visitBinaryOperator(instruction);
  }
  visitShl(instruction: I.BinaryInst): R {
    return this.visitBinaryOperator(instruction);
  }
  visitLShr(instruction: I.BinaryInst): R {
    return this.visitBinaryOperator(instruction);
  }
  visitAShr(instruction: I.BinaryInst): R {
    return this.visitBinaryOperator(instruction);
  }
  visitAnd(instruction: I.BinaryInst): R {
    return this.visitBinaryOperator(instruction);
  }
  visitOr(instruction: I.BinaryInst): R {
    return this.visitBinaryOperator(instruction);
  }
  visitXor(instruction: I.BinaryInst): R {
    return this.visitBinaryOperator(instruction);
  }
  visitFAdd(instruction: I.BinaryInst): R {
    return this.visitBinaryOperator(instruction);
  }
  visitFSub(instruction: I.BinaryInst): R {
    return this.visitBinaryOperator(instruction);
  }
  visitFMul(instruction: I.BinaryInst): R {
    return this.visitBinaryOperator(instruction);
  }
  visitFDiv(instruction: I.BinaryInst): R {
    return this.visitBinaryOperator(instruction);
  }
  visitFRem(instruction: I.BinaryInst): R {
    return this.visitBinaryOperator(instruction);
  }
  visitTrunc(instruction: I.CastInst): R {
    return this.visitCast(instruction);
  }
  visitZExt(instruction: I.CastInst): R {
    return this.visitCast(instruction);
  }
  visitSExt(instruction: I.CastInst): R {
    return this.visitCast(instruction);
  }
  visitFPTrunc(instruction: I.CastInst): R {
    return this.visitCast(instruction);
  }
  visitFPExt(instruction: I.CastInst): R {
    return this.visitCast(instruction);
  }
  visitFPToUI(instruction: I.CastInst): R {
    return this.visitCast(instruction);
  }
  visitFPToSI(instruction: I.CastInst): R {
    return this.visitCast(instruction);
  }
  visitUIToFP(instruction: I.CastInst): R {
    return this.visitCast(instruction);
  }
  visitSIToFP(instruction: I.CastInst): R {
    return this.visitCast(instruction);
  }
  visitPtrToInt(instruction: I.CastInst): R {
    return this.visitCast(instruction);
  }
  visitPtrToAddr(instruction: I.CastInst): R {
    return this.visitCast(instruction);
  }
  visitIntToPtr(instruction: I.CastInst): R {
    return this.visitCast(instruction);
  }
  visitBitCast(instruction: I.CastInst): R {
    return this.visitCast(instruction);
  }
  visitAddrSpaceCast(instruction: I.CastInst): R {
    return this.visitCast(instruction);
  }
  visitICmp(instruction: I.ICmpInst): R {
    return this.visitCompare(instruction);
  }
  visitFCmp(instruction: I.FCmpInst): R {
    return this.visitCompare(instruction);
  }
  visitAlloca(instruction: I.AllocaInst): R {
    return this.visitInstruction(instruction);
  }
  visitLoad(instruction: I.LoadInst): R {
    return this.visitMemoryAccess(instruction);
  }
  visitStore(instruction: I.StoreInst): R {
    return this.visitMemoryAccess(instruction);
  }
  visitCmpXchg(instruction: I.CmpXchgInst): R {
    return this.visitMemoryAccess(instruction);
  }
  visitAtomicRMW(instruction: I.AtomicRMWInst): R {
    return this.visitMemoryAccess(instruction);
  }
  visitFence(instruction: I.FenceInst): R {
    return this.visitInstruction(instruction);
  }
  visitGetElementPtr(instruction: I.GetElementPtrInst): R {
    return this.visitInstruction(instruction);
  }
  visitExtractElement(instruction: I.ExtractElementInst): R {
    return this.visitInstruction(instruction);
  }
  visitInsertElement(instruction: I.InsertElementInst): R {
    return this.visitInstruction(instruction);
  }
  visitShuffleVector(instruction: I.ShuffleVectorInst): R {
    return this.visitInstruction(instruction);
  }
  visitExtractValue(instruction: I.ExtractValueInst): R {
    return this.visitInstruction(instruction);
  }
  visitInsertValue(instruction: I.InsertValueInst): R {
    return this.visitInstruction(instruction);
  }
  visitPhi(instruction: I.PhiInst): R {
    return this.visitInstruction(instruction);
  }
  visitSelect(instruction: I.SelectInst): R {
    return this.visitInstruction(instruction);
  }
  visitFreeze(instruction: I.FreezeInst): R {
    return this.visitInstruction(instruction);
  }
  visitCall(instruction: I.CallInst): R {
    return this.visitCallLike(instruction);
  }
  visitVAArg(instruction: I.VAArgInst): R {
    return this.visitInstruction(instruction);
  }
  visitLandingPad(instruction: I.LandingPadInst): R {
    return this.visitExceptionPad(instruction);
  }
  visitCatchPad(instruction: I.FuncletPadInst): R {
    return this.visitExceptionPad(instruction);
  }
  visitCleanupPad(instruction: I.FuncletPadInst): R {
    return this.visitExceptionPad(instruction);
  }
}
