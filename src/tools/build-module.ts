/** One module with its kernels compiled, the project's modules that it imports, and the runtime: it needs nothing of ours. */
import { readFileSync, realpathSync } from "node:fs";
import { type BuildFailure, build, type Message, type OutputFile, transformSync } from "esbuild";
import { createEsbuildPlugin } from "unplugin";
import { RUNTIME } from "../js/transform/instrument.ts";
import { Survey } from "../js/transform/survey.ts";
import { InputError, LocatedError } from "../support/located-error.ts";
import { Builder, isCommonJS } from "./builder.ts";
import type { BuildOptions } from "./options.ts";
import { pluginFor, RUNTIME_FILE } from "./plugin.ts";

const LOCAL_IMPORT = /\b(from|import|require)\s*\(?\s*["']\.\.?\//;

/** It starts as the module loads, and not in the first call; a cycle of imports may need it sooner still. */
function inlinedRuntime(): string {
  const { code } = transformSync(readFileSync(RUNTIME_FILE), { format: "iife", globalName: "made", minify: true });
  return `var $lwRuntime;function ${RUNTIME}(){if($lwRuntime)return $lwRuntime;${code}return $lwRuntime=made}${RUNTIME}();`;
}

function errorOf({ detail, text, location }: Message): Error {
  if (detail instanceof Error) return detail;
  return location ? new LocatedError(text, { ...location, column: location.column + 1 }) : new InputError(text);
}

/** The files are the module and its source map. */
export async function buildModule(
  text: string,
  file: string,
  output: string,
  options: BuildOptions,
): Promise<{ files: OutputFile[]; warnings: string[]; inputs: string[] }> {
  // Bundling renames some classes and turns constants into variables, so a module that stands alone is spared it.
  const bundle = LOCAL_IMPORT.test(text);
  const builder = bundle ? new Builder(options) : new Builder(options, inlinedRuntime);
  const format = isCommonJS(new Survey(text, file)) || output.endsWith(".cjs") ? "cjs" : "esm";
  if (format === "cjs" && output.endsWith(".mjs"))
    throw new InputError(`'${file}' is CommonJS, and so is what is built from it: give that the ending .cjs or .js`);
  try {
    const { outputFiles, warnings, metafile } = await build({
      entryPoints: [realpathSync(file)],
      outfile: output,
      ...(bundle && { bundle, packages: "external" }),
      ...((bundle || output.endsWith(".cjs")) && { format }),
      platform: "node",
      sourcemap: true,
      treeShaking: false,
      charset: "utf8",
      write: false,
      metafile: true,
      logLevel: "silent",
      plugins: [createEsbuildPlugin(() => pluginFor(builder))(undefined)],
    });
    return {
      files: outputFiles,
      inputs: Object.keys(metafile.inputs),
      warnings: warnings.filter(({ pluginName }) => pluginName).map((warning) => warning.text),
    };
  } catch (error) {
    const [first] = (error as Partial<BuildFailure>).errors ?? [];
    throw first ? errorOf(first) : error;
  }
}
