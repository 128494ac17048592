import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const LITERAL = String.raw`((?:\[[^[\]{}]*\]\s*->\s*)?\{[^{}]*\})`;

/** The sets and relations in isl's test inputs: statement domains, dependences and schedules. */
export function readCorpus(folder: string) {
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).sort();
  const find = (extension: string, before: string) =>
    files
      .filter((file) => file.endsWith(extension))
      .flatMap((file) => {
        const text = readFileSync(join(folder, file), "utf8").replace(/#.*|\\$/gm, "");
        return text.match(new RegExp(before + LITERAL))?.[1].replace(/\s+/g, " ") ?? [];
      });
  return {
    domains: find(".st", String.raw`domain:\s*"?`),
    dependences: find(".sc", String.raw`validity:\s*(?:>\s*)?"?`),
    schedules: find(".in", ""),
  };
}
