/** A test for the names in a list, which white space parts. A name that ends in `*` stands for all that start so. */
export function listed(text: string): (name: string) => boolean {
  const words = text.trim().split(/\s+/);
  const names = new Set(words);
  const stems = words.filter((word) => word.endsWith("*")).map((word) => word.slice(0, -1));
  return (name) => names.has(name) || stems.some((stem) => name.startsWith(stem));
}
