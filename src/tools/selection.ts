/** Which modules are transformed as they load. This is all that is run for the others. */

import { fileURLToPath } from "node:url";
import { isProfiling } from "../js/node/builtin.ts";

/** This module is in a chunk, one level down. */
const OWN_FOLDER = fileURLToPath(new URL("..", import.meta.url));

/** The property of the global object that holds the runtime. */
export const GLOBAL = "loopwright:runtime";

export const mayHaveKernels = (text: string): boolean => /["']use kernel["']/.test(text);

export const isInPackage = (file: string): boolean => /[\\/]node_modules[\\/]/.test(file);

/** A record must name the helpers that kernels use, so then each of the project's own modules is marked. */
export function isToBeTransformed(text: string, file: string): boolean {
  if (file.startsWith(OWN_FOLDER) || text.includes(`globalThis["${GLOBAL}"]`)) return false;
  return mayHaveKernels(text) || (isProfiling() && !isInPackage(file));
}
