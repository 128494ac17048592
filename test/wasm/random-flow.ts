/** Random control-flow graphs, mostly irreducible, whose variables live in slots until the back end makes phis of them. */
import { Random } from "./random.ts";

const STEPS = 40_000;

function randomFunction(random: Random, name: string) {
  const count = 2 + random.below(14);
  // Mostly short jumps, which give nests of ordinary loops as well.
  const reach = random.pick([1, 2, count]);
  const label = (index: number) => `label %b${Math.min(count - 1, Math.max(0, index))}`;
  const blocks = Array.from({ length: count }, (_, n) => {
    const [first, second] = [0, 1].map(() => `%slot${random.below(3)}`);
    const target = () => label(n - reach + random.below(2 * reach + 1));
    const scale = random.pick([1, 1, 1000]);
    const cases = [0, 1, 2, 4, 7].map((value) => `i32 ${value * scale}, ${target()}`);
    const exits = [
      `br ${label(n + 1)}`,
      `br i1 %often${n}, ${target()}, ${label(n + 1)}`,
      `br i1 %often${n}, ${label(n - random.below(3))}, ${label(n + 1)}`,
      `switch i32 %scaled${n}, ${label(n + 1)} [ ${cases.join(" ")} ]`,
    ];
    return `b${n}:
  %x${n} = load i32, ptr ${first}
  %y${n} = load i32, ptr ${second}
  %h${n} = load i32, ptr %hash
  %m${n} = mul i32 %h${n}, 1664525
  %s${n} = add i32 %m${n}, %x${n}
  %z${n} = add i32 %s${n}, ${2 * n + 1}
  store i32 %z${n}, ptr %hash
  store i32 %y${n}, ptr ${first}
  store i32 ${random.pick([`%x${n}`, `%z${n}`])}, ptr ${second}
  %f${n} = load i32, ptr %fuel
  %left${n} = sub i32 %f${n}, 1
  store i32 %left${n}, ptr %fuel
  %spent${n} = icmp eq i32 %left${n}, 0
  br i1 %spent${n}, label %done, label %c${n}
c${n}:
  %top${n} = lshr i32 %z${n}, 29
  %scaled${n} = mul i32 %top${n}, ${scale}
  %often${n} = icmp ugt i32 %z${n}, ${random.pick([2 ** 26, 2 ** 30])}
  ${random.pick(exits)}`;
  });
  const slots = ["slot0", "slot1", "slot2", "hash", "fuel"];
  return `define i32 @${name}() {
${slots.map((slot, index) => `  %${slot} = alloca i32\n  store i32 ${slot === "fuel" ? STEPS : index}, ptr %${slot}`).join("\n")}
  br label %b0
${blocks.join("\n").replace(/label %b\d+(?=[^%]*$)/, "label %b0")}
done:
  %result = load i32, ptr %hash
  ret i32 %result
}`;
}

export function randomFlow(seed: number, count: number) {
  const random = new Random(seed);
  const names = Array.from({ length: count }, (_, index) => `f${index}`);
  return `@format = constant [4 x i8] c"%x\\0A\\00"
declare i32 @printf(ptr, ...)
${names.map((name) => randomFunction(random, name)).join("\n")}
define i32 @main() {
${names.map((name) => `  %${name} = call i32 @${name}()\n  call i32 (ptr, ...) @printf(ptr @format, i32 %${name})`).join("\n")}
  ret i32 0
}
`;
}
