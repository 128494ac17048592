/** Below this, a run is over before V8 has optimised much, and loading node:v8 would only slow its start. */
const LARGE_INPUT_BYTES = 1 << 20;

/**
 * A large module makes some hundreds of functions hot at once, and they run slowly while they wait for V8's optimiser.
 * With less inlining it compiles them in about half the time. The process is ours; the library leaves V8 alone.
 */
export async function tuneEngineFor(input: Uint8Array): Promise<void> {
  if (input.length < LARGE_INPUT_BYTES) return;
  const { setFlagsFromString } = await import("node:v8");
  setFlagsFromString("--max-inlined-bytecode-size=80 --max-inlined-bytecode-size-cumulative=200");
}
