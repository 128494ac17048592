/** Compiles one kernel of a module, for the calls that were recorded or else for those that its annotations describe. */
import { createHash } from "node:crypto";
import { Annotations } from "../js/build/annotations.ts";
import { constantNamed } from "../js/build/constants.ts";
import { Declarations } from "../js/build/declarations.ts";
import type { RecordedKernel } from "../js/build/record.ts";
import { integerNamesIn } from "../js/build/usage.ts";
import { variantsFor, type Wanted } from "../js/build/variants.ts";
import { store } from "../js/compile/store.ts";
import { Cache } from "../js/node/cache.ts";
import { BUILT_FORMAT, type Built } from "../js/runtime/index.ts";
import type { Times } from "../js/runtime/pace.ts";
import { messageOf, Refusal } from "../js/runtime/refusal.ts";
import { classOfBits } from "../js/runtime/sizes.ts";
import { isRefusal, restore, type Variant } from "../js/runtime/variant.ts";
import type { CallSketch, Names, Thing } from "../js/sketch/format.ts";
import { type FunctionSite, type KernelSite, parametersOf, type Survey } from "../js/transform/survey.ts";
import type { Modules } from "./modules.ts";

/** Of a union's alternatives, so many get code. */
const MAX_CHOICES = 4;

export interface BuiltKernel {
  readonly built: Built;
  /** The ids of the functions that its code stands for, which must be marked. */
  readonly helpers: readonly string[];
}

/** What built code knows a function by, since a minifier may yet change its text. */
export const digestOf = (text: string): string => createHash("sha256").update(text).digest("base64url").slice(0, 22);

export function functionsIn(sketches: unknown): Thing[] {
  const parts = [sketches];
  for (const part of parts) if (typeof part === "object" && part !== null) parts.push(...Object.values(part));
  return parts.filter((part): part is Thing => (part as Thing | null)?.type === "Function");
}

function timesOf({ timings }: RecordedKernel): Built["times"] {
  return timings.flatMap(({ bits, milliseconds: plain, compiledMilliseconds: compiled }) => {
    // A single compiled call may have been a cold one, so only a clear loss counts.
    const times: Times =
      compiled && plain && (compiled < plain || compiled > 3 * plain) ? [plain, compiled] : [plain ?? 0];
    return plain ? [[classOfBits(bits), times] as const] : [];
  });
}

export class KernelBuilder {
  private readonly declarations: Declarations;
  /** The ids of functions, by their texts. */
  private readonly ids = new Map<string, string[]>();

  constructor(
    private readonly kernel: KernelSite,
    private readonly survey: Survey,
    private readonly modules: Modules,
  ) {
    this.declarations = new Declarations(modules.importer);
  }

  /** A copy with today's texts and constants. Other numbers among the names are changed by `drift`. */
  private current(sketch: CallSketch, drift: number): CallSketch {
    const call = structuredClone(sketch);
    const update = ({ names = {} }: Names, { around }: FunctionSite, survey: Survey): void => {
      for (const [name, value] of Object.entries(names))
        names[name] =
          constantNamed(name, { around, survey }, this.declarations) ??
          (typeof value === "number" ? value + drift : value);
    };
    update(call, this.kernel, this.survey);
    for (const thing of functionsIn(call)) {
      const found = thing.id === undefined ? undefined : this.modules.siteOf(thing.id);
      if (found === undefined) continue;
      thing.text = found.survey.textOf(found.site);
      this.ids.set(thing.text, [...(this.ids.get(thing.text) ?? []), thing.id as string]);
      update(thing, found.site, found.survey);
    }
    return call;
  }

  private wantedFor(sketch: CallSketch, mayGuess: boolean): Wanted {
    const [call, loosened] = [this.current(sketch, 0), this.current(sketch, 0)];
    const { node, around } = this.kernel;
    const integers = integerNamesIn({ node, around, survey: this.survey }, this.declarations);
    const loosen = <T>(value: T, name: string): T | number =>
      typeof value === "number" && !integers.has(name) ? Math.floor(value) + 0.5 : value;
    loosened.args = loosened.args.map((arg, at) => loosen(arg, parametersOf(node)[at]));
    for (const [name, value] of Object.entries(loosened.names ?? {}))
      if (constantNamed(name, { around, survey: this.survey }, this.declarations) === undefined)
        Object.assign(loosened.names ?? {}, { [name]: loosen(value, name) });
    return { call, varied: this.current(sketch, 1), loosened, mayGuess };
  }

  private refusal(reason: string): Refusal {
    return new Refusal(reason, { function: this.kernel.name, line: 1, column: 1 });
  }

  private fromAnnotations(): Variant[] | Refusal {
    const wanted: Wanted[] = [];
    for (let choice = 0, choices = 1; choice < Math.min(choices, MAX_CHOICES); choice++) {
      const annotations = new Annotations(this.declarations, choice);
      wanted.push(this.wantedFor(annotations.ofCall(this.kernel, this.survey), true));
      choices = Math.max(choices, annotations.choices);
      const missing = annotations.missing.map((name) => `\`${name}\``).join(", ");
      if (missing) return this.refusal(`it needs the type of ${missing}, from an annotation or JSDoc`);
    }
    return this.compile(wanted);
  }

  private compile(wanted: readonly Wanted[]): Variant[] | Refusal {
    const [text, { name }] = [this.survey.kernelTextOf(this.kernel), this.kernel];
    const cache = Cache.of(JSON.stringify(["build", name, text, wanted]));
    const cached = cache?.variants().at(0);
    if (cached) return restore(cached) as Variant[] | Refusal;
    try {
      const variants = variantsFor(text, name, wanted);
      if (cache?.open()) cache.add(store(variants));
      return variants;
    } catch (error) {
      return this.refusal(`its record describes values that cannot be made: ${messageOf(error)}`);
    }
  }

  build(recorded: RecordedKernel | undefined): BuiltKernel | Refusal {
    const calls = recorded?.calls.map(({ mayGuess = true, ...call }) => this.wantedFor(call, mayGuess));
    const fromRecord = calls?.length ? this.compile(calls) : undefined;
    // A record may be stale, or be of what a loader made of the source.
    const variants = fromRecord && !isRefusal(fromRecord) ? fromRecord : this.fromAnnotations();
    if (isRefusal(variants)) {
      const { reason, place } = fromRecord && isRefusal(fromRecord) ? fromRecord : variants;
      const advice = fromRecord
        ? "if it has changed, run 'loopwright tune' again"
        : "'loopwright tune -- <command>' can record its calls";
      return new Refusal(`${reason}; ${advice}`, place);
    }
    const helpers = new Set<string>();
    // Nothing reports on a built kernel, so what only reports need is left out.
    const shipped = JSON.stringify(store(variants.map((variant) => ({ ...variant, loops: [] }))), (key, part) => {
      const ids = key === "text" ? this.ids.get(part) : undefined;
      for (const id of ids ?? []) helpers.add(id);
      return ids ? digestOf(part) : key === "reason" ? "" : key === "place" || key === "path" ? undefined : part;
    });
    return {
      built: { format: BUILT_FORMAT, times: recorded ? timesOf(recorded) : [], variants: shipped },
      helpers: [...helpers],
    };
  }
}
