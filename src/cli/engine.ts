/** Below this, a run is over before V8 has optimised much, and loading node:v8 would only slow its start. */
const LARGE_INPUT_BYTES = 1 << 20;

/**
 * A large module makes some hundreds of functions hot at once, and they run slowly while they wait for V8's optimiser.
 * With less inlining it compiles them in about half the time. The process is ours; the library leaves V8 alone.
 */
async function tuneEngineFor(input: Uint8Array): Promise<void> {
  if (input.length < LARGE_INPUT_BYTES) return;
  const { setFlagsFromString } = await import("node:v8");
  setFlagsFromString("--max-inlined-bytecode-size=80 --max-inlined-bytecode-size-cumulative=200");
}

/**
 * Optimising a few nests runs much code a few times, and a third of the processor time went on V8 compiling what was
 * hardly used again. The V8 of Node 22 has no such flag, and would complain.
 */
export async function tuneEngineForNests(input: Uint8Array): Promise<void> {
  if (input.length >= LARGE_INPUT_BYTES || !process.versions.v8.startsWith("11.")) return tuneEngineFor(input);
  const { setFlagsFromString } = await import("node:v8");
  setFlagsFromString("--interrupt-budget=1000000");
}

/** Runs `parse`. Nearly all that it allocates stays alive, so collections meanwhile find nothing, and are put off. */
export async function whileTunedToParse<T>(input: Uint8Array, parse: () => T): Promise<T> {
  await tuneEngineFor(input);
  if (input.length < LARGE_INPUT_BYTES || !process.versions.v8.startsWith("11.")) return parse();
  const { setFlagsFromString } = await import("node:v8");
  setFlagsFromString("--semi-space-growth-factor=16 --heap-growing-percent=1500");
  try {
    return parse();
  } finally {
    setFlagsFromString("--heap-growing-percent=0");
  }
}
