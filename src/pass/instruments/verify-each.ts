import { BasicBlock, findLeaks, verifyFunction, verifyModule } from "../../ir/index.ts";
import { PassError } from "../errors.ts";
import type { Instrumentation, Site } from "../instrumentation.ts";
import type { AnyPass } from "../types.ts";
import { printSite } from "./dumps.ts";

function fault(pass: AnyPass, site: Site, what: string, cause?: unknown): PassError {
  return new PassError(`pass '${pass.name}' on ${site.describe()} ${what}`, { cause });
}

function checkValid(pass: AnyPass, site: Site): void {
  try {
    if (site.fn === undefined) verifyModule(site.module);
    else if (site.fn.parent !== null) verifyFunction(site.fn);
  } catch (error) {
    throw fault(pass, site, `left invalid IR:\n${error instanceof Error ? error.message : error}`, error);
  }
}

/**
 * `-verify-each`: holds every pass to its word. The IR is valid after it, what it preserved equals a fresh result,
 * it changed nothing if it said so, and each instruction or block that it made or unlinked was inserted or erased.
 */
export function verifyEach(): Instrumentation {
  return {
    aroundPass({ pass }, site, run): boolean {
      const before = printSite(site);
      const { result: changed, leaks } = findLeaks(run);
      if (leaks.length > 0) {
        const [first] = leaks;
        const what = first instanceof BasicBlock ? `the block '${first.name}'` : `an instruction ('${first.opcode}')`;
        const more = leaks.length > 1 ? ` and ${leaks.length - 1} more` : "";
        throw fault(pass, site, `leaked ${what}${more}: made or unlinked, but neither inserted nor erased`);
      }
      checkValid(pass, site);
      if (changed === false && printSite(site) !== before) throw fault(pass, site, "changed the IR but returned false");
      return changed;
    },
    afterPass({ pass }, site, changed): void {
      const stale = changed ? site.staleResults() : [];
      if (stale.length > 0)
        throw fault(pass, site, `claims to preserve '${stale.join("', '")}', but a fresh result differs`);
    },
  };
}
