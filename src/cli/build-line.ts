import { createHash } from "node:crypto";
import { readFileSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { VERSION_LINE } from "./version.ts";

/** Our version, and a digest of our code: caches compare this, and two builds of one version may differ. */
export function buildLine(): string {
  const script = readFileSync(join(dirname(realpathSync(process.argv[1])), "chunks", "commands.script"));
  return `${VERSION_LINE} (${createHash("sha1").update(script).digest("hex").slice(0, 12)})`;
}
