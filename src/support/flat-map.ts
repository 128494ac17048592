/** `list.flatMap(expand)`, which takes V8 seven times as long on short lists. */
export function flatMap<T, U>(list: readonly T[], expand: (item: T, index: number) => readonly U[]): U[] {
  const result: U[] = [];
  for (let index = 0; index < list.length; index++) {
    const part = expand(list[index], index);
    for (let at = 0; at < part.length; at++) result.push(part[at]);
  }
  return result;
}
