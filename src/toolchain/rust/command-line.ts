/** What a command line of rustc asks for. Rustc prints no plan, as clang does, so we have to read it. */
import { responseTextOf } from "../response-files.ts";

/** The options that take a value, which may be the next word. */
const TAKES_VALUE =
  /^(-[CZoLlAWDF]|--(codegen|cfg|check-cfg|crate-(type|name)|edition|emit|print|out-dir|explain|target|allow|warn|force-warn|deny|forbid|cap-lints|extern|sysroot|error-format|json|color|diagnostic-width|remap-path-(prefix|scope)|env-set))$/;

/** The `-C` options whose whole effect is in the IR or on the linker, and those that we attend to. */
const UNDERSTOOD = new Set(
  `codegen-units collapse-macro-debuginfo debug-assertions debuginfo default-linker-libraries dwarf-version embed-bitcode
  extra-filename force-frame-pointers force-unwind-tables incremental jump-tables link-arg link-args link-dead-code
  link-self-contained linker linker-features linker-flavor linker-plugin-lto lto metadata no-redzone no-vectorize-loops
  no-vectorize-slp opt-level overflow-checks panic prefer-dynamic relocation-model relro-level rpath split-debuginfo strip
  symbol-mangling-version target-cpu target-feature`.split(/\s+/),
);

interface Option {
  /** Such as "--emit", or "-C lto" for a codegen option; "" for the source file. */
  readonly name: string;
  readonly value: string;
  /** As it was written. */
  readonly words: readonly string[];
}

/** `args` with the lines of each `@file` in its place. */
export function expandArgumentFiles(args: readonly string[]): string[] {
  return args.flatMap((arg) => {
    const text = arg.startsWith("@") ? responseTextOf(arg.slice(1)) : undefined;
    return text === undefined ? [arg] : (text.match(/.*\r?\n|.+/g) ?? []).map((line) => line.replace(/\r?\n$/, ""));
  });
}

function optionOf(flag: string, value: string, words: readonly string[]): Option {
  if (flag === "-O") return { name: "-C opt-level", value: "3", words };
  if (flag === "-g") return { name: "-C debuginfo", value: "2", words };
  if (flag !== "-C" && flag !== "--codegen") return { name: flag, value, words };
  const [name, setting = "yes"] = value.split(/=(.*)/s);
  return { name: `-C ${name.replaceAll("_", "-")}`, value: setting, words };
}

export class RustcCommandLine {
  private readonly options: Option[] = [];

  constructor(readonly args: readonly string[]) {
    const rest = args.toReversed();
    for (let arg = rest.pop(); arg !== undefined; arg = rest.pop()) {
      const [, flag, joined] = /^(--[^=]+)=(.*)$/s.exec(arg) ?? /^(-[CZoLlAWDF])(.+)$/s.exec(arg) ?? [];
      if (flag !== undefined) this.options.push(optionOf(flag, joined, [arg]));
      else if (arg === "-" || !arg.startsWith("-")) this.options.push(optionOf("", arg, [arg]));
      else {
        const next = TAKES_VALUE.test(arg) ? rest.splice(-1) : [];
        this.options.push(optionOf(arg, next[0] ?? "", [arg, ...next]));
      }
    }
  }

  values(name: string): string[] {
    return this.options.filter((option) => option.name === name).map(({ value }) => value);
  }

  value(name: string): string | undefined {
    return this.values(name).at(-1);
  }

  isOn(name: string, byDefault = false): boolean {
    const value = this.value(name);
    return value === undefined ? byDefault : !["n", "no", "off", "false", "none", "0"].includes(value);
  }

  without(...names: readonly string[]): string[] {
    return this.options.flatMap(({ name, words }) => (names.includes(name) ? [] : words));
  }

  get source(): string | undefined {
    return this.value("");
  }

  /** Each as `kind` or `kind=path`. */
  get emitted(): string[] {
    return (this.values("--emit").join() || "link").split(",");
  }

  get isForSpeed(): boolean {
    return ["2", "3"].includes(this.value("-C opt-level") ?? "");
  }

  get asksForVersion(): boolean {
    return this.options.some(({ name }) => /^(--version|-v*Vv*)$/.test(name));
  }

  /** Whether it builds one crate, with no option that clang's back end would have to know of. */
  get isPlainBuild(): boolean {
    const isUnderstood = ({ name }: Option): boolean =>
      name.startsWith("-C ") ? UNDERSTOOD.has(name.slice(3)) : !/^(-Z|-h|--|--(help|print|explain))$/.test(name);
    const outputs = this.emitted.map((output) => output.split("=")[0]);
    return (
      this.values("").length === 1 &&
      !this.asksForVersion &&
      this.options.every(isUnderstood) &&
      outputs.includes("link") &&
      outputs.every((kind) => ["link", "metadata", "dep-info"].includes(kind)) &&
      ![this.value("-o"), ...this.emitted].some((output) => /(^|=)-$/.test(output ?? "")) &&
      ["pic", "pie", "static"].includes(this.value("-C relocation-model") ?? "pic") &&
      !(this.isOn("-C split-debuginfo") && this.isOn("-C debuginfo"))
    );
  }
}
