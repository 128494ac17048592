/** The plugin for bundlers. */

import { fileURLToPath } from "node:url";
import type MagicString from "magic-string";
import {
  createUnplugin,
  type UnpluginBuildContext,
  type UnpluginContext,
  type UnpluginInstance,
  type UnpluginOptions,
} from "unplugin";
import { isProfiling } from "../js/node/builtin.ts";
import { LocatedError } from "../support/located-error.ts";
import { Builder, RUNTIME_MODULE } from "./builder.ts";
import { instrumentLive } from "./on-load.ts";
import type { BuildOptions } from "./options.ts";
import { isInPackage, isToBeTransformed, mayHaveKernels } from "./selection.ts";

/** This module is in a chunk, one level down. */
export const RUNTIME_FILE: string = fileURLToPath(new URL("../runtime.js", import.meta.url));

/** Vite adds queries, of which some ask for the file as text or as an address. */
const SCRIPTS = { include: /\.[cm]?[jt]sx?($|\?)/, exclude: [/\0/, /[?&](raw|url|worker|sharedworker)($|&)/] };

type Context = UnpluginBuildContext & UnpluginContext;

function built(context: Context, builder: Builder, text: string, file: string): MagicString | undefined {
  // A new record may name a helper in any of the project's modules.
  const record = mayHaveKernels(text) || !isInPackage(file) ? builder.recordFileFor(file) : undefined;
  if (record !== undefined) context.addWatchFile(record);
  try {
    const { code, warnings = [], sources = [] } = builder.transform(text, file) ?? {};
    for (const warning of warnings) context.warn(warning);
    for (const source of sources) context.addWatchFile(source);
    return code;
  } catch (error) {
    if (!(error instanceof LocatedError)) throw error;
    // After a throw, esbuild would not watch for the record to be mended.
    context.error({ message: error.message, meta: error });
    return undefined;
  }
}

export function pluginFor(builder: Builder): UnpluginOptions {
  const transform: UnpluginOptions["transform"] = {
    filter: { id: SCRIPTS },
    handler(text, id) {
      const [file] = id.split("?");
      // Vitest runs modules past Node's loader, so `loopwright tune` records them from here.
      const isTuning = isProfiling() && process.env.VITEST !== undefined;
      if (isTuning && !isToBeTransformed(text, file)) return undefined;
      const code = isTuning ? instrumentLive(text, file) : built(this, builder, text, file);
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
