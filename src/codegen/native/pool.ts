/**
 * Scratch from a pool of slots, so that a fast version takes no lock. Each slot has a word that holds its owner, or null,
 * and keeps the largest block that it has had to map. The first also has a static block, so a program that runs one nest
 * at a time makes no system call for its panels. What cannot be had at once is not waited for.
 *
 * The owner is an address in the claiming frame. Two live frames never share one, so a slot that already has this
 * owner was left by a run that `longjmp` or a cancellation cut short, and is taken over.
 */
import { IRBuilder, type IRFunction, i8, type Value } from "../../ir/index.ts";
import { architectureOf } from "../../target/architecture.ts";
import { KIB } from "../../target/x86.ts";
import type { Allocator } from "../platform.ts";
import { addStructor, runtimeFunction } from "./runtime.ts";
import { systemMemoryText } from "./system-memory.ts";

const SLOTS = 256;
/** A pair of cache lines, since processors fetch lines in pairs. It starts with the owner, the block and its bytes. */
const SLOT_BYTES = 128;
/** Half of a second-level cache of 1 MiB for the panels, and room for what goes with them. */
const STATIC_BYTES = 640 * KIB;
/** Blocks are mapped in multiples of this, which is a multiple of every system's page. */
const GRAIN = 64 * KIB;
/** Before each block stands the address of its slot. */
const HEADER_BYTES = 16;
/** The number is the version of the layout: objects from any release may be linked together. */
const [POOL, USERS, STATIC] = ["slots", "users", "block"].map((name) => `@__loopwright_scratch_${name}_2`);
/** Otherwise AArch64's atomic operations are calls to a library. */
const INLINE_ATOMICS = '"target-features"="-outline-atomics"';
/** After the program's own destructors, which may run nests. */
const DESTRUCTOR_PRIORITY = 101;

const slotAt = (number: string): string => `%slot = getelementptr [${SLOT_BYTES} x i8], ptr ${POOL}, i64 ${number}`;

/**
 * The linker keeps one copy of the variables for the program or the shared library, and they take no room in its file.
 * `USERS` has the megabyte of the stack that last had each slot. The search starts at the caller's, so that a thread comes
 * back to the block in its own cache, or else at the first, so that there are few more blocks than runs at one time.
 */
const text = (attributes: string): string => `
${POOL} = common hidden global [${SLOTS * SLOT_BYTES} x i8] zeroinitializer, align 16
${USERS} = common hidden global [${SLOTS} x i32] zeroinitializer, align 16
${STATIC} = common hidden global [${STATIC_BYTES} x i8] zeroinitializer, align 16

define internal noalias ptr @loopwright.claim(i64 %bytes, ptr %owner) noinline nounwind ${attributes} {
entry:
  %address = ptrtoint ptr %owner to i64
  %megabyte = lshr i64 %address, 20
  %short = trunc i64 %megabyte to i32
  %user = or i32 %short, ${-(2 ** 31)}
  %needed = add i64 %bytes, ${HEADER_BYTES}
  br label %recall
recall:
  %seen = phi i64 [ 0, %entry ], [ %more, %other ]
  %record = getelementptr i32, ptr ${USERS}, i64 %seen
  %last = load atomic i32, ptr %record monotonic, align 4
  %is.mine = icmp eq i32 %last, %user
  br i1 %is.mine, label %search, label %other
other:
  %more = add i64 %seen, 1
  %is.used = icmp ne i32 %last, 0
  %is.within = icmp ult i64 %more, ${SLOTS}
  %goes.on = and i1 %is.used, %is.within
  br i1 %goes.on, label %recall, label %search
search:
  %start = phi i64 [ %seen, %recall ], [ 0, %other ]
  br label %try
try:
  %passed = phi i64 [ 0, %search ], [ %further, %taken ]
  %unwrapped = add i64 %start, %passed
  %number = urem i64 %unwrapped, ${SLOTS}
  ${slotAt("%number")}
  %swap = cmpxchg ptr %slot, ptr null, ptr %owner acquire acquire
  %before = extractvalue { ptr, i1 } %swap, 0
  %was.free = extractvalue { ptr, i1 } %swap, 1
  %was.left = icmp eq ptr %before, %owner
  %is.ours = or i1 %was.free, %was.left
  br i1 %is.ours, label %won, label %taken
taken:
  %further = add i64 %passed, 1
  %is.full = icmp eq i64 %further, ${SLOTS}
  br i1 %is.full, label %none, label %try
won:
  %mark = getelementptr i32, ptr ${USERS}, i64 %number
  %marked = load atomic i32, ptr %mark monotonic, align 4
  %is.marked = icmp eq i32 %marked, %user
  br i1 %is.marked, label %choose, label %remember
remember:
  store atomic i32 %user, ptr %mark monotonic, align 4
  br label %choose
choose:
  %is.first = icmp eq i64 %number, 0
  %is.small = icmp ule i64 %needed, ${STATIC_BYTES}
  %is.static = and i1 %is.first, %is.small
  br i1 %is.static, label %claimed, label %mapped
mapped:
  %block.at = getelementptr i64, ptr %slot, i64 1
  %size.at = getelementptr i64, ptr %slot, i64 2
  %kept = load ptr, ptr %block.at
  %size = load i64, ptr %size.at
  %fits = icmp ule i64 %needed, %size
  br i1 %fits, label %claimed, label %grow
grow:
  call void @loopwright.empty(ptr %slot)
  %above = add i64 %needed, ${GRAIN - 1}
  %rounded = and i64 %above, ${-GRAIN}
  %fresh = call ptr @loopwright.map(i64 %rounded)
  %is.refused = icmp eq ptr %fresh, null
  br i1 %is.refused, label %refused, label %keep
keep:
  store volatile ptr %fresh, ptr %block.at
  store volatile i64 %rounded, ptr %size.at
  br label %claimed
claimed:
  %header = phi ptr [ ${STATIC}, %choose ], [ %kept, %mapped ], [ %fresh, %keep ]
  store ptr %slot, ptr %header
  %block = getelementptr i8, ptr %header, i64 ${HEADER_BYTES}
  ret ptr %block
refused:
  store atomic ptr null, ptr %slot release, align 8
  br label %none
none:
  ret ptr null
}

define internal void @loopwright.release(ptr %block) noinline nounwind {
  %header = getelementptr i8, ptr %block, i64 ${-HEADER_BYTES}
  %slot = load ptr, ptr %header
  ; Without a write, LLVM would find that the function only reads the block, and could move loads past the call.
  store volatile ptr null, ptr %header
  store atomic ptr null, ptr %slot release, align 8
  ret void
}

; The slot forgets its block first, so it is sound wherever a signal's handler jumps out.
define internal void @loopwright.empty(ptr %slot) cold noinline nounwind {
entry:
  %block.at = getelementptr i64, ptr %slot, i64 1
  %size.at = getelementptr i64, ptr %slot, i64 2
  %size = load i64, ptr %size.at
  %is.empty = icmp eq i64 %size, 0
  br i1 %is.empty, label %done, label %unmap
unmap:
  store volatile i64 0, ptr %size.at
  %block = load ptr, ptr %block.at
  call void @loopwright.unmap(ptr %block, i64 %size)
  br label %done
done:
  ret void
}

; For dlclose. It also runs at exit, when other threads may still be in their nests, so it too has to claim each slot.
define internal void @loopwright.unload() cold nounwind ${attributes} {
entry:
  br label %next
next:
  %number = phi i64 [ 0, %entry ], [ %further, %passed ]
  %record = getelementptr i32, ptr ${USERS}, i64 %number
  %last = load atomic i32, ptr %record monotonic, align 4
  %is.used = icmp ne i32 %last, 0
  br i1 %is.used, label %try, label %passed
try:
  ${slotAt("%number")}
  %swap = cmpxchg ptr %slot, ptr null, ptr %slot acquire acquire
  %was.free = extractvalue { ptr, i1 } %swap, 1
  br i1 %was.free, label %empty, label %passed
empty:
  call void @loopwright.empty(ptr %slot)
  store atomic ptr null, ptr %slot release, align 8
  br label %passed
passed:
  %further = add i64 %number, 1
  %is.done = icmp eq i64 %further, ${SLOTS}
  br i1 %is.done, label %done, label %next
done:
  ret void
}
`;

function poolFunction(user: IRFunction, name: "claim" | "release" | "unload"): IRFunction {
  const attributes = architectureOf(user.module) === "aarch64" ? INLINE_ATOMICS : "";
  return runtimeFunction(user, `loopwright.${name}`, () => text(attributes) + systemMemoryText(user));
}

export const SCRATCH_POOL: Allocator = {
  claim(builder, bytes): Value {
    const unload = poolFunction(builder.fn, "unload");
    if (!unload.hasUses) addStructor("llvm.global_dtors", unload, DESTRUCTOR_PRIORITY);
    const owner = new IRBuilder().atStart(builder.fn.entry).alloca(i8, "lw.owner");
    return builder.call(poolFunction(builder.fn, "claim"), [bytes, owner], "lw.scratch");
  },
  release(builder, block): void {
    builder.call(poolFunction(builder.fn, "release"), [block]);
  },
};
