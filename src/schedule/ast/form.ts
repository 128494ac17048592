/**
 * Sparse quasi-affine forms, the working material of AST generation.
 *
 * A form names its variables instead of numbering them, so a constraint found deep in a nest is still the same
 * constraint when it is hoisted out, and `floor(e / d)` is the same variable wherever it turns up.
 * Used as a constraint, a form means `form >= 0`.
 */
import { add, addProduct, exactDiv, floorDiv, gcd, type Int, mod, mul, neg, sub } from "../../presburger/int.ts";

export interface Variable {
  /** Equal keys mean the same variable. */
  readonly key: string;
  /** The schedule depth at which its value becomes known: -1 for a parameter, `HIDDEN` for one not scanned yet. */
  readonly level: number;
  /** How deep the divisions in it nest. */
  readonly nesting: number;
  /** Set when it stands for `floor(dividend / divisor)`. A dividend never has hidden variables. */
  readonly division: Division | undefined;
}

export interface Division {
  readonly dividend: Form;
  readonly divisor: Int;
}

export interface Term {
  readonly variable: Variable;
  readonly coefficient: Int;
}

export const PARAMETER = -1;
export const HIDDEN = 1 << 20;

/** A variable whose key is its name in the generated code. */
export function namedVariable(name: string, level: number): Variable {
  return { key: name, level, nesting: 0, division: undefined };
}

/** What the loop at `depth` counts: its iterator, or the number of its step when it has a stride. */
export function loopVariable(depth: number): Variable {
  return namedVariable(`@${depth}`, depth);
}

export function hiddenVariable(index: number): Variable {
  return namedVariable(`#${index}`, HIDDEN);
}

/** Negative when `a` comes first in a form: the variables that become known last lead. */
function compareVariables(a: Variable, b: Variable): number {
  return b.level - a.level || b.nesting - a.nesting || (a.key === b.key ? 0 : a.key < b.key ? 1 : -1);
}

export class Form {
  private cachedKey: string | undefined = undefined;
  private cachedOpposite: Form | undefined = undefined;

  constructor(
    /** In the order of `compareVariables`, with no zero coefficient. */
    readonly terms: readonly Term[],
    readonly constant: Int,
  ) {}

  static of(variable: Variable, coefficient: Int = 1): Form {
    return new Form([{ variable, coefficient }], 0);
  }

  static integer(value: Int): Form {
    return new Form([], value);
  }

  /** From terms in any order, each with a variable of its own. */
  static sorting(terms: Term[], constant: Int): Form {
    terms.sort((a, b) => compareVariables(a.variable, b.variable));
    return new Form(terms, constant);
  }

  /** Shared by the forms that differ only in their constants. */
  get key(): string {
    if (this.cachedKey === undefined) {
      let key = "";
      for (const { variable, coefficient } of this.terms) key += `${coefficient}*${variable.key} `;
      this.cachedKey = key;
    }
    return this.cachedKey;
  }

  get level(): number {
    return this.terms.length === 0 ? PARAMETER : this.terms[0].variable.level;
  }

  equals(other: Form): boolean {
    return this.constant === other.constant && this.key === other.key;
  }

  /** Uses inside divisions do not count. */
  coefficientOf(variable: Variable): Int {
    for (const term of this.terms) if (term.variable.key === variable.key) return term.coefficient;
    return 0;
  }

  negated(): Form {
    this.cachedOpposite ??= this.times(-1);
    return this.cachedOpposite;
  }

  /** The constraint that holds exactly where this one does not. */
  complement(): Form {
    return this.negated().shifted(-1);
  }

  shifted(amount: Int): Form {
    if (amount === 0) return this;
    const result = new Form(this.terms, add(this.constant, amount));
    result.cachedKey = this.cachedKey;
    return result;
  }

  times(factor: Int): Form {
    if (factor === 1) return this;
    if (factor === 0) return Form.integer(0);
    const terms = this.terms.map(({ variable, coefficient }) => ({ variable, coefficient: mul(coefficient, factor) }));
    return new Form(terms, mul(this.constant, factor));
  }

  /** `this + factor * other`. */
  plus(other: Form, factor: Int = 1): Form {
    if (factor === 0) return this;
    const own = this.terms;
    const terms: Term[] = [];
    let at = 0;
    for (const { variable, coefficient } of other.terms) {
      while (at < own.length && compareVariables(own[at].variable, variable) < 0) terms.push(own[at++]);
      const shared = at < own.length && own[at].variable.key === variable.key;
      const sum = addProduct(shared ? own[at++].coefficient : 0, factor, coefficient);
      if (sum !== 0) terms.push({ variable, coefficient: sum });
    }
    while (at < own.length) terms.push(own[at++]);
    return new Form(terms, addProduct(this.constant, factor, other.constant));
  }

  without(variable: Variable): Form {
    return new Form(
      this.terms.filter((term) => term.variable.key !== variable.key),
      this.constant,
    );
  }

  /** The greatest common divisor of the coefficients. */
  content(): Int {
    let common: Int = 0;
    for (let i = 0; i < this.terms.length && common !== 1; i++) common = gcd(common, this.terms[i].coefficient);
    return common;
  }

  /** `floor(this / divisor)`, where `divisor` divides every coefficient. */
  dividedBy(divisor: Int): Form {
    if (divisor === 1) return this;
    return new Form(
      this.terms.map(({ variable, coefficient }) => ({ variable, coefficient: exactDiv(coefficient, divisor) })),
      floorDiv(this.constant, divisor),
    );
  }

  /** The same constraint over the integers, in lowest terms. */
  tightened(): Form {
    return this.terms.length === 0 ? this : this.dividedBy(this.content());
  }

  /** With `value` in place of `variable`, inside divisions too. The form itself when nothing changes. */
  substituted(variable: Variable, value: Form): Form {
    let result: Form = this;
    let added: Form | undefined;
    for (const { variable: own, coefficient } of this.terms) {
      if (own.level < variable.level) break;
      let image = own.key === variable.key ? value : undefined;
      if (own.division) {
        const dividend = own.division.dividend.substituted(variable, value);
        if (dividend !== own.division.dividend) image = floorOf(dividend, own.division.divisor);
      }
      if (image === undefined) continue;
      result = result.without(own);
      added = added ? added.plus(image, coefficient) : image.times(coefficient);
    }
    return added ? result.plus(added) : this;
  }
}

/** The coefficients reduced into `(-modulus / 2, modulus / 2]`, and the constant into `[0, modulus)`. */
export function residueOf(form: Form, modulus: Int): Form {
  const terms: Term[] = [];
  for (const { variable, coefficient } of form.terms) {
    const rest = mod(coefficient, modulus);
    if (rest !== 0) terms.push({ variable, coefficient: mul(rest, 2) > modulus ? sub(rest, modulus) : rest });
  }
  return new Form(terms, mod(form.constant, modulus));
}

/** `floor(dividend / divisor)` for a positive divisor, in a normal form that lets equal divisions share a variable. */
export function floorOf(dividend: Form, divisor: Int): Form {
  const common = gcd(dividend.content(), divisor);
  if (common === divisor) return dividend.dividedBy(divisor);
  if (common !== 1) return floorOf(dividend.dividedBy(common), exactDiv(divisor, common));
  const residue = residueOf(dividend, divisor);
  const whole = dividend.plus(residue, -1).dividedBy(divisor);
  const { variable, coefficient } = residue.terms[0];
  if (coefficient < 0) return whole.plus(ceilOf(residue.negated(), divisor), -1);
  if (variable.division && coefficient === 1) {
    // floor((floor(e / a) + f) / b) is floor((e + a f) / (a b)).
    const inner = variable.division;
    const flattened = inner.dividend.plus(residue.without(variable), inner.divisor);
    return whole.plus(floorOf(flattened, mul(inner.divisor, divisor)));
  }
  const quotient: Variable = {
    key: `(${residue.key}${residue.constant})/${divisor}`,
    level: variable.level,
    nesting: variable.nesting + 1,
    division: { dividend: residue, divisor },
  };
  return whole.plus(Form.of(quotient));
}

export function ceilOf(dividend: Form, divisor: Int): Form {
  return floorOf(dividend.shifted(sub(divisor, 1)), divisor);
}

/** The two constraints that make `quotient` equal to `floor(dividend / divisor)`. */
export function divisionRows(quotient: Form, { dividend, divisor }: Division): [Form, Form] {
  const remainder = dividend.plus(quotient, neg(divisor));
  return [remainder, remainder.complement().shifted(divisor)];
}
