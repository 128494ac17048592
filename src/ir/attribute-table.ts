/** The keyword attributes of LLVM 15 to 23: where each may stand, and what argument it takes. */

export type AttributePosition = "function" | "parameter" | "return";

export interface AttributeRule {
  readonly positions: readonly AttributePosition[];
  /** "list" is anything in parentheses; "optional" is a list or nothing. */
  readonly argument: "none" | "integer" | "type" | "list" | "optional";
  /** The only kind of value that it can describe, if there is one. */
  readonly on: "ptr" | "ptrs" | "int" | "ints" | null;
}

const rules = new Map<string, AttributeRule>();

function add(
  positions: AttributePosition[],
  argument: AttributeRule["argument"],
  on: AttributeRule["on"],
  names: string,
): void {
  const rule = { positions, argument, on };
  for (const name of names.split(/\s+/)) rules.set(name, rule);
}

function fill(): void {
  add(
    ["function"],
    "none",
    null,
    `alwaysinline argmemonly builtin cold convergent coro_elide_safe coro_only_destroy_when_complete
    disable_sanitizer_instrumentation flatten fn_ret_thunk_extern hot hybrid_patchable inaccessiblemem_or_argmemonly
    inaccessiblememonly inlinehint jumptable minsize mustprogress naked nobuiltin nocallback nocf_check
    nocreateundeforpoison nodivergencesource noduplicate noimplicitfloat noinline nomerge nonlazybind nooutline
    noipa noprofile norecurse noredzone noreturn nosanitize_bounds nosanitize_coverage nosync nounwind
    null_pointer_is_valid optdebug optforfuzzing optnone optsize presplitcoroutine returns_twice safestack
    sanitize_address sanitize_alloc_token sanitize_hwaddress sanitize_memory sanitize_memtag
    sanitize_numerical_stability sanitize_realtime sanitize_realtime_blocking sanitize_thread sanitize_type
    shadowcallstack skipprofile speculatable speculative_load_hardening ssp sspreq sspstrong strictfp willreturn`,
  );
  add(["function"], "list", null, "allockind allocsize denormal_fpenv memory vscale_range");
  add(["function"], "optional", null, "uwtable");
  add(["function", "parameter"], "none", "ptr", "readnone readonly writeonly");
  add(["function", "parameter"], "none", null, "nofree");
  add(["function", "parameter"], "type", "ptr", "preallocated");
  add(["function", "parameter", "return"], "integer", null, "alignstack");
  add(["function", "parameter", "return"], "integer", "ptrs", "align");
  add(["parameter"], "none", null, "immarg returned swiftasync swiftself");
  add(["parameter"], "none", "int", "allocalign");
  add(["parameter"], "none", "ptr", "allocptr dead_on_unwind nest nocapture swifterror writable");
  add(["parameter"], "optional", "ptr", "dead_on_return");
  add(["parameter"], "type", "ptr", "byref byval elementtype inalloca sret");
  add(["parameter"], "list", "ptr", "captures initializes");
  add(["parameter", "return"], "none", null, "inreg noext noundef");
  add(["parameter", "return"], "none", "int", "signext zeroext");
  add(["parameter", "return"], "none", "ptr", "noalias nonnull");
  add(["parameter", "return"], "integer", "ptr", "dereferenceable dereferenceable_or_null");
  add(["parameter", "return"], "list", null, "nofpclass");
  add(["parameter", "return"], "list", "ints", "range");
}

export function attributeRule(name: string): AttributeRule | null {
  if (rules.size === 0) fill();
  return rules.get(name) ?? null;
}
