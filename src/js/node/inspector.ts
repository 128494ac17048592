/** What any function has closed over, which under Node the inspector can tell. It opens no port, and needs no flag. */
import type { Session } from "node:inspector";
import { type Closure, textOf } from "../runtime/closures.ts";
import { ASSUMED_NAMES, wordsOf } from "../sketch/words.ts";
import { builtin } from "./builtin.ts";

/** One level of a function's surroundings, with the present values of its variables. */
interface Level {
  readonly description: string;
  readonly object: Record<string, unknown>;
}

interface Answer {
  readonly result: { readonly objectId: string };
  readonly internalProperties?: { readonly name: string; readonly value: { readonly objectId: string } }[];
}

const objectGroup = "loopwright";

class Inspector {
  /** Values pass through this to and from the protocol, which knows it by an id. */
  private readonly tray: { value?: unknown } = {};
  private readonly objectId: string;

  constructor(private readonly session: Session) {
    session.connect();
    Reflect.set(globalThis, "$loopwright", this.tray);
    this.objectId = this.ask("evaluate", { expression: "$loopwright" }).result.objectId;
    Reflect.deleteProperty(globalThis, "$loopwright");
  }

  /** A session within the thread answers at once. */
  private ask(method: string, parameters: object): Answer {
    let answer: unknown;
    this.session.post(`Runtime.${method}`, parameters, (_, result) => {
      answer = result;
    });
    return answer as Answer;
  }

  /** From the innermost outwards, without the global object. */
  levelsOf(fn: object): Level[] {
    const { tray, objectId } = this;
    try {
      tray.value = fn;
      const { result } = this.ask("callFunctionOn", {
        objectId,
        objectGroup,
        functionDeclaration: "function () { return this.value }",
      });
      const { internalProperties } = this.ask("getProperties", { objectId: result.objectId, ownProperties: true });
      const scopes = internalProperties?.find(({ name }) => name === "[[Scopes]]")?.value.objectId;
      this.ask("callFunctionOn", {
        objectId,
        functionDeclaration: "function (value) { this.value = value }",
        arguments: [{ objectId: scopes }],
      });
      const levels = Array.from(tray.value as ArrayLike<Level>);
      if (levels.pop()?.description !== "Global" || levels.some(({ description }) => description.startsWith("With")))
        throw new TypeError();
      return levels;
    } finally {
      tray.value = undefined;
      this.ask("releaseObjectGroup", { objectGroup });
    }
  }
}

let inspector: Inspector | undefined;
const closures = new WeakMap<object, Closure | undefined>();

/** A variable that is not initialised yet looks like one that is undefined, so neither is known. */
function defined(value: unknown): unknown {
  if (value === undefined) throw new ReferenceError();
  return value;
}

function inspect(fn: object): Closure {
  inspector ??= new Inspector(new (builtin("inspector").Session)());
  const levelsOf = inspector.levelsOf.bind(inspector, fn);
  const levels = levelsOf();
  const names = Object.create(null);
  for (const name of wordsOf(textOf(fn))) {
    const holder = (among: Level[]): Level | undefined => among.find(({ object }) => Object.hasOwn(object, name));
    if (holder(levels)) Object.defineProperty(names, name, { get: () => defined(holder(levelsOf())?.object[name]) });
    else if (!ASSUMED_NAMES.includes(name) && Object.hasOwn(globalThis, name))
      Object.defineProperty(names, name, {
        get: () => defined(Object.getOwnPropertyDescriptor(globalThis, name)?.value),
      });
  }
  return { names };
}

/** Its variables can be read, at about 50 µs each, and not assigned. Undefined where there is no inspector. */
export function inspectedClosure(fn: object): Closure | undefined {
  if (!closures.has(fn))
    try {
      closures.set(fn, inspect(fn));
    } catch {
      closures.set(fn, undefined);
    }
  return closures.get(fn);
}
