/** Storage of our own. The listing has one iteration at a time, so it shows neither a tile's copies nor a panel's strips. */
import { constantOf, plus, times } from "../../lower/expressions.ts";
import { type Buffer, LANE_IN_TILE, type Place, ROW_IN_TILE, straightLinesOf } from "../../lower/nest.ts";
import type { Optimised } from "../../optimise/optimise.ts";
import type { AstExpr } from "../../schedule/ast/nodes.ts";
import { printExpr } from "../../schedule/ast/print-c.ts";
import type { Surroundings } from "./statements.ts";
import { typeName } from "./text.ts";

const isWithinTile = (at: AstExpr): boolean => at.kind === "name" && [ROW_IN_TILE, LANE_IN_TILE].includes(at.name);

export class Buffers {
  readonly declarations: string[] = [];
  private readonly panelNames = new Map<Buffer, string>();

  constructor(
    { scop, outline, panels: windows }: Optimised,
    private readonly around: Surroundings,
  ) {
    const panels = windows.flatMap(({ buffers }) => buffers);
    const places = straightLinesOf(outline).flatMap(({ instances }) =>
      instances.flatMap((each) => [...each.places.values()]),
    );
    for (const [buffer, { index }] of new Map(places.map((place) => [place.buffer, place]))) {
      const { name, type, extents } = buffer;
      if (panels.includes(buffer)) {
        const array = scop.arrays.find((each) => `${each.name}_panel` === name);
        const stem = array ? around.words.arrayName(array) : "operand";
        this.panelNames.set(buffer, around.freshName(`${stem}_panel`.replace(/[\W_]+/g, "_").replace(/^_/, "")));
        const sizes = this.subscripts([...extents.slice(1, -1), this.acrossStrips(buffer, extents[0])]);
        this.declarations.push(
          `${typeName(type, around.words.isUnsigned(stem))} ${this.panelNames.get(buffer)}${sizes};  // packed from ${stem}`,
        );
      } else {
        const sizes = this.subscripts(extents.filter((_, at) => !isWithinTile(index[at])));
        const isUnsigned = around.words.isUnsigned(name.replace(/(_\d+|_private|_partial)+$/, ""));
        this.declarations.push(`${typeName(type, isUnsigned)} ${name}${sizes};${sizes && "  // scratch"}`);
      }
    }
  }

  element({ buffer, index }: Place): string {
    const panel = this.panelNames.get(buffer);
    if (panel === undefined) return buffer.name + this.subscripts(index.filter((at) => !isWithinTile(at)));
    const column = plus(this.acrossStrips(buffer, index[0]), index[index.length - 1]);
    return panel + this.subscripts([...index.slice(1, -1), column]);
  }

  private acrossStrips({ extents }: Buffer, strips: AstExpr): AstExpr {
    return times(constantOf(extents[extents.length - 1]) ?? 1, strips);
  }

  private subscripts(index: readonly AstExpr[]): string {
    return index.map((at) => `[${printExpr(this.around.rename(at))}]`).join("");
  }
}
