/** Just enough of C's syntax to print a generated kernel, and to list the smaller kernels inside it. */

export interface Expr {
  readonly type: string;
  /** `$0`, `$1` and so on stand for the operands. */
  readonly text: string;
  readonly operands: readonly Expr[];
}

/** A line of C, which opens a block if it has a body. */
export interface Line {
  readonly code: Expr;
  readonly body?: readonly Line[];
  readonly otherwise?: readonly Line[];
  /** What its body needs in order to run once without it. */
  readonly once?: string;
  /** The variable that it declares or fills, and that others may not use without it. */
  readonly defines?: string;
}

export function expr(type: string, text: string, ...operands: Expr[]): Expr {
  return { type, text, operands };
}

export function line(text: string, ...operands: Expr[]): Line {
  return { code: expr("void", text, ...operands) };
}

export function isReal(type: string) {
  return type === "float" || type.endsWith("double");
}

export function printExpr({ text, operands }: Expr): string {
  return text.replace(/\$(\d)/g, (_, at) => printExpr(operands[at]));
}

export function printLines(lines: readonly Line[], indent = "  "): string {
  const block = (body) => `{\n${printLines(body, `${indent}  `)}${indent}}`;
  return lines
    .map(({ code, body, otherwise }) => {
      const parts = [printExpr(code), body && block(body), otherwise && `else ${block(otherwise)}`];
      return `${indent}${parts.filter(Boolean).join(" ")}\n`;
    })
    .join("");
}

function smallerOperands(whole: Expr): Expr[] {
  return whole.operands.flatMap((operand, at) => {
    const inner = operand.operands.map((part) =>
      part.type === operand.type ? part : expr(operand.type, `(${operand.type})$0`, part),
    );
    const size = printExpr(operand).length;
    return [...inner, expr(operand.type, "1"), ...smallerOperands(operand)]
      .filter((smaller) => printExpr(smaller).length < size)
      .map((smaller) => ({ ...whole, operands: whole.operands.with(at, smaller) }));
  });
}

/** Each has one line, one loop or one part of an expression less. */
export function smallerBlocks(lines: readonly Line[]): Line[][] {
  return lines.flatMap((one, at) => {
    const { code, body, otherwise, once, defines } = one;
    const later = lines.slice(at + 1).filter((other) => other.defines !== defines);
    const isNeeded = defines !== undefined && new RegExp(`\\b${defines}\\b`).test(printLines(later));
    const replacements: Line[][] = smallerOperands(code).map((smaller) => [{ ...one, code: smaller }]);
    if (defines === undefined) {
      replacements.push([]);
      if (body && once !== undefined)
        replacements.push([
          { ...line(""), body: once ? [{ ...line(once), defines: once.split(" ").at(-3) }, ...body] : body },
        ]);
      if (otherwise) replacements.push([{ ...one, otherwise: undefined }]);
      for (const part of ["body", "otherwise"])
        replacements.push(...smallerBlocks(one[part] ?? []).map((smaller) => [{ ...one, [part]: smaller }]));
    }
    const without = defines === undefined || isNeeded ? [] : [lines.filter((other) => other.defines !== defines)];
    return [...without, ...replacements.map((replacement) => lines.toSpliced(at, 1, ...replacement))];
  });
}
