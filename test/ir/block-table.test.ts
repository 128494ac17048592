import fc from "fast-check";
import { expect, it } from "vitest";
import { BlockTable } from "../../src/ir/block-table.ts";
import { BasicBlock } from "../../src/ir/index.ts";

it("a table of blocks answers as a Map does", () => {
  const blocks = Array.from({ length: 100 }, () => new BasicBlock());
  const edits = fc.array(fc.tuple(fc.constantFrom(...blocks), fc.option(fc.nat(2))), { size: "medium" });
  fc.assert(
    fc.property(edits, edits, (...lists) => {
      const [a, b] = lists.map((list) => {
        const [table, map] = [new BlockTable<number>(), new Map()];
        for (const [block, value] of list)
          for (const each of [table, map]) value === null ? each.delete(block) : each.set(block, value);
        expect(table.size).toBe(map.size);
        expect(blocks.map((block) => table.get(block))).toEqual(blocks.map((block) => map.get(block)));
        return table;
      });
      expect(a.equals(a, Object.is)).toBe(true);
      expect(a.equals(b, Object.is)).toBe(blocks.every((block) => a.get(block) === b.get(block)));
    }),
    { seed: 1 },
  );
});
