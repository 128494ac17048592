import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // Tests of the cache of compiled kernels name their own.
    env: { LOOPWRIGHT_CACHE: "off" },
    // Many tests drive clang; the limit only has to catch a hang.
    testTimeout: 240_000,
    hookTimeout: 240_000,
    // The library has no global state, and sharing workers keeps it loaded and warm.
    isolate: false,
    maxWorkers: "100%",
    // What is built is tested as Node loads it.
    server: { deps: { external: [/\/dist\//] } },
  },
});
