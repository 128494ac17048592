import type { BuildOptions } from "../options.ts";
import { plugin } from "../plugin.ts";

/** Compiles the functions that say "use kernel", in workers too. */
export default function loopwright(options?: BuildOptions): { name: string } {
  const forWorkers = { worker: { plugins: () => [plugin.vite(options)] } };
  return Object.assign(plugin.vite(options), { config: () => forWorkers });
}
