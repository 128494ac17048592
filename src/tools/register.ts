/** `node --import loopwright/register`: compiles the functions that say "use kernel". */
import Module, { type LoadFnOutput } from "node:module";
import { selected } from "./hooks.ts";
import { installRuntime } from "./install.ts";
import { transformOnLoad } from "./on-load.ts";
import { isToBeTransformed } from "./selection.ts";

/** What Node 20's types lack. */
interface Internals {
  registerHooks?(hooks: {
    load(url: string, context: object, next: (url: string, context: object) => LoadFnOutput): LoadFnOutput;
  }): void;
  prototype: { _compile(text: string, file: string, ...rest: unknown[]): unknown };
}

await installRuntime();

const { registerHooks, prototype } = Module as unknown as Internals;
if (registerHooks)
  registerHooks({
    load(url, context, next) {
      const loaded = next(url, context);
      const module = selected(url, loaded);
      return module ? { ...loaded, source: transformOnLoad(...module) } : loaded;
    },
  });
else Module.register("./hooks.js", import.meta.url);

// `require` passes the hook by in Node 20, and under loaders such as tsx.
const compile = prototype._compile;
prototype._compile = function (text, file, ...rest): unknown {
  return compile.call(this, isToBeTransformed(text, file) ? transformOnLoad(text, file) : text, file, ...rest);
};
