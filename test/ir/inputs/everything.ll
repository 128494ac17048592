; One of each construct that clang seldom or never writes.
source_filename = "caf\C3\A9 \FF.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"
module asm "nop"

%0 = type { i8, %"odd name" }
%"odd name" = type <{ i16, ptr }>
%hidden = type opaque
$group = comdat largest
$self = comdat any

@0 = private unnamed_addr constant [5 x i8] c"a\\\22\0A\00", section "s", partition "p", align 4
@self = linkonce_odr dso_local thread_local(initialexec) global %0 { i8 -1, %"odd name" <{ i16 u0xFFFF, ptr @later }> }, comdat
@later = weak hidden global [2 x i128] [i128 -170141183460469231731687303715884105728, i128 poison], comdat($group), !note !1 #1
@outside = external addrspace(1) externally_initialized global %hidden, code_model "large", no_sanitize_address
@floats = global { half, bfloat, float, float, double, double, x86_fp80, fp128, ppc_fp128 } {
  half 1.5, bfloat 0xR7FC1, float 0x7FF4000000000000, float -0.0, double 0.1, double 0x1,
  x86_fp80 0xK3FFF8000000000000000, fp128 0xL00000000000000013FFF000000000000, ppc_fp128 0xM3FF00000000000003C90000000000000 }
@offset = global i32 trunc (i64 sub (i64 ptrtoint (ptr @later to i64), i64 ptrtoint (ptr @0 to i64)) to i32)
@inner = global ptr getelementptr inbounds inrange(-16, 16) ([2 x i128], ptr @later, i64 0, i64 1)
@labels = global [2 x ptr] [ptr blockaddress(@jumps, %first), ptr blockaddress(@jumps, %2)]
@special = global [3 x ptr] [ptr no_cfi @jumps, ptr dso_local_equivalent @jumps, ptr ptrauth (ptr @0, i32 1, i64 2)]
@other = alias i8, getelementptr (i8, ptr @0, i64 1)
@chosen = ifunc void (), ptr @resolve

declare !note !1 i32 @personality(...)
declare cc 10 noundef range(i32 0, 8) i32 @ranged(ptr byval(%0) align 8, ptr captures(address, ret: address, provenance) initializes((0, 4), (8, 12)), float nofpclass(nan pinf)) #0
declare void @throws(target("some.thing", i8, 3))

define internal ptr @resolve() section "text" align 16 gc "shadow-stack" prefix i32 1 prologue i8 -112 {
  ret ptr null
}

define void @jumps(ptr %0, i32 %"a b") {
  switch i32 %"a b", label %first [ i32 1, label %2  i32 2, label %2 ], !prof !{!"branch_weights", i32 1, i32 2, i32 3}
first:
  indirectbr ptr %0, [label %first, label %2]
2:
  %3 = phi i32 [ 0, %1 ], [ 0, %1 ], [ %"a b", %first ]
  %4 = callbr i32 asm sideeffect inteldialect "", "=r,r,!i"(i32 %3) to label %"1st" [label %first]
"1st":
  unreachable
}

define <vscale x 4 x float> @values(ptr %p, <4 x i32> %v, <vscale x 4 x float> %s, ...) {
  %slots = alloca inalloca i32, i64 3, align 16
  %loaded = load atomic volatile i32, ptr %p syncscope("singlethread") acquire, align 4
  store atomic i32 %loaded, ptr %p release, align 4
  %pair = cmpxchg weak volatile ptr %p, i32 0, i32 1 acq_rel monotonic, align 4
  %old = atomicrmw volatile fmax ptr %p, float 1.0 seq_cst
  fence syncscope("agent") seq_cst
  %flag = extractvalue { i32, i1 } %pair, 1, !note !1
  %nested = insertvalue { [2 x i1] } undef, i1 %flag, 0, 1
  %mixed = shufflevector <4 x i32> %v, <4 x i32> splat (i32 7), <2 x i32> <i32 5, i32 poison>
  %lane = extractelement <2 x i32> %mixed, i8 0
  %filled = insertelement <4 x i32> zeroinitializer, i32 %lane, i32 %loaded
  %pointers = getelementptr nusw nuw %0, ptr %p, <4 x i32> %filled, i32 1
  %bits = or disjoint i32 %lane, 1
  %small = trunc nuw nsw i32 %bits to i8
  %real = uitofp nneg i8 %small to float
  %less = icmp samesign ult i8 %small, 3
  %picked = select nnan ninf i1 %less, float %real, float %old
  %frozen = freeze float %picked
  %negated = fneg fast float %frozen
  %address = ptrtoaddr ptr %p to i64
  %next = va_arg ptr %p, double
  %sum = fadd contract <vscale x 4 x float> %s, splat (float 1.0)
  ret <vscale x 4 x float> %sum
  uselistorder i32 %lane, { 1, 0 }
}

define void @forwards(i32 %x, ...) {
  musttail call void (i32, ...) @forwards(i32 %x, ...)
  ret void
}

define void @landing() personality ptr @personality {
  invoke void @throws(target("some.thing", i8, 3) poison) cold [ "deopt"(i32 1), "empty"() ] to label %done unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } cleanup catch ptr @0 filter [1 x ptr] [ptr @later]
  resume { ptr, i32 } %caught
done:
  ret void
}

define void @funclets() personality ptr @personality {
  invoke void @landing() to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind label %clean
handler:
  %catch = catchpad within %switch [ptr null, i32 64]
  call void @landing() [ "funclet"(token %catch) ]
  catchret from %catch to label %done
clean:
  %cleanup = cleanuppad within none []
  cleanupret from %cleanup unwind to caller
done:
  ret void
}

attributes #0 = { nounwind memory(read, argmem: readwrite) alignstack=8 uwtable(sync) vscale_range(1,4) "key"="a\22b" "bare" }
attributes #1 = { "bss-section"="b" }

!odd\20name = !{!0, !2, !3}
!0 = distinct !{!0, null, !"text", i64 -1, ptr @later, !{}}
!1 = !{!1}
!2 = !GenericDINode(tag: DW_TAG_entry_point, header: "h", operands: {!1, !"s"})
!3 = !DITemplateValueParameter(tag: DW_TAG_GNU_template_template_param, name: "T", value: !"vector")
