/**
 * Scratch from a static pool, so that a fast version takes no lock and makes no system call. Each slot has a word that
 * holds its owner, or zero. A block is a run of slots, and one that cannot be had at once is not waited for.
 *
 * The owner is an address in the claiming frame. Two live frames never share one, so a slot that already has this
 * owner was left by a run that `longjmp` or a cancellation cut short, and is taken over.
 */
import { IRBuilder, type IRFunction, i8, type Value } from "../../ir/index.ts";
import { architectureOf, MOST_SCRATCH_BYTES } from "../../target/machine.ts";
import type { Allocator } from "../platform.ts";
import { runtimeFunction } from "./runtime.ts";

const SLOTS = 64;
/** 1 MiB, which holds a nest's panels on most processors. */
const SLOT_BYTES = (8 * MOST_SCRATCH_BYTES) / SLOTS;
/** Owners lie a pair of cache lines apart, since processors fetch lines in pairs. */
const OWNER_BYTES = 128;
/** The number is the version of the layout: objects from any release may be linked together. */
const POOL = "@__loopwright_scratch_1";
/** Otherwise AArch64's atomic operations are calls to a library. */
const INLINE_ATOMICS = '"target-features"="-outline-atomics"';

/**
 * A run starts at a multiple of its length rounded up to a power of two, so that eight of the longest always fit.
 * The search starts at a hash of the stack's megabyte, so that a thread comes back to the slots in its own cache.
 */
const text = (attributes: string): string => `
${POOL} = global [${SLOTS * (OWNER_BYTES + SLOT_BYTES)} x i8] zeroinitializer, align 16

define noalias ptr @loopwright.claim(i64 %bytes, ptr %owner) noinline nounwind ${attributes} {
entry:
  %most = add i64 %bytes, -1
  %last = udiv i64 %most, ${SLOT_BYTES}
  br label %double
double:
  %span = phi i64 [ 1, %entry ], [ %twice, %double ]
  %twice = shl i64 %span, 1
  %is.enough = icmp ugt i64 %span, %last
  br i1 %is.enough, label %search, label %double
search:
  %address = ptrtoint ptr %owner to i64
  %megabyte = lshr i64 %address, 20
  %mixed = mul i64 %megabyte, ${BigInt.asIntN(64, 0x9e3779b97f4a7c15n)}
  %hash = lshr i64 %mixed, 58
  %start = mul i64 %hash, %span
  br label %run
run:
  %passed = phi i64 [ 0, %search ], [ %further, %taken ]
  %unwrapped = add i64 %start, %passed
  %first = urem i64 %unwrapped, ${SLOTS}
  %owners = getelementptr [${OWNER_BYTES} x i8], ptr ${POOL}, i64 %first
  br label %slot
slot:
  %held = phi i64 [ 0, %run ], [ %more, %won ]
  %word = getelementptr [${OWNER_BYTES} x i8], ptr %owners, i64 %held
  %swap = cmpxchg ptr %word, ptr null, ptr %owner acquire acquire
  %before = extractvalue { ptr, i1 } %swap, 0
  %was.free = extractvalue { ptr, i1 } %swap, 1
  %was.left = icmp eq ptr %before, %owner
  %is.ours = or i1 %was.free, %was.left
  br i1 %is.ours, label %won, label %undo
won:
  %more = add i64 %held, 1
  %is.whole = icmp eq i64 %held, %last
  br i1 %is.whole, label %claimed, label %slot
claimed:
  %slots = getelementptr [${OWNER_BYTES} x i8], ptr ${POOL}, i64 ${SLOTS}
  %block = getelementptr [${SLOT_BYTES} x i8], ptr %slots, i64 %first
  ret ptr %block
undo:
  %left = phi i64 [ %held, %slot ], [ %fewer, %free ]
  %is.undone = icmp eq i64 %left, 0
  br i1 %is.undone, label %taken, label %free
free:
  %fewer = add i64 %left, -1
  %own = getelementptr [${OWNER_BYTES} x i8], ptr %owners, i64 %fewer
  store atomic ptr null, ptr %own release, align 8
  br label %undo
taken:
  %further = add i64 %passed, %span
  %is.full = icmp eq i64 %further, ${SLOTS}
  br i1 %is.full, label %none, label %run
none:
  ret ptr null
}

define void @loopwright.release(ptr %block, i64 %bytes) noinline nounwind ${attributes} {
entry:
  ; Without this, LLVM would find that the function leaves the block alone, and could move accesses past the call.
  fence syncscope("singlethread") release
  %slots = getelementptr [${OWNER_BYTES} x i8], ptr ${POOL}, i64 ${SLOTS}
  %origin = ptrtoint ptr %slots to i64
  %address = ptrtoint ptr %block to i64
  %offset = sub i64 %address, %origin
  %end = add i64 %offset, %bytes
  br label %slot
slot:
  %at = phi i64 [ %offset, %entry ], [ %next, %slot ]
  %number = udiv i64 %at, ${SLOT_BYTES}
  %word = getelementptr [${OWNER_BYTES} x i8], ptr ${POOL}, i64 %number
  store atomic ptr null, ptr %word release, align 8
  %next = add i64 %at, ${SLOT_BYTES}
  %has.more = icmp ult i64 %next, %end
  br i1 %has.more, label %slot, label %done
done:
  ret void
}
`;

function poolFunction(user: IRFunction, name: "claim" | "release"): IRFunction {
  const attributes = architectureOf(user.module) === "aarch64" ? INLINE_ATOMICS : "";
  return runtimeFunction(user, `loopwright.${name}`, text(attributes));
}

export const STATIC_POOL: Allocator = {
  claim(builder, bytes): Value {
    const owner = new IRBuilder().atStart(builder.fn.entry).alloca(i8, "lw.owner");
    return builder.call(poolFunction(builder.fn, "claim"), [bytes, owner], "lw.scratch");
  },
  release(builder, block, bytes): void {
    builder.call(poolFunction(builder.fn, "release"), [block, bytes]);
  },
};
