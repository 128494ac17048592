import { join } from "node:path";
import { expect, it } from "vitest";
import { projectIn } from "../helpers/commands.ts";
import { describeWith, loopwright, root, scratchFolder } from "../helpers/oracles.ts";

const scratch = scratchFolder();
const RUN = [process.execPath, loopwright, "run"];
const HEADERS = ["stdio", "stdlib", "string"].map((name) => `#include <${name}.h>\n`).join("");
const ran = (name, source, env = {}) =>
  projectIn(scratch, { [name]: source }, env).attempt([...RUN, name], { timeout: 60_000 });

/** Two units in the last place apart at most, where the standard allows a difference. */
function agree(ours = "", theirs = "") {
  if (ours === theirs) return true;
  const [[call, a], [theirCall, b]] = [ours, theirs].map((line) => line.split(" = "));
  const [epsilon, least] = /^~\w+f\(/.test(call) ? [2 ** -23, 2 ** -149] : [2 ** -52, 2 ** -1074];
  return (
    call === theirCall && call.startsWith("~") && a * b > 0 && Math.abs(a - b) <= 2 * epsilon * Math.abs(b) + least
  );
}

describeWith(["clang-22"], "the C library", () => {
  it("answers as glibc does, on generated arguments", () => {
    const { succeed } = projectIn(scratch);
    const compile = ["clang-22", "-w", "-fno-builtin", join(root, "test/wasm/programs/generated-calls.c")];
    succeed([...compile, "-lm"]);
    succeed([...compile, "-S", "-emit-llvm", "-o", "calls.ll"]);
    const options = { input: "one\ntwo words\n\n".repeat(20), encoding: "latin1", maxBuffer: 1 << 26 };
    const [theirs, ours] = [["./a.out"], [...RUN, "calls.ll"]].map((command) =>
      succeed(command, options).stdout.split("\n"),
    );
    const differences = theirs.flatMap((line, at) => (agree(ours[at], line) ? [] : [`${ours[at]} | glibc: ${line}`]));
    expect(differences.slice(0, 40)).toEqual([]);
    expect([ours.length, theirs.length > 14_000]).toEqual([theirs.length, true]);
  });

  // Each of these loops would take hours if a call cost as much as the whole text or heap.
  it("walks a long text and a broken-up heap in linear time, and recurses as deeply as native code", () => {
    const source = `${HEADERS}
      enum { N = 100000 };
      void *blocks[N];
      __attribute__((noinline)) int deep(int n) { return n ? deep(n - 1) % 7 + n % 3 : 0; }
      int main(int argc, char **argv) {
        char *text = malloc(100 * N), *p = text, *q;
        for (int i = 0; i < N; i++) p += sprintf(p, "%d.25%80s", i, "");
        double sum = 0;
        for (p = text; strchr(p, '.'); p = q) {
          sum += atoi(p) + strtod(p, &q) + strspn(q, " ") + strcspn(q, "0123456789");
          sum += !strstr(p, "25") + !strcmp(p, text) + !strpbrk(p, ".");
        }
        for (p = strtok(text, " "); p; p = strtok(0, " ")) sum++;
        for (int i = 0; i < N; i++) blocks[i] = malloc(600);
        for (int i = 0; i < N; i += 2) free(blocks[i]);
        for (int i = 0; i < N; i += 2) blocks[i] = malloc(700);
        printf("%.2f %d\\n", sum, deep(400000 * argc));
      }`;
    expect(ran("a.c", source).stdout).toBe("10016025001.00 6\n");
  });

  it("holds more blocks than the 2^24 entries that a Map may have", () => {
    const source = `${HEADERS}
      int main(void) {
        void **head = 0, **next;
        int count = 0;
        for (int i = 0; i < 17000000 && (next = malloc(sizeof *next)); i++) *next = head, head = next;
        for (; head; head = *head) count++;
        printf("%d", count);
      }`;
    expect(ran("a.c", source).stdout).toBe("17000000");
  });

  it("knows the names that macOS's headers use", () => {
    const source = `typedef struct F FILE; extern FILE *__stdoutp;
      int fputs(const char *, FILE *) __asm("\\1_fputs");
      double strtod(const char *, char **) __asm("\\1_strtod$UNIX2003");
      int *__error(void);
      void __assert_rtn(const char *, const char *, int, const char *);
      int main(void) { fputs("hi", __stdoutp); strtod("1e999", 0); __assert_rtn("main", "a.c", *__error(), "x"); }`;
    expect(ran("a.c", source)).toEqual({ status: 134, stdout: "hi", stderr: "a.c:34: main: Assertion `x' failed.\n" });
  });

  it("refuses a program that would catch an exception, before it starts", () => {
    const source = `${HEADERS}#include <vector>
      int main(int argc, char **) { puts("started"); try { return std::vector<int>(1).at(argc); } catch (...) { exit(0); } }`;
    expect(ran("a.cpp", source)).toEqual({
      status: 1,
      stdout: "",
      stderr: expect.stringContaining("exception is caught"),
    });
  });

  it("names the limit on addresses", () => {
    const { attempt } = projectIn(scratch, { "a.ll": "define i32 @main() { ret i32 0 }" });
    const { status, stderr } = attempt(["sh", "-c", 'ulimit -v 8000000; exec "$@"', "sh", ...RUN, "a.ll"]);
    expect(stderr).toMatch(status === 0 ? /^$/ : /^loopwright: error: .*ulimit -v.*\n$/);
  });
});
