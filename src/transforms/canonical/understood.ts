/**
 * What the canonicaliser is known to keep the meaning of. A function that has anything else stays as it is, so that
 * what a later LLVM adds is safe by default. A nest must pass the narrower lists of `scop/flow/screen.ts` too.
 */
import { type AttributeSet, type Instruction, type IRFunction, isCallLike } from "../../ir/index.ts";
import { listed } from "../../support/words.ts";
import { hasExcessPrecision, unknownInTarget } from "../../target/understood.ts";

/** Of functions and of calls. A strict function is understood well enough to be refused for that reason. */
const isUnderstoodAttribute = listed(`
  alwaysinline allockind allocsize alignstack argmemonly builtin cold convergent denormal_fpenv
  disable_sanitizer_instrumentation fn_ret_thunk_extern hot inaccessiblemem* inlinehint memory minsize mustprogress
  nobuiltin nocallback nocf_check nocreateundeforpoison noduplicate nofree noimplicitfloat noinline nomerge nonlazybind
  nooutline noprofile norecurse noredzone noreturn nosanitize_* nosync nounwind null_pointer_is_valid optdebug
  optforfuzzing optnone optsize readnone readonly returns_twice safestack sanitize_address sanitize_hwaddress
  sanitize_memory sanitize_memtag sanitize_realtime* sanitize_thread shadowcallstack skipprofile speculatable
  speculative_load_hardening ssp sspreq sspstrong strictfp uwtable vscale_range willreturn writeonly

  _ZGV* alloc-family approx-func-fp-math branch-protection-pauth-lr branch-target-enforcement
  correctly-rounded-divide-sqrt-fp-math darwin-stkchk-strong-link denormal-fp-math* disable-tail-calls dontcall-*
  fentry-call fmv-features frame-pointer function-instrument guard_nocf guarded-control-stack implicit-section-name
  indirect-tls-seg-refs instrument-function-* kcfi-target less-precise-fpmad lw-* min-legal-vector-width mnop-mcount
  modular-format mrecord-mcount no-builtin* no-frame-pointer-elim* no-infs-fp-math no-inline-line-tables no-jump-tables
  no-nans-fp-math no-prototype no-realign-stack no-signed-zeros-fp-math no-stack-arg-probe no-trapping-math
  patchable-function* prefer-vector-width probe-stack profile-sample-accurate ptrauth-* reciprocal-estimates
  sample-profile-* sign-return-address* stack-probe-size stack-protector-* stackrealign target-cpu target-features
  trap-func-name tune-cpu unsafe-fp-math use-sample-profile vector-function-abi-variant warn-stack-size wasm-* xray-*
  zero-call-used-regs`);

/** Promises and hints, all of which may be dropped. */
export const isDroppableMetadata: (name: string) => boolean = listed(`
  dbg DIAssignID tbaa tbaa.struct alias.scope noalias range nonnull noundef nofpclass align dereferenceable*
  invariant.load prof unpredictable annotation fpmath llvm.loop llvm.access.group llvm.mem.parallel_loop_access
  nosanitize srcloc inline_history lw.*`);

/** These are kept where they stand. */
const isKeptMetadata = listed(`
  nontemporal invariant.group callees callee_type callsite memprof heapallocsite alloc_token irr_loop captures
  atomic.*`);

const isUnderstoodBundle = listed(`
  funclet kcfi ptrauth cfguardtarget align nonnull noundef cold dereferenceable separate_storage ignore`);

const FLOAT_ARITHMETIC = ["fadd", "fsub", "fmul", "fdiv", "frem", "sitofp", "uitofp", "call"];

export interface Unknown {
  /** In words, such as "the attribute naked". */
  readonly what: string;
  readonly instruction: Instruction;
}

function unknownAttribute({ list }: AttributeSet): string | undefined {
  // Older front ends write out the attributes that are off.
  const unknown = list.find(({ name, value }) => value !== "false" && !isUnderstoodAttribute(name));
  return unknown && `the attribute ${unknown.name}`;
}

function unknownInInstruction(instruction: Instruction): string | undefined {
  const metadata = instruction.attachments.find(({ name }) => !isDroppableMetadata(name) && !isKeptMetadata(name));
  if (metadata !== undefined) return `the metadata !${metadata.name}`;
  if (!isCallLike(instruction)) return undefined;
  const bundle = instruction.bundles.find(({ tag }) => !isUnderstoodBundle(tag));
  return bundle ? `the operand bundle "${bundle.tag}"` : unknownAttribute(instruction.attributes);
}

/** The first thing in a function, or about it, that is on no list. */
export function unknownIn(fn: IRFunction): Unknown | undefined {
  const ofWhole = unknownInTarget(fn) ?? unknownAttribute(fn.attributes) ?? (fn.gc ? "a garbage collector" : undefined);
  if (ofWhole !== undefined) return { what: ofWhole, instruction: fn.entry.terminator };
  const isInexact = hasExcessPrecision(fn);
  for (const instruction of fn.instructions) {
    const isOnX87 = isInexact && instruction.type.kind === "float" && FLOAT_ARITHMETIC.includes(instruction.opcode);
    const what = isOnX87 ? "x87 arithmetic" : unknownInInstruction(instruction);
    if (what !== undefined) return { what, instruction };
  }
  return undefined;
}
