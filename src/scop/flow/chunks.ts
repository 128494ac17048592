/** Recognises the loop that clang puts around an OpenMP loop whose schedule hands out chunks. */
import type { Loop } from "../../analysis/index.ts";
import { type Instruction, isOpcode } from "../../ir/index.ts";

/** `kmp_sch_static_chunked` and `kmp_sch_static_balanced_chunked`. Higher bits hold the schedule's modifiers. */
const CHUNKED_SCHEDULES = [33, 45];
const SCHEDULE_BITS = 0xffn;

function startsChunks(instruction: Instruction): boolean {
  if (!isOpcode(instruction, "call")) return false;
  const name = instruction.calledFunction?.name ?? "";
  if (!name.startsWith("__kmpc_for_static_init_")) return name.startsWith("__kmpc_dispatch_init_");
  const schedule = instruction.args.at(2);
  return schedule?.kind === "int" && CHUNKED_SCHEDULES.includes(Number(schedule.value & SCHEDULE_BITS));
}

/** The user wrote no such loop, so its being left alone needs no explanation. */
export function takesChunks(loop: Loop): boolean {
  return [...(loop.preheader()?.instructions ?? [])].some(startsChunks);
}
