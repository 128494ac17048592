import type { BasicBlock } from "../basic-block.ts";
import type { GlobalValue } from "../globals.ts";
import type { Instruction } from "../instruction-types.ts";
import type { MDNode } from "../metadata.ts";

export type Subject = Instruction | BasicBlock | GlobalValue | MDNode;

/** A broken rule, on its way up to verify.ts, which turns it into an error with a location. */
export class Fault {
  constructor(
    readonly subject: Subject,
    readonly reason: string,
  ) {}
}

export function fail(subject: Subject, reason: string): never {
  throw new Fault(subject, reason);
}
