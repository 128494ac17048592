/** Runs scripts that say "use kernel", in this process. */
import { Compiler } from "../../src/js/compile/compiler.ts";
import { DirectiveRunner } from "../../src/js/directive.ts";
import { inspectedClosure } from "../../src/js/node/inspector.ts";
import { inspectWith } from "../../src/js/runtime/closures.ts";
import * as marks from "../../src/js/runtime/marks.ts";
import { isRefusal } from "../../src/js/runtime/variant.ts";
import { sketchOf } from "../../src/js/sketch/draw.ts";
import { standInsFor } from "../../src/js/sketch/stand-ins.ts";
import { instrumentLive } from "../../src/tools/on-load.ts";
import { GLOBAL } from "../../src/tools/selection.ts";

/**
 * What the script returns as it is, and once transformed, with the report of each call of a kernel. Every call is
 * compiled, and for stand-ins, as it would be in the background.
 */
export function runBothWays(script) {
  const reports = [];
  class Runner extends DirectiveRunner {
    isImmediate = true;
    warnOf() {}
    enter(self, args, names) {
      const outcome = this.run(self, args, names, () => {});
      reports.push(this.lastCall);
      return isRefusal(outcome) ? undefined : outcome;
    }
  }
  const kernel = (definition) => {
    const compiler = new Compiler(definition.text, definition.name);
    const standIns = (call) => standInsFor(JSON.parse(JSON.stringify(sketchOf(definition.text, call))));
    return new Runner(definition, (call, mayGuess) => compiler.compile(standIns(call), mayGuess));
  };
  inspectWith(inspectedClosure);
  const code = instrumentLive(script, "script.js").toString();
  const actual = new Function("globalThis", code)({ [GLOBAL]: { ...marks, kernel } });
  return { expected: new Function(script)(), actual, reports, code };
}
