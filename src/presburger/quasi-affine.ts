import { extendPoint, type Floor, FloorList, pruneFloors, variableImages } from "./floors.ts";
import { type Int, neg, toInt } from "./int.ts";
import {
  addConstant,
  canonicalRow,
  combineRows,
  constantRow,
  evaluateRow,
  lastVariable,
  type Point,
  type Row,
  remapRow,
  scaleRow,
  variableRow,
} from "./row.ts";

/** An integer-valued affine form of positional variables and of floor divisions of them, such as `i - 4*floor(i/4)`. */
export class QuasiAffine {
  private constructor(
    readonly variables: number,
    readonly floors: readonly Floor[],
    /** `[constant, variables..., floors...]` */
    readonly row: Row,
  ) {}

  static fromRow(row: Row): QuasiAffine {
    return new QuasiAffine(row.length - 1, [], canonicalRow(row));
  }

  static constant(variables: number, value: Int): QuasiAffine {
    return QuasiAffine.fromRow(constantRow(variables, value));
  }

  static variable(variables: number, variable: number): QuasiAffine {
    return QuasiAffine.fromRow(variableRow(variables, variable));
  }

  /** A row over the list's variables and floors. Only the floors that it needs are kept. */
  static over(list: FloorList, row: Row): QuasiAffine {
    if (row.length > list.dimension && !row.includes(0, list.variables + 1))
      return new QuasiAffine(list.variables, list.floors.slice(), row);
    const { floors, shrink } = pruneFloors(list.variables, list.floors, [row]);
    return new QuasiAffine(list.variables, floors.slice(), shrink(row));
  }

  /** This form as a row of `list`, where its variables are `images` (by default, the list's own). */
  rowIn(list: FloorList, images?: readonly Row[]): Row {
    if (images === undefined && this.floors.length === 0) return list.pad(this.row);
    return list.compose(this.row, list.adopt(this.floors, images));
  }

  isConstant(): boolean {
    return lastVariable(this.row) < 0;
  }

  involves(variable: number): boolean {
    return this.row[variable + 1] !== 0 || this.floors.some((floor) => floor.numerator[variable + 1] !== 0);
  }

  evaluate(point: Point): Int {
    return evaluateRow(this.row, extendPoint(point, this.floors));
  }

  /** `this + factor * other` */
  add(other: QuasiAffine, factor: Int = 1): QuasiAffine {
    if (this.floors.length + other.floors.length === 0)
      return new QuasiAffine(this.variables, this.floors, combineRows(1, this.row, toInt(factor), other.row));
    const list = new FloorList(this.variables, this.floors);
    return QuasiAffine.over(list, list.combine(factor, other.rowIn(list), 1, this.row));
  }

  subtract(other: QuasiAffine): QuasiAffine {
    return this.add(other, -1);
  }

  addConstant(value: Int): QuasiAffine {
    return new QuasiAffine(this.variables, this.floors, addConstant(this.row, value));
  }

  scale(factor: Int): QuasiAffine {
    if (toInt(factor) === 0) return QuasiAffine.constant(this.variables, 0);
    return new QuasiAffine(this.variables, this.floors, scaleRow(this.row, factor));
  }

  floorDiv(divisor: Int): QuasiAffine {
    if (!(divisor > 0)) throw new RangeError(`a divisor must be positive, not ${divisor}`);
    const list = new FloorList(this.variables, this.floors);
    return QuasiAffine.over(list, list.floor(this.row, toInt(divisor)));
  }

  mod(divisor: Int): QuasiAffine {
    return this.add(this.floorDiv(divisor), neg(divisor));
  }

  /** Moves variable `v` to `targets[v]` of `variables`; a target of -1 fixes it at zero. */
  remap(variables: number, targets: readonly number[]): QuasiAffine {
    if (this.floors.length === 0)
      return new QuasiAffine(variables, this.floors, remapRow(this.row, variables, targets));
    const list = new FloorList(variables);
    return QuasiAffine.over(list, this.rowIn(list, variableImages(variables, targets)));
  }

  /** Replaces each variable `v` by `images[v]`, a form of `variables` new ones. */
  compose(variables: number, images: readonly QuasiAffine[]): QuasiAffine {
    const list = new FloorList(variables);
    return QuasiAffine.over(
      list,
      this.rowIn(
        list,
        images.map((image) => image.rowIn(list)),
      ),
    );
  }
}
