import { parseModule } from "../../src/ir/index.ts";
import { functionUnit, PassManager } from "../../src/pass/index.ts";
import { printPlan } from "../../src/pass/instruments/trace.ts";

export const TEXT = `
declare void @external()
define i32 @f(i32 %x) {
a:
  %unused = add i32 %x, 1
  br label %b
b:
  ret i32 %x
}
define void @g() {
c:
  ret void
}
`;

export const sample = (options = {}) => parseModule(TEXT, { file: "sample.ll", ...options });

/** Makes passes and analyses that write down what happens to them. */
export function recorder() {
  const log = [];
  const pass = (name, { unit = functionUnit, changes = false, ...rest } = {}) => ({
    name,
    unit,
    run(subject, context) {
      for (const key of rest.requires ?? []) context.get(key);
      log.push(`${name}:${unit.describe(subject)}`);
      return changes;
    },
    ...rest,
  });
  const analysis = (name, { unit = functionUnit, ...rest } = {}) => ({
    name,
    unit,
    run(subject) {
      log.push(`+${name}:${unit.describe(subject)}`);
      return { name };
    },
    release: () => log.push(`-${name}`),
    ...rest,
  });
  /** The events of one run of `passes`, on a module with only the function `f` unless another is given. */
  const trace = (passes, module = parseModule(TEXT.slice(0, TEXT.indexOf("define void")), { file: "m" })) => {
    log.length = 0;
    new PassManager().add(...passes).run(module);
    return log.join(" ");
  };
  return { log, pass, analysis, trace };
}

export const planOf = (...passes) => printPlan(new PassManager().add(...passes).plan());
