/** Which modules are transformed as they load. This is all that is run for the others. */

import { fileURLToPath } from "node:url";

/** This module is in a chunk, one level down. */
const OWN_FOLDER = fileURLToPath(new URL("..", import.meta.url));

/** The property of the global object that holds the runtime. */
export const GLOBAL = "loopwright:runtime";

/** Under `loopwright tune`. */
export const isRecording = (): boolean => Boolean(process.env.LOOPWRIGHT_PROFILE);

export const mayHaveKernels = (text: string): boolean => /["']use kernel["']/.test(text);

/** A record must name the helpers that kernels use, so then each of the project's own modules is marked. */
export function isToBeTransformed(text: string, file: string): boolean {
  if (text.includes(`globalThis["${GLOBAL}"]`)) return false;
  return (
    mayHaveKernels(text) || (isRecording() && !/[\\/]node_modules[\\/]/.test(file) && !file.startsWith(OWN_FOLDER))
  );
}
