/** The plugin for bundlers. */

import { fileURLToPath } from "node:url";
import { createUnplugin, type UnpluginInstance, type UnpluginOptions } from "unplugin";
import { isProfiling } from "../js/node/builtin.ts";
import { Builder, RUNTIME_MODULE } from "./builder.ts";
import { instrumentLive } from "./on-load.ts";
import type { BuildOptions } from "./options.ts";
import { isToBeTransformed } from "./selection.ts";

/** This module is in a chunk, one level down. */
export const RUNTIME_FILE: string = fileURLToPath(new URL("../runtime.js", import.meta.url));

/** Vite adds queries, of which some ask for the file as text or as an address. */
const SCRIPTS = { include: /\.[cm]?[jt]sx?($|\?)/, exclude: [/\0/, /[?&](raw|url|worker|sharedworker)($|&)/] };

export function pluginFor(builder: Builder): UnpluginOptions {
  const transform: UnpluginOptions["transform"] = {
    filter: { id: SCRIPTS },
    handler(text, id) {
      const [file] = id.split("?");
      // Vitest runs modules past Node's loader, so `loopwright tune` records them from here.
      const isTuning = isProfiling() && process.env.VITEST !== undefined;
      const built = isTuning ? undefined : builder.transform(text, file);
      const code = isTuning && isToBeTransformed(text, file) ? instrumentLive(text, file) : built?.code;
      for (const warning of built?.warnings ?? []) this.warn(warning);
      for (const source of built?.sources ?? []) this.addWatchFile(source);
      return (
        code && {
          code: code.toString(),
          map: code.generateMap({ hires: "boundary", source: file, includeContent: true }),
        }
      );
    },
  };
  return {
    name: "loopwright",
    enforce: "pre",
    buildStart: () => builder.restart(),
    // A package that has kernels need not depend on ours.
    resolveId: { filter: { id: new RegExp(`^${RUNTIME_MODULE}$`) }, handler: () => RUNTIME_FILE },
    transform,
  };
}

export const plugin: UnpluginInstance<BuildOptions | undefined, false> = createUnplugin((options = {}) =>
  pluginFor(new Builder(options)),
);
