/**
 * Says when the second half of a compilation, run on the first half's own IR, gives the object of plain clang. Then a
 * file in which nothing was optimised need not be parsed again, which for C++ is most of the work.
 */
import { type ClangPlan, flagValue } from "./clang-plan.ts";

/** Some flags reach the back end only along with the source, so this lists those whose whole effect is in the IR. */
const HARMLESS = [
  /^-(c|o|w|g[0-3]?|O[23]|pipe|pthread|pedantic(-errors)?|M[DFPQT]|MMD|isystem|iquote|include|m64)$/,
  /^-([DIU]|W(?![alp],)|std=|stdlib=|march=|mtune=|-driver-mode=)/,
  /^-f(no-)?(pic|pie|PIC|PIE|exceptions|rtti|strict-aliasing|omit-frame-pointer|function-sections|data-sections)$/,
  /^-f(no-)?(visibility|stack-protector|color-diagnostics|diagnostics-color)/,
  /^[^-@]/,
];

export function canResume(args: readonly string[], { jobs }: ClangPlan): boolean {
  if (jobs.length !== 1 || !jobs[0].args.includes("-emit-obj")) return false;
  // C is parsed about as quickly as its IR is.
  const isCxx = flagValue(jobs[0], "-x")?.startsWith("c++") === true;
  return isCxx && args.every((arg) => HARMLESS.some((pattern) => pattern.test(arg)));
}
