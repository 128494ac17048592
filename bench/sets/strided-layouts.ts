import { layoutText, randomLayout } from "../../test/presburger/layouts.ts";
import { prepare } from "../../test/presburger/operations.ts";
import { Random } from "../../test/presburger/random.ts";
import type { Case } from "./case.ts";

/** Projections with large moduli and several existential variables, and their complements and differences. */
export function layoutCases(): Case[] {
  const random = new Random(1);
  const requests = [64, 256, 1000, 1024, 4096].flatMap((modulus) =>
    [5, 8, 12].flatMap((longest) => {
      const [a, b] = random.list(2, () => layoutText(randomLayout(random, modulus, longest)));
      return [
        ["range.explicit", a],
        ["range.explicit", b],
        ["range.complement", a],
        ["range.subtract", a, b],
      ];
    }),
  );
  return requests.map((request) => ({ request, prepare: () => prepare(request) }));
}
