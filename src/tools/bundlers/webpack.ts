import type { BuildOptions } from "../options.ts";
import { plugin } from "../plugin.ts";

/** Compiles the functions that say "use kernel". */
export default function loopwright(options?: BuildOptions): { apply(compiler: object): void } {
  return plugin.webpack(options);
}
