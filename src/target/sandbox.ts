/** So many bytes can be read from the end of any object on, in WebAssembly from our own back end. */
export const SLACK_BYTES = 4096;
