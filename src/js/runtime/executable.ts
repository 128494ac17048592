/** A compiled kernel, and one call of it. A call either finishes or leaves no trace. */
import { HOST } from "../../wasm/memory.ts";
import { type Arena, enlargeScratch, HEAP_START, scratchArena, trimScratch, workspaces } from "./arena.ts";
import { now } from "./clock.ts";
import { type Contract, ENTRY, type Exit, TransferFailure } from "./contract.ts";
import { isTypedArray } from "./elements.ts";
import { hazardOf } from "./hazards.ts";
import type { Input } from "./inputs.ts";
import { hostMath } from "./maths.ts";
import { isProxy, propertyOf } from "./properties.ts";
import { Transfer } from "./transfer.ts";

export type Attempt =
  | { readonly kind: "done"; readonly value: unknown; readonly copiedBytes: number; readonly runningTime: number }
  | { readonly kind: "exit"; readonly exit: Exit }
  | { readonly kind: "unfit"; readonly reason: string };

interface Instance {
  readonly run: (...parameters: number[]) => number;
  readonly stack: WebAssembly.Global;
}

/** Unwinds the compiled code. */
class GivingUp {
  constructor(readonly exit: number) {}
}

/** Compiled code calls nothing of the user's, so only one call is ever under way. */
let active: Transfer | undefined;

const SERVICES: Readonly<Record<string, (...args: number[]) => unknown>> = {
  giveUp(exit): never {
    throw new GivingUp(exit);
  },
  malloc: (bytes) => active?.malloc(bytes >>> 0),
  free: (address) => active?.free(address),
  allocate: (site, bytes, fill) => active?.allocate(site, bytes, fill),
  grow: (site, address, used, bytes) => active?.grow(site, address, used, bytes),
  keep: (address) => active?.kept.push(address),
  result: (number) => active?.handed.push(number),
  swapRows: (address, i, j, bytes) => active?.swapRows(address, i, j, bytes),
  backUp: () => active?.backUp(),
  modulo: (x, y) => x % y,
};

export class Executable {
  private readonly instances = new WeakMap<Arena, Instance>();

  constructor(
    private readonly binary: WebAssembly.Module,
    private readonly inputs: readonly Input[],
    private readonly code: Contract,
  ) {}

  private importsFor({ memory }: Arena): WebAssembly.Imports {
    const functions = WebAssembly.Module.imports(this.binary).map(({ name }) => [
      name,
      SERVICES[name] ?? hostMath(name.split(".")[1]),
    ]);
    return { [HOST]: { ...Object.fromEntries(functions), memory } };
  }

  private adopt(arena: Arena, { exports }: WebAssembly.Instance): Instance {
    if ((exports.__heap_base as WebAssembly.Global).value > HEAP_START)
      throw new Error("the kernel's data reach into the heap");
    const instance = { run: exports[ENTRY] as Instance["run"], stack: exports.__stack_pointer as WebAssembly.Global };
    this.instances.set(arena, instance);
    return instance;
  }

  /** That of the first array which is in one. */
  private workspaceOf(values: readonly unknown[]): Arena | undefined {
    for (const value of values) {
      const array: unknown = Array.isArray(value) && !isProxy(value) ? propertyOf(value, 0) : value;
      const arena = isTypedArray(array) ? workspaces.get(array.buffer) : undefined;
      if (arena !== undefined) return arena;
    }
    return undefined;
  }

  /** Browsers limit the size of what their main thread instantiates synchronously, too. */
  async instantiate(values: readonly unknown[]): Promise<void> {
    const arena = this.workspaceOf(values) ?? scratchArena();
    this.adopt(arena, await WebAssembly.instantiate(this.binary, this.importsFor(arena)));
  }

  run(values: readonly unknown[]): Attempt {
    const reason = hazardOf(this.code, this.inputs, values);
    if (reason !== undefined) return { kind: "unfit", reason };
    const workspace = this.workspaceOf(values);
    if (workspace !== undefined) {
      const attempt = this.runIn(workspace, values);
      const hadRoom = !workspace.isOutgrown;
      if (attempt.kind !== "done" || attempt.copiedBytes > 0) workspace.wipe();
      if (attempt.kind === "done" || hadRoom) return attempt;
    }
    let attempt = this.runIn(scratchArena(), values);
    while (attempt.kind !== "done" && enlargeScratch()) attempt = this.runIn(scratchArena(), values);
    trimScratch(attempt.kind === "done" ? attempt.runningTime : 0);
    return attempt;
  }

  private runIn(arena: Arena, values: readonly unknown[]): Attempt {
    const { inputs, code } = this;
    const { run, stack } =
      this.instances.get(arena) ?? this.adopt(arena, new WebAssembly.Instance(this.binary, this.importsFor(arena)));
    const [transfer, top] = [new Transfer(arena, inputs, values), stack.value];
    active = transfer;
    try {
      transfer.pass();
      const started = now();
      const ending = code.endings[run(...transfer.parameters)];
      const runningTime = now() - started;
      return { kind: "done", value: transfer.commit(ending), copiedBytes: transfer.copiedBytes, runningTime };
    } catch (thrown) {
      stack.value = top;
      transfer.undo();
      if (thrown instanceof GivingUp) return { kind: "exit", exit: code.exits[thrown.exit] };
      if (thrown instanceof TransferFailure) return { kind: "unfit", reason: thrown.reason };
      throw thrown;
    } finally {
      transfer.release();
      active = undefined;
    }
  }
}
