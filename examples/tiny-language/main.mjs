// Compiles a small Lisp through the builder, optimises it, and runs it as WebAssembly.
// Usage: node examples/tiny-language/main.mjs examples/tiny-language/primes.tiny [--ir]
import { readFileSync } from "node:fs";
import { compile, PassManager, parsePipeline, printModule, standardRegistry, verifyModule } from "loopwright";
import { lower } from "./lower.mjs";

/** Lists become arrays, and all else stays a string. */
function read(text) {
  const open = [[]];
  for (const token of text.replace(/;.*/g, "").match(/[()]|[^\s()]+/g) ?? []) {
    if (token === "(") open.push([]);
    else {
      const form = token === ")" ? open.pop() : token;
      if (open.length === 0) throw new SyntaxError("a ')' closes nothing");
      open.at(-1).push(form);
    }
  }
  if (open.length > 1) throw new SyntaxError("a '(' is never closed");
  return open[0];
}

const [file, flag] = process.argv.slice(2);
try {
  if (file === undefined) throw new Error("name a program to run, such as primes.tiny");
  const module = lower(read(readFileSync(file, "utf8")));
  verifyModule(module);
  new PassManager().add(...parsePipeline("default<O2>", standardRegistry())).run(module);
  const print = (value) => {
    console.log(String(value));
    return value;
  };
  if (flag === "--ir") console.log(printModule(module));
  else compile(module, { imports: { print } }).exports.main();
} catch (error) {
  console.error(`error: ${error.message}`);
  process.exitCode = 1;
}
