/**
 * Asks V8 how it holds an array. Its intrinsics are parsed only under a flag, and flags belong to the whole process. So
 * another process parses the function, and this one takes its bytecode, which V8 refuses unless it is for this very engine.
 */
import type { Probe } from "../runtime/backing.ts";
import { builtin, nodeProgram } from "./builtin.ts";
import { Cache } from "./cache.ts";

const SOURCE = `(function (array) {
  return %HasDoubleElements(array) || %HasSmiElements(array) ? "numbers" : %HasObjectElements(array) ? "values" : undefined;
})`;

const PARSER = `v8.setFlagsFromString("--allow-natives-syntax");
const script = new vm.Script(process.argv[1]);
v8.setFlagsFromString("--no-allow-natives-syntax");
script.createCachedData().toString("base64")`;

/** Bytecode is good only under the same flags. These are the usual ones of V8's, and the rest are Node's. */
const V8_FLAG = /^--(max.(old|semi).space.size=|stack.(size|trace.limit)=|expose.gc$)/;
const LONGEST_WAIT = 5000;

/** It takes 40 ms. */
function parseElsewhere(): string {
  const flags = [...(process.env.NODE_OPTIONS ?? "").split(" "), ...process.execArgv].filter((flag) =>
    V8_FLAG.test(flag),
  );
  const { path, options } = nodeProgram();
  return builtin("child_process").execFileSync(path, [...flags, "--print", PARSER, SOURCE], {
    ...options,
    stdio: ["ignore", "pipe", "ignore"],
    encoding: "utf8",
    timeout: LONGEST_WAIT,
  });
}

let bytecode: string | undefined;

/** Throws if there is none to be had. */
export function loadProbe(): Probe {
  if (bytecode === undefined) {
    const cache = Cache.of(`probe ${builtin("v8").cachedDataVersionTag()}`);
    const cached = cache?.variants().at(0) as string | undefined;
    bytecode = cached ?? parseElsewhere();
    if (!cached && cache?.open()) cache.add(bytecode);
  }
  // Under a new name, or V8 would give the same function again after collecting its bytecode.
  const filename = `loopwright-probe-${process.hrtime.bigint()}`;
  return new (builtin("vm").Script)(SOURCE, {
    filename,
    cachedData: Buffer.from(bytecode, "base64"),
  }).runInThisContext();
}
