/** Every name, private name and key that a function's text may use, and more. It takes no parser. */
export const wordsOf = (text: string): Set<string> => new Set(text.match(/#?[\p{ID_Start}$_][\p{ID_Continue}$]*/gu));
