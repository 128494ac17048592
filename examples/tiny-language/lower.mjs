// From forms to IR. Each variable gets a stack slot, and the optimiser turns the slots into SSA values.
import { constFloat, f64, functionType, IRBuilder, Module } from "loopwright";

const ARITHMETIC = new Map(Object.entries({ "+": "fadd", "-": "fsub", "*": "fmul", "/": "fdiv", "%": "frem" }));
const COMPARISONS = new Map(Object.entries({ "<": "olt", "=": "oeq" }));
const zero = constFloat(f64, 0);

function checkCount(name, operands, count) {
  if (operands.length !== count) throw new SyntaxError(`'${name}' takes ${count} operands, not ${operands.length}`);
}

class FunctionLowering {
  #slots = new Map();

  constructor(fn) {
    this.fn = fn;
    this.builder = new IRBuilder(fn.addBlock("entry"));
  }

  body(parameters, forms) {
    for (const [index, name] of parameters.entries()) this.builder.store(this.fn.args[index], this.slot(name));
    this.builder.ret(this.sequence(forms));
  }

  /** A variable starts at zero. Only slots in the entry block are promoted. */
  slot(name) {
    if (!this.#slots.has(name)) {
      const atEntry = new IRBuilder().atStart(this.fn.entry);
      this.#slots.set(name, atEntry.alloca(f64, name));
      atEntry.store(zero, this.#slots.get(name));
    }
    return this.#slots.get(name);
  }

  sequence(forms) {
    return forms.map((form) => this.value(form)).at(-1) ?? zero;
  }

  value(form) {
    if (typeof form === "string")
      return Number.isNaN(Number(form)) ? this.builder.load(f64, this.slot(form)) : constFloat(f64, Number(form));
    const [head, ...operands] = form;
    if (head === "if") return this.choice(operands);
    if (head === "while") return this.loop(operands);
    if (head === "set") return this.assignment(operands);
    return this.application(
      head,
      operands.map((operand) => this.value(operand)),
    );
  }

  application(name, values) {
    const { builder } = this;
    const callee = this.fn.module.getFunction(name);
    if (!callee && !ARITHMETIC.has(name) && !COMPARISONS.has(name)) throw new SyntaxError(`'${name}' is not defined`);
    checkCount(name, values, callee?.args.length ?? 2);
    if (callee) return builder.call(callee, values);
    if (ARITHMETIC.has(name)) return builder.binary(ARITHMETIC.get(name), ...values);
    return builder.uitofp(builder.fcmp(COMPARISONS.get(name), ...values), f64);
  }

  assignment(operands) {
    checkCount("set", operands, 2);
    const value = this.value(operands[1]);
    this.builder.store(value, this.slot(operands[0]));
    return value;
  }

  branch(condition, ifTrue, ifFalse) {
    this.builder.condBr(this.builder.fcmp("one", this.value(condition), zero), ifTrue, ifFalse);
  }

  choice(operands) {
    checkCount("if", operands, 3);
    const { builder, fn } = this;
    const [condition, ...arms] = operands;
    const starts = [fn.addBlock("then"), fn.addBlock("else")];
    const merge = fn.addBlock("merge");
    this.branch(condition, ...starts);
    const incoming = arms.map((arm, index) => {
      builder.atEnd(starts[index]);
      const value = this.value(arm);
      // An arm may end in another block than it started in.
      return { value, block: builder.br(merge).block };
    });
    return builder.atEnd(merge).phi(f64, incoming);
  }

  loop([condition = "0", ...forms]) {
    const { builder, fn } = this;
    const [test, body, exit] = ["test", "body", "exit"].map((name) => fn.addBlock(name));
    builder.br(test);
    builder.atEnd(test);
    this.branch(condition, body, exit);
    builder.atEnd(body);
    this.sequence(forms);
    builder.br(test);
    builder.atEnd(exit);
    return zero;
  }
}

/** The program is a list of `(define (name parameter...) form...)`. The host provides `print`. */
export function lower(program) {
  const module = new Module();
  module.declareFunction("print", functionType(f64, [f64]));
  // All are declared first, so that a function can call one that comes after it.
  const definitions = program.map(([keyword, signature, ...forms]) => {
    if (keyword !== "define" || !Array.isArray(signature)) throw new SyntaxError("expected (define (name ...) ...)");
    const [name, ...parameters] = signature;
    const types = parameters.map(() => f64);
    return { fn: module.addFunction(name, functionType(f64, types)), parameters, forms };
  });
  if (module.getFunction("main") === null) throw new SyntaxError("'main' is not defined");
  for (const { fn, parameters, forms } of definitions) new FunctionLowering(fn).body(parameters, forms);
  return module;
}
