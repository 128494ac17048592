/** What `-lw-profile` adds to a module besides its probes, so that there is no library to link. arena.ts has the layout. */

import { addStructor, linkText } from "../codegen/native/runtime.ts";
import type { IRFunction, Module } from "../ir/index.ts";
import {
  ARENA_BYTES,
  ARENA_VARIABLE,
  COUNTER_SLOTS,
  HEADER,
  KEYS_PER_NEST,
  LINE_BYTES,
  MODULE_SLOTS,
  RECORD,
  TEXT,
  THREAD,
  THREAD_BYTES,
} from "./arena.ts";

/** Of Linux, on every architecture. */
const [O_RDWR, PROT_READ_WRITE, MAP_SHARED] = [2, 3, 1];
/** The earliest that a program may ask for. */
const CONSTRUCTOR_PRIORITY = 101;

const word = (name: string, base: string, index: number | string): string =>
  `%${name} = getelementptr i64, ptr %${base}, i64 ${index}`;

function bytesConstant(name: string, text: string): { definition: string; length: number } {
  const bytes = [...new TextEncoder().encode(text)];
  const escaped = bytes.map((byte) => `\\${byte.toString(16).padStart(2, "0")}`).join("");
  return { definition: `@${name} = private constant [${bytes.length} x i8] c"${escaped}"`, length: bytes.length };
}

/**
 * `thread` is one variable for the whole process, so that a nest in one library can call a nest in another. It is null
 * until the thread meets its first nest. Outside `tune` it then points at `idle`, which no one reads.
 */
function runtimeText(description: string, hash: number): string {
  const text = bytesConstant("loopwright.text", description);
  return `
@__loopwright_thread_1 = weak thread_local(initialexec) global ptr null
@__loopwright_idle_1 = weak hidden global [${THREAD_BYTES / 8} x i64] zeroinitializer
@__loopwright_arena_1 = weak hidden global ptr null
${bytesConstant("loopwright.variable", `${ARENA_VARIABLE}\0`).definition}
${text.definition}

declare ptr @secure_getenv(ptr)
declare i32 @open(ptr, i32, ...)
declare ptr @mmap(ptr, i64, i32, i32, i32, i64)
declare i32 @close(i32)
declare i32 @gettid()
declare i32 @pthread_atfork(ptr, ptr, ptr)
declare ptr @memcpy(ptr, ptr, i64)

define internal ptr @loopwright.allot(i64 %bytes) nounwind {
  %arena = load ptr, ptr @__loopwright_arena_1
  %is.unmapped = icmp eq ptr %arena, null
  br i1 %is.unmapped, label %none, label %claim
claim:
  ${word("used", "arena", HEADER.used)}
  %start = atomicrmw add ptr %used, i64 %bytes monotonic
  %end = add i64 %start, %bytes
  %fits = icmp ule i64 %end, ${ARENA_BYTES}
  br i1 %fits, label %found, label %none
found:
  %record = getelementptr i8, ptr %arena, i64 %start
  ret ptr %record
none:
  ret ptr null
}

; It saves every register, so that a probe costs the code around it none.
define internal preserve_mostcc void @loopwright.attach() cold noinline nounwind {
  store ptr @__loopwright_idle_1, ptr @__loopwright_thread_1
  %record = call ptr @loopwright.allot(i64 ${THREAD_BYTES})
  %is.none = icmp eq ptr %record, null
  br i1 %is.none, label %done, label %fill
fill:
  %id = call i32 @gettid()
  %wide = zext i32 %id to i64
  ${word("thread", "record", RECORD.thread)}
  store i64 %wide, ptr %thread
  %arena = load ptr, ptr @__loopwright_arena_1
  ${word("asked", "arena", HEADER.runsOriginal)}
  %mode = load i64, ptr %asked
  ${word("own.mode", "record", THREAD.runsOriginal)}
  store i64 %mode, ptr %own.mode
  store atomic i64 ${THREAD_BYTES}, ptr %record release, align 8
  store ptr %record, ptr @__loopwright_thread_1
  br label %done
done:
  ret void
}

define internal void @loopwright.forked() nounwind {
  store ptr null, ptr @__loopwright_thread_1
  ret void
}

define internal ptr @loopwright.thread() alwaysinline nounwind {
  %known = load ptr, ptr @__loopwright_thread_1
  %is.new = icmp eq ptr %known, null
  br i1 %is.new, label %attach, label %done
attach:
  call preserve_mostcc void @loopwright.attach()
  %fresh = load ptr, ptr @__loopwright_thread_1
  ret ptr %fresh
done:
  ret ptr %known
}

; Says which nest the thread is in, and gives the one before.
define internal i64 @loopwright.mark(i64 %tag) alwaysinline nounwind {
  %record = call ptr @loopwright.thread()
  ${word("nest", "record", THREAD.nest)}
  %before = load i64, ptr %nest
  store volatile i64 %tag, ptr %nest
  ret i64 %before
}

define internal void @loopwright.note(i64 %index, i64 %value) alwaysinline nounwind {
  %record = call ptr @loopwright.thread()
  ${word("word", "record", "%index")}
  store volatile i64 %value, ptr %word
  ret void
}

define internal i1 @loopwright.may.run() alwaysinline nounwind {
  %record = call ptr @loopwright.thread()
  ${word("asked", "record", THREAD.runsOriginal)}
  %mode = load i64, ptr %asked
  %may = icmp eq i64 %mode, 0
  ret i1 %may
}

define internal void @loopwright.count.unless(i1 %passed, i64 %key) alwaysinline nounwind {
entry:
  br i1 %passed, label %done, label %search
search:
  %record = call ptr @loopwright.thread()
  ${word("table", "record", THREAD.counters)}
  %nest = udiv i64 %key, ${KEYS_PER_NEST}
  %first = add i64 %nest, %key
  br label %slot
slot:
  %tried = phi i64 [ 0, %search ], [ %next, %taken ]
  %unwrapped = add i64 %first, %tried
  %index = urem i64 %unwrapped, ${COUNTER_SLOTS}
  %pair = getelementptr [2 x i64], ptr %table, i64 %index
  %owner = load i64, ptr %pair
  %is.own = icmp eq i64 %owner, %key
  br i1 %is.own, label %add, label %other
other:
  %is.free = icmp eq i64 %owner, 0
  br i1 %is.free, label %take, label %taken
taken:
  %next = add i64 %tried, 1
  %is.full = icmp eq i64 %next, ${COUNTER_SLOTS}
  br i1 %is.full, label %done, label %slot
take:
  store i64 %key, ptr %pair
  br label %add
add:
  ${word("counter", "pair", 1)}
  %count = load i64, ptr %counter
  %more = add i64 %count, 1
  store i64 %more, ptr %counter
  br label %done
done:
  ret void
}

define internal void @loopwright.start() nounwind {
  %known = load ptr, ptr @__loopwright_arena_1
  %is.mapped = icmp ne ptr %known, null
  br i1 %is.mapped, label %describe, label %ask
ask:
  %path = call ptr @secure_getenv(ptr @loopwright.variable)
  %is.unasked = icmp eq ptr %path, null
  br i1 %is.unasked, label %done, label %map
map:
  %file = call i32 (ptr, i32, ...) @open(ptr %path, i32 ${O_RDWR})
  %mapped = call ptr @mmap(ptr null, i64 ${ARENA_BYTES}, i32 ${PROT_READ_WRITE}, i32 ${MAP_SHARED}, i32 %file, i64 0)
  %closed = call i32 @close(i32 %file)
  %address = ptrtoint ptr %mapped to i64
  %has.failed = icmp eq i64 %address, -1
  br i1 %has.failed, label %done, label %join
join:
  store ptr %mapped, ptr @__loopwright_arena_1
  %registered = call i32 @pthread_atfork(ptr null, ptr null, ptr @loopwright.forked)
  %main = call ptr @loopwright.thread()
  br label %describe
describe:
  %arena = load ptr, ptr @__loopwright_arena_1
  ${word("slot", "arena", HEADER.modules + (hash % MODULE_SLOTS))}
  %last = atomicrmw xchg ptr %slot, i64 ${hash} monotonic
  %is.described = icmp eq i64 %last, ${hash}
  br i1 %is.described, label %done, label %allot
allot:
  %bytes = add i64 0, ${Math.ceil((8 * TEXT.start + text.length) / LINE_BYTES) * LINE_BYTES}
  %record = call ptr @loopwright.allot(i64 %bytes)
  %is.none = icmp eq ptr %record, null
  br i1 %is.none, label %done, label %copy
copy:
  ${word("length", "record", TEXT.length)}
  store i64 ${text.length}, ptr %length
  ${word("text", "record", TEXT.start)}
  %copied = call ptr @memcpy(ptr %text, ptr @loopwright.text, i64 ${text.length})
  store atomic i64 %bytes, ptr %record release, align 8
  br label %done
done:
  ret void
}
`;
}

/** Defines the functions that probes call, and has the module give `description` to `tune` when it is loaded. */
export function linkRuntime(module: Module, description: string, hash: number): void {
  linkText(module, runtimeText(description, hash));
  addStructor("llvm.global_ctors", module.getFunction("loopwright.start") as IRFunction, CONSTRUCTOR_PRIORITY);
}
