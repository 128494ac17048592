/** The hook that sees ES modules. Before Node 22.15 it runs in a thread of its own. */
import type { LoadFnOutput, LoadHook } from "node:module";
import { fileURLToPath } from "node:url";
import { transformOnLoad } from "./on-load.ts";
import { isToBeTransformed } from "./selection.ts";

export function transformLoaded(url: string, loaded: LoadFnOutput): LoadFnOutput {
  const { source, format } = loaded;
  if (!source || !url.startsWith("file:") || !/^(module|commonjs)/.test(format ?? "")) return loaded;
  const [text, file] = [typeof source === "string" ? source : new TextDecoder().decode(source), fileURLToPath(url)];
  return isToBeTransformed(text, file) ? { ...loaded, source: transformOnLoad(text, file) } : loaded;
}

export const load: LoadHook = async (url, context, nextLoad) => transformLoaded(url, await nextLoad(url, context));
