/** Transforms the modules of a program that is being built, so that its kernels come with their WebAssembly. */
import { statSync } from "node:fs";
import { dirname } from "node:path";
import type MagicString from "magic-string";
import type { Kernels } from "../js/build/record.ts";
import { warningFor, warningOf } from "../js/directive.ts";
import { isRefusal } from "../js/runtime/variant.ts";
import { freeNamesOf } from "../js/transform/free-names.ts";
import { instrument, literal, RUNTIME } from "../js/transform/instrument.ts";
import { type FunctionSite, idOf, isClassNode, type KernelSite, obstacleTo, Survey } from "../js/transform/survey.ts";
import { digestOf, functionsIn, KernelBuilder } from "./build-kernel.ts";
import { Modules } from "./modules.ts";
import { definitionOf } from "./on-load.ts";
import type { BuildOptions } from "./options.ts";
import { findRecord, readRecord, splitId } from "./records.ts";
import { mayHaveKernels } from "./selection.ts";

export const RUNTIME_MODULE = "loopwright/runtime";

export interface Transformed {
  readonly code: MagicString;
  readonly warnings: readonly string[];
  /** The other modules that the result depends on. */
  readonly sources: readonly string[];
}

export function isCommonJS({ file, program }: Survey): boolean {
  if (program.body.some(({ type }) => /^(Import|Export)/.test(type)) || /\.m[jt]s$/.test(file)) return false;
  const globals = freeNamesOf(program);
  return /\.c[jt]s$/.test(file) || ["require", "module", "exports"].some((name) => globals.has(name));
}

function importedRuntime(survey: Survey): string {
  if (isCommonJS(survey)) return `function ${RUNTIME}(){return require("${RUNTIME_MODULE}")}`;
  return `import * as $lwRuntime from "${RUNTIME_MODULE}";function ${RUNTIME}(){return $lwRuntime}`;
}

export class Builder {
  private readonly records = new Map<string, { readonly changed: number; readonly kernels: Kernels }>();
  private readonly recordFiles = new Map<string, string | undefined>();
  /** The ids of the functions that built code stands for, or that a record says it may. */
  private readonly helpers = new Set<string>();
  private readonly helperFiles = new Set<string>();
  /** For each module that has been through, the helpers that were known by then. */
  private readonly passed = new Map<string, number>();

  /** `runtime` gives the statements that declare the runtime in a module. */
  constructor(
    private readonly options: BuildOptions,
    private readonly runtime: (survey: Survey) => string = importedRuntime,
  ) {}

  private addHelper(id: string): void {
    this.helpers.add(id);
    this.helperFiles.add(splitId(id)[0]);
  }

  /** At the start of each build of a watcher: a record may have appeared. */
  restart(): void {
    this.recordFiles.clear();
    this.passed.clear();
  }

  recordFileFor(module: string): string | undefined {
    const folder = dirname(module);
    if (!this.recordFiles.has(folder)) this.recordFiles.set(folder, this.options.record ?? findRecord(folder));
    return this.recordFiles.get(folder);
  }

  private recordFor(module: string): Kernels | undefined {
    const file = this.recordFileFor(module);
    if (file === undefined) return undefined;
    const changed = statSync(file).mtimeMs;
    if (this.records.get(file)?.changed !== changed) {
      const kernels = readRecord(file);
      this.records.set(file, { changed, kernels });
      for (const { id } of functionsIn(kernels)) if (id !== undefined) this.addHelper(id);
    }
    return this.records.get(file)?.kernels;
  }

  /** A function that is known only from annotations is found with its kernel, which may be too late to mark it. */
  private isTooLate(id: string): boolean {
    const known = this.passed.get(splitId(id)[0]);
    return known !== undefined && [...this.helpers].indexOf(id) >= known;
  }

  /** Undefined if nothing is to change. Throws a `LocatedError` for a module or a record that cannot be read. */
  transform(text: string, file: string): Transformed | undefined {
    const recorded = this.recordFor(file);
    this.passed.set(file, this.helpers.size);
    if (!mayHaveKernels(text) && !this.helperFiles.has(file)) return undefined;
    const survey = new Survey(text, file);
    const modules = new Modules(survey);
    const kernels = new Map<KernelSite, string>();
    const warnings: string[] = [];
    for (const kernel of survey.kernels) {
      const [definition, obstacle] = [definitionOf(survey, kernel), obstacleTo(kernel)];
      const warn = (reason: string): void => void warnings.push(warningFor(file, definition.line, kernel.name, reason));
      const result = obstacle ?? new KernelBuilder(kernel, survey, modules).build(recorded?.[definition.id]);
      if (typeof result === "string") warn(result);
      else if (isRefusal(result)) warnings.push(warningOf(definition, result));
      else {
        kernels.set(kernel, literal(result.built));
        for (const id of result.helpers) this.addHelper(id);
        this.passed.set(file, this.helpers.size);
        const late = result.helpers.find((id) => this.isTooLate(id));
        if (late) warn(`its helper ${late} was bundled before it; run 'loopwright tune -- <command>' to record that`);
      }
    }
    const isHelper = (site: FunctionSite): boolean => this.helpers.has(idOf(survey, site));
    const isMarked = (site: FunctionSite): boolean =>
      isHelper(site) ||
      (isClassNode(site.node) &&
        survey.sites.some(
          (member) =>
            member.around[2] === site.node &&
            (isHelper(member) || survey.kernels.some(({ node }) => node === member.node)),
        ));
    const about = (site: FunctionSite): { text: string } | undefined =>
      isMarked(site) ? { text: digestOf(survey.textOf(site)) } : undefined;
    const isChanged = kernels.size > 0 || survey.sites.some(isHelper);
    const code = instrument(
      survey,
      isChanged ? { runtime: this.runtime(survey), kernels, about } : { runtime: "", kernels, about: () => undefined },
    );
    const others = [...modules.surveys].flatMap(([other, found]) => (found && other !== file ? [other] : []));
    return { code, warnings, sources: others };
  }
}
