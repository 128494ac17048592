/** The background in a browser, with a stand-in for its worker. */
import { expect, it, onTestFinished, vi } from "vitest";

it("gives up on a worker whose script fails, and keeps the error from the page", async () => {
  const workers = [];
  class Worker {
    constructor() {
      workers.push(this);
    }
    postMessage() {}
    terminate() {}
  }
  vi.stubGlobal("Worker", Worker);
  onTestFinished(() => void vi.unstubAllGlobals());
  // A copy of its own, since the one that other tests have loaded found no workers.
  const copy = "../../src/js/browser/background.ts?stubbed";
  const { browserBackground } = await import(copy);
  const [deliver, error] = [vi.fn(), new Event("error", { cancelable: true })];
  expect(browserBackground.send({}, { deliver })).toBe(true);
  workers[0].onerror(error);
  expect(deliver.mock.calls).toEqual([[{}]]);
  expect([browserBackground.isAvailable(), error.defaultPrevented]).toEqual([false, true]);
});
