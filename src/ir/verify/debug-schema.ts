/**
 * The fields of the tagged metadata nodes of LLVM 15 to 23. `name:kind` is a field, and `name!:kind` a required one.
 * Kinds: s string; b boolean; h, w and u unsigned, of 16, 32 and 64 bits; i any integer; n metadata or null;
 * N metadata; x metadata, null or an integer; t a DWARF tag and e another enumerator, or its number; f flags.
 */
const PLACE = "scope:n file:n line:w";
const SIZE = "size:x align:w";
const BOUNDS = "count:x lowerBound:x upperBound:x stride:x";

const SCHEMAS: Readonly<Record<string, string>> = {
  DILocation: "line:w column:h scope!:N inlinedAt:n isImplicitCode:b atomGroup:u atomRank:u",
  DIAssignID: "",
  GenericDINode: "tag!:t header:s operands:n",
  DISubrange: BOUNDS,
  DIGenericSubrange: BOUNDS,
  DISubrangeType: `name:s ${PLACE} baseType:n ${SIZE} flags:f lowerBound:x upperBound:x stride:x bias:x`,
  DIEnumerator: "name!:s value!:i isUnsigned:b",
  DIBasicType: `tag:t name:s ${SIZE} dataSize:u encoding:e num_extra_inhabitants:u flags:f`,
  DIFixedPointType: `tag:t name:s ${SIZE} encoding:e flags:f kind:e factor:i numerator:i denominator:i`,
  DIStringType: `tag:t name:s stringLength:n stringLengthExpression:n stringLocationExpression:n ${SIZE} encoding:e`,
  DIDerivedType: `tag!:t name:s ${PLACE} baseType!:n ${SIZE} offset:x flags:f extraData:n dwarfAddressSpace:u annotations:n
    ptrAuthKey:u ptrAuthIsAddressDiscriminated:b ptrAuthExtraDiscriminator:u ptrAuthIsaPointer:b
    ptrAuthAuthenticatesNullValues:b`,
  DICompositeType: `tag!:t name:s ${PLACE} baseType:n ${SIZE} offset:x flags:f elements:n runtimeLang:e enumKind:e
    vtableHolder:n templateParams:n identifier:s discriminator:n dataLocation:n associated:n allocated:n rank:x
    annotations:n num_extra_inhabitants:u specification:n bitStride:n`,
  DISubroutineType: "flags:f cc:e types!:n",
  DIFile: "filename!:s directory!:s checksumkind:e checksum:s source:s",
  DICompileUnit: `language:e sourceLanguageName:e sourceLanguageVersion:u file!:N producer:s isOptimized:b flags:s
    runtimeVersion:u splitDebugFilename:s emissionKind:e enums:n retainedTypes:n globals:n imports:n macros:n dwoId:u
    splitDebugInlining:b debugInfoForProfiling:b nameTableKind:e rangesBaseAddress:b sysroot:s sdk:s
    dialect:e`,
  DISubprogram: `${PLACE} name:s linkageName:s type:n isLocal:b isDefinition:b scopeLine:w containingType:n virtuality:e
    virtualIndex:u thisAdjustment:i flags:f spFlags:f isOptimized:b unit:n templateParams:n declaration:n
    retainedNodes:n thrownTypes:n annotations:n targetFuncName:s keyInstructions:b`,
  DILexicalBlock: "scope!:N file:n line:w column:u",
  DILexicalBlockFile: "scope!:N file:n discriminator!:u",
  DICommonBlock: "scope!:n declaration:n name:s file:n line:w",
  DINamespace: "scope!:n name:s exportSymbols:b",
  DIMacro: "type!:e line:w name!:s value:s",
  DIMacroFile: "type:e line:w file!:n nodes:n",
  DIModule: "scope!:n name!:s configMacros:s includePath:s apinotes:s file:n line:w isDecl:b",
  DITemplateTypeParameter: "name:s type!:n defaulted:b",
  DITemplateValueParameter: "tag:t name:s type:n defaulted:b value!:n",
  DIGlobalVariable: `name:s ${PLACE} linkageName:s type:n isLocal:b isDefinition:b templateParams:n declaration:n align:w
    annotations:n`,
  DILocalVariable: "scope!:N name:s arg:h file:n line:w type:n flags:f align:w annotations:n",
  DILabel: "scope!:N name!:s file!:n line!:w column:u isArtificial:b coroSuspendIdx:u",
  DIGlobalVariableExpression: "var!:n expr!:n",
  DIObjCProperty: "name:s file:n line:w setter:s getter:s attributes:u type:n",
  DIImportedEntity: "tag!:t scope!:n entity:n file:n line:w name:s elements:n",
};

export interface FieldRule {
  readonly kind: string;
  readonly required: boolean;
}

/** Null for an unknown tag. */
export function fieldRules(tag: string): Map<string, FieldRule> | null {
  if (!Object.hasOwn(SCHEMAS, tag)) return null;
  const fields = [...SCHEMAS[tag].matchAll(/(\w+)(!?):(\w)/g)];
  return new Map(fields.map(([, name, required, kind]) => [name, { kind, required: required !== "" }]));
}

const FLAGS = `Zero Private Protected Public FwdDecl AppleBlock ReservedBit4 Virtual Artificial Explicit Prototyped
  ObjcClassComplete ObjectPointer Vector StaticMember LValueReference RValueReference ExportSymbols SingleInheritance
  MultipleInheritance VirtualInheritance IntroducedVirtual BitField NoReturn TypePassByValue TypePassByReference
  EnumClass Thunk NonTrivial BigEndian LittleEndian AllCallsDescribed IndirectVirtualBase NameIsSimplified`;
const SUBPROGRAM_FLAGS =
  "Zero Virtual PureVirtual LocalToUnit Definition Optimized Pure Elemental Recursive MainSubprogram Deleted ObjCDirect";
const alternatives = (names: string): string => `(?:${names.replace(/\s+/g, "|")})`;

export const FLAG = new RegExp(`^(?:\\d+|DIFlag${alternatives(FLAGS)}|DISPFlag${alternatives(SUBPROGRAM_FLAGS)})$`);

/** Those of DWARF 5 and its registry. A vendor's own start with its name in capitals. */
const TAGS = `null access_declaration call_site(?:_parameter)? catch_block class_template common_(?:block|inclusion)
  condition constant dwarf_procedure entry_point enumerator form(?:al_parameter|at_label) friend function_template
  generic_subrange imported_(?:declaration|module) inheritance inlined_subroutine label lexical_block member module
  namelist(?:_item)? namespace subprogram template_(?:alias|type_parameter|value_parameter) try_block typedef
  unspecified_parameters variable variant(?:_part)? with_stmt (?:compile|imported|partial|skeleton|type)_unit
  (?:array|atomic|base|class|coarray|const|dynamic|enumeration|file|immutable|interface|packed|pointer|ptr_to_member
  reference|restrict|rvalue_reference|set|shared|string|structure|subrange|subroutine|thrown|union|unspecified
  volatile)_type [A-Z]+_\\w+`;
const LANGUAGES = `Ada\\d+ Assembly BLISS C\\d* CPP_for_OpenCL C_plus_plus(?:_\\d+)? C_sharp Cobol\\d+ Crystal D Dylan
  Fortran\\d+ GLSL(?:_ES)? Go HIP HLSL Haskell Hylo Java Julia Kotlin Metal Mips_Assembler Modula[23] Mojo Move OCaml
  ObjC(?:_plus_plus)? OpenCL(?:_CPP)? PLI Pascal83 Python RenderScript Ruby Rust SYCL Swift UPC Zig [A-Z]+_\\w+`;
const OTHER_ENUMERATORS = `DW_(?:ATE|LLVM_LANG|LNAME|CC|VIRTUALITY|MACINFO|APPLE_ENUM_KIND)_\\w+ CSK_(?:MD5|SHA1|SHA256)
  NoDebug FullDebug LineTablesOnly DebugDirectivesOnly Default GNU None Apple Binary Decimal Rational`;

export const TAG = new RegExp(`^DW_TAG_${alternatives(TAGS)}$`);
export const ENUMERATOR = new RegExp(`^(?:DW_LANG_${alternatives(LANGUAGES)}|${alternatives(OTHER_ENUMERATORS)})$`);
