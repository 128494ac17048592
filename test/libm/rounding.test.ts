/** `lrint` and `lround` in lanes, beside the library's on the numbers where rounding or a range decides. */
import { expect, it } from "vitest";
import { describeWith, scratchFolder } from "../helpers/oracles.ts";
import { runnableCpus } from "../nests/rig.ts";
import { irOf, optimise, outputOf } from "../pipeline/support.ts";

const CALLS = ["lrint", "lround", "llrint", "llround"].flatMap((name) => [`${name}(d[i])`, `${name}f(f[i])`]);
const BODIES = [
  ...CALLS.map((call) => `out[i] = ${call};`),
  "if (i % 3 && f[i] < 1e30f) out[i] = (short)lrintf(f[i]);",
];

const SOURCE = `#include <errno.h>
  #include <math.h>
  #include <stdio.h>
  long long runs, out[9000];
  double d[9000];
  float f[9000];
  int count;
  ${BODIES.map((body, at) => `void round${at}(int n) { for (int i = 0; i < n; i++) ${body} }`).join("\n")}
  static void around(double x) {
    for (int sign = -1; sign < 2; sign += 2)
      for (int side = -1; side < 2; side++, count++) {
        d[count] = sign * (side ? nextafter(x, side * INFINITY) : x);
        f[count] = sign * (side ? nextafterf(x, side * INFINITY) : x);
      }
  }
  static void show(void (*convert)(int)) {
    errno = 0;
    convert(count);
    unsigned long hash = errno;
    for (int i = 0; i < count; i++) hash = hash * 31 + out[i], out[i] = 7;
    printf("%lx\\n", hash);
  }
  int main(void) {
    for (int bits = -2; bits < 66; bits++) for (int half = -6; half < 6; half++) around(ldexp(1, bits) + half / 2.0);
    around(0), around(INFINITY), around(NAN), around(0x1p31 - 128);
    ${BODIES.map((_, at) => `show(round${at});`).join(" ")}
    printf("%lld", runs);
  }`;

describeWith(["clang-22"], "rounding to integers in lanes", () => {
  const folder = scratchFolder();

  it.each(runnableCpus())("gives the library's results on %s", (cpu) => {
    const original = irOf(SOURCE, `-march=${cpu}`);
    const only = BODIES.map((_, at) => `round${at}`);
    const { ir, said } = optimise(original, { countRunsIn: "runs", only, versions: ["own"] });
    for (const name of only) expect(said[name]).toMatch(/lanes along i/);
    const [expected, actual] = [outputOf(folder, original), outputOf(folder, ir, "-O2")].map((text) =>
      text.split("\n"),
    );
    expect(Number(actual.pop())).toBe(BODIES.length);
    expect(actual).toEqual(expected.slice(0, -1));
  });
});
