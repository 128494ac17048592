/** Prints a schedule tree in isl's YAML form. Tags are left out, and `reduction` is a key that isl does not have. */
import { UnionAffine } from "../../presburger/union-affine.ts";
import type { BandNode, ScheduleNode, ScheduleTree } from "./nodes.ts";
import { optionsOf } from "./options.ts";
import { surveyTree } from "./survey.ts";

function field(key: string, value: { toString(): string }): string {
  return `${key}: ${JSON.stringify(`${value}`)}`;
}

function bandLines(band: BandNode): string[] {
  const lines = [field("schedule", UnionAffine.printList(band.members.map(({ schedule }) => schedule)))];
  if (band.permutable) lines.push("permutable: 1");
  for (const key of ["coincident", "reduction"] as const) {
    const flags = band.members.map((member) => (member[key] ? 1 : 0));
    if (flags.includes(1)) lines.push(`${key}: [ ${flags.join(", ")} ]`);
  }
  const options = optionsOf(band);
  return options.members.length === 0 ? lines : [...lines, field("options", options)];
}

function ownLines(node: ScheduleTree | ScheduleNode): string[] {
  switch (node.kind) {
    case "domain":
      return [field("domain", node.domain)];
    case "band":
      return bandLines(node);
    case "filter":
      return [field("filter", node.filter)];
    case "context":
      return [field("context", node.context)];
    case "guard":
      return [field("guard", node.guard)];
    case "mark":
      // isl wants a child under every mark.
      return node.child.kind === "leaf" ? [field("mark", node.name), "child: leaf"] : [field("mark", node.name)];
    case "extension":
      return [field("extension", node.extension)];
    case "expansion":
      return [field("contraction", node.contraction), field("expansion", node.expansion)];
    case "sequence":
    case "set": {
      const items = node.children.flatMap((child) => linesOf(child).map((line, i) => `${i === 0 ? "-" : " "} ${line}`));
      return items.length === 0 ? [`${node.kind}: []`] : [`${node.kind}:`, ...items];
    }
    case "leaf":
      return [];
  }
}

function linesOf(node: ScheduleTree | ScheduleNode): string[] {
  const below = "child" in node ? linesOf(node.child) : [];
  return below.length === 0 ? ownLines(node) : [...ownLines(node), "child:", ...below.map((line) => `  ${line}`)];
}

export function printScheduleTree(tree: ScheduleTree): string {
  surveyTree(tree);
  return `${linesOf(tree).join("\n")}\n`;
}
