/** The hook that sees ES modules. Before Node 22.15 it runs in a thread of its own. */
import type { LoadFnOutput, LoadHook } from "node:module";
import { fileURLToPath } from "node:url";
import { isToBeTransformed } from "./selection.ts";

/** The text and the file of a module that is to be transformed. */
export function selected(url: string, { source, format }: LoadFnOutput): [text: string, file: string] | undefined {
  if (!source || !url.startsWith("file:") || !/^(module|commonjs)/.test(format ?? "")) return undefined;
  const [text, file] = [typeof source === "string" ? source : new TextDecoder().decode(source), fileURLToPath(url)];
  return isToBeTransformed(text, file) ? [text, file] : undefined;
}

/** The program waits for this thread to start, so the parser is loaded only when it is needed. */
export const load: LoadHook = async (url, context, nextLoad) => {
  const loaded = await nextLoad(url, context);
  const module = selected(url, loaded);
  return module ? { ...loaded, source: (await import("./on-load.ts")).transformOnLoad(...module) } : loaded;
};
