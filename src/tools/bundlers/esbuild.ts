import type { BuildOptions } from "../options.ts";
import { plugin } from "../plugin.ts";

/** Compiles the functions that say "use kernel". It must come before other plugins that load scripts. */
export default function loopwright(options?: BuildOptions): { name: string; setup(build: object): void } {
  return plugin.esbuild(options);
}
