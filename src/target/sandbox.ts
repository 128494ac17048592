/** So many bytes can be read from the end of any object on, in WebAssembly from our own back end, whatever its host. */
export const LEAST_SLACK_BYTES = 16;
/** Our own hosts leave more. */
export const SLACK_BYTES = 4096;
/** The triple of a JavaScript kernel, which runs in no other. */
export const KERNEL_TRIPLE = "wasm32-loopwright-kernel";
