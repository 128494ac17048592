/** What a subtree says about the order of two statements, from its structure alone. */
import type { Int } from "../../presburger/int.ts";
import type { Tuple } from "../../presburger/space.ts";
import type { BandMember, ScheduleNode } from "../tree/nodes.ts";

function constantValue({ schedule }: BandMember, statement: Tuple): Int | undefined {
  const pieces = schedule.on(statement)?.pieces;
  const value = pieces?.length === 1 ? pieces[0].values[0] : undefined;
  return value?.isConstant() ? value.row[0] : undefined;
}

/** False only if no instance of `a` has to run before one of `b`, and nothing needs the two to stay together. */
export function mayPrecede(node: ScheduleNode, a: Tuple, b: Tuple): boolean {
  switch (node.kind) {
    case "leaf":
      return a.key === b.key;
    case "context":
    case "filter":
      return mayPrecede(node.child, a, b);
    case "band":
      for (const member of node.members) {
        const [first, second] = [constantValue(member, a), constantValue(member, b)];
        if (first === undefined || second === undefined) return true;
        if (first !== second) return first < second;
      }
      return mayPrecede(node.child, a, b);
    case "sequence":
    case "set": {
      const last = node.children.findLastIndex(({ filter }) => filter.get(b));
      return node.children.some(({ filter, child }, i) => {
        if (filter.get(a) === undefined) return false;
        return (node.kind === "sequence" && i < last) || (filter.get(b) !== undefined && mayPrecede(child, a, b));
      });
    }
    default:
      return true;
  }
}
