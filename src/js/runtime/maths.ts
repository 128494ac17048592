/** The engine's own `Math`. */

export const hostMath = (name: string): ((...args: number[]) => number) => Reflect.get(Math, name);
