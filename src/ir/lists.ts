/** Lists whose inner shape does not vary. V8 throws optimised code away when it meets an array of a new shape. */

/** Cut from a longer list, so that it has the shape of the lists that it stands in for. */
export const NONE: readonly never[] = [null as never].slice(1);

/** `list.map(convert)`, whose own result has one shape before its caller is optimised and another after. */
export function mapped<T, U>(list: readonly T[], convert: (item: T, index: number) => U): U[] {
  const result = new Array<U>(list.length);
  for (let index = 0; index < list.length; index++) result[index] = convert(list[index], index);
  return result;
}
