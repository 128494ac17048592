import type { BuildOptions } from "../options.ts";
import { plugin } from "../plugin.ts";

/** Compiles the functions that say "use kernel", wherever it stands in the list of plugins. */
export default function loopwright(options?: BuildOptions): { name: string } {
  const own = plugin.rollup(options);
  const transform = typeof own.transform === "function" ? { handler: own.transform } : own.transform;
  return Object.assign(own, { transform: { ...transform, order: "pre" } });
}
