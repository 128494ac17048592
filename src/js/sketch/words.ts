import { ELEMENTS } from "../runtime/elements.ts";

/** The names that are taken for the built-in ones unless something is known to declare them. */
export const ASSUMED_NAMES: readonly string[] = ["Math", "Array", "undefined", "NaN", "Infinity", ...ELEMENTS.keys()];

/** Every name, private name and key that a function's text may use, and more. It takes no parser. */
export const wordsOf = (text: string): Set<string> => new Set(text.match(/#?[\p{ID_Start}$_][\p{ID_Continue}$]*/gu));
