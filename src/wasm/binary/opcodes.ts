/** The WebAssembly 2.0 instructions that we use, by their names in the text format. */

export type ValueType = "i32" | "i64" | "f32" | "f64" | "v128";
export const TYPE_CODES: Readonly<Record<ValueType, number>> = { i32: 127, i64: 126, f32: 125, f64: 124, v128: 123 };

export const Control = {
  unreachable: 0x00,
  block: 0x02,
  loop: 0x03,
  if: 0x04,
  end: 0x0b,
  br: 0x0c,
  brIf: 0x0d,
  brTable: 0x0e,
  return: 0x0f,
  drop: 0x1a,
  localGet: 0x20,
  localSet: 0x21,
  localTee: 0x22,
  /** The type of a block that takes and leaves nothing. */
  empty: 0x40,
} as const;

export interface Opcode {
  readonly name: string;
  readonly bytes: readonly number[];
  /** The result's type, where the name tells it. */
  readonly type: ValueType;
  /** It has an alignment and an offset. */
  readonly isAccess: boolean;
  readonly hasLane: boolean;
}

const COMPARE = "eq ne lt_s lt_u gt_s gt_u le_s le_u ge_s ge_u";
const FLOAT_COMPARE = "eq ne lt gt le ge";
const INTEGER = "clz ctz popcnt add sub mul div_s div_u rem_s rem_u and or xor shl shr_s shr_u rotl rotr";
const FLOAT = "abs neg ceil floor trunc nearest sqrt add sub mul div min max copysign";
const CONVERT = "convert_i32_s convert_i32_u convert_i64_s convert_i64_u";
const SATURATE = "trunc_sat_f32_s trunc_sat_f32_u trunc_sat_f64_s trunc_sat_f64_u";
const SIMD_FLOAT = "abs neg - sqrt add sub mul div min max pmin pmax";
const SHIFT_ADD = "shl shr_s shr_u add add_sat_s add_sat_u sub sub_sat_s sub_sat_u";
const EXTREMA = "min_s min_u max_s max_u";
const extend = (from: string): string =>
  `extend_low_${from}_s extend_high_${from}_s extend_low_${from}_u extend_high_${from}_u`;

/** By prefix byte. A number sets the next code, a word with a colon sets the family, and `-` skips a code. */
const listing = (): [number[], string][] => [
  [
    [],
    `0 unreachable 16 call call_indirect 27 select 35 global: get set 40 i32: load i64: load f32: load f64: load
     i32: load8_s load8_u load16_s load16_u 54 store i64: store f32: store f64: store i32: store8 store16
     65 i32: const i64: const f32: const f64: const i32: eqz ${COMPARE} i64: eqz ${COMPARE}
     f32: ${FLOAT_COMPARE} f64: ${FLOAT_COMPARE} i32: ${INTEGER} i64: ${INTEGER} f32: ${FLOAT} f64: ${FLOAT}
     i32: wrap_i64 172 i64: extend_i32_s extend_i32_u 178 f32: ${CONVERT} demote_f64 f64: ${CONVERT} promote_f32
     i32: reinterpret_f32 i64: reinterpret_f64 f32: reinterpret_i32 f64: reinterpret_i64 i32: extend8_s extend16_s`,
  ],
  [[0xfc], `0 i32: ${SATURATE} i64: ${SATURATE} 10 memory: copy fill`],
  [
    [0xfd],
    `0 v128: load load8x8_s load8x8_u load16x4_s load16x4_u load32x2_s load32x2_u
     load8_splat load16_splat load32_splat load64_splat store const i8x16: shuffle -
     splat i16x8: splat i32x4: splat i64x2: splat f32x4: splat f64x2: splat
     i8x16: - extract_lane_u replace_lane i16x8: - extract_lane_u replace_lane i32x4: extract_lane replace_lane
     i64x2: extract_lane replace_lane f32x4: extract_lane replace_lane f64x2: extract_lane replace_lane
     i8x16: ${COMPARE} i16x8: ${COMPARE} i32x4: ${COMPARE} f32x4: ${FLOAT_COMPARE} f64x2: ${FLOAT_COMPARE}
     v128: not and andnot or xor bitselect any_true load8_lane load16_lane load32_lane load64_lane
     store8_lane store16_lane store32_lane store64_lane load32_zero load64_zero
     f32x4: demote_f64x2_zero f64x2: promote_low_f32x4 i8x16: abs neg popcnt all_true bitmask narrow_i16x8_s -
     f32x4: ceil floor trunc nearest i8x16: ${SHIFT_ADD} f64x2: ceil floor i8x16: ${EXTREMA} f64x2: trunc
     128 i16x8: abs neg - all_true bitmask narrow_i32x4_s - ${extend("i8x16")} ${SHIFT_ADD}
     f64x2: nearest i16x8: mul ${EXTREMA}
     160 i32x4: abs neg - all_true bitmask 167 ${extend("i16x8")} shl shr_s shr_u add 177 sub 181 mul ${EXTREMA}
     192 i64x2: abs neg - all_true bitmask 199 ${extend("i32x4")} shl shr_s shr_u add 209 sub
     213 mul eq ne lt_s gt_s le_s ge_s 224 f32x4: ${SIMD_FLOAT} f64x2: ${SIMD_FLOAT}
     i32x4: trunc_sat_f32x4_s trunc_sat_f32x4_u f32x4: convert_i32x4_s convert_i32x4_u
     i32x4: trunc_sat_f64x2_s_zero trunc_sat_f64x2_u_zero f64x2: convert_low_i32x4_s convert_low_i32x4_u`,
  ],
];

function readListing(): Map<string, number[]> {
  const encodings = new Map<string, number[]>();
  for (const [prefix, text] of listing()) {
    let [family, code] = ["", 0];
    for (const word of text.split(/\s+/))
      if (word.endsWith(":")) family = `${word.slice(0, -1)}.`;
      else if (word[0] >= "0" && word[0] <= "9") code = Number(word);
      else {
        // After a prefix the code is a LEB128 number.
        encodings.set(family + word, prefix.length > 0 && code >= 128 ? [...prefix, code, 1] : [...prefix, code]);
        code++;
      }
  }
  return encodings;
}

function resultType(name: string): ValueType {
  if (/^...\.(eq|ne$|lt|gt|le|ge)|_true|bitmask|extract_lane_u/.test(name)) return "i32";
  return /^[if]\d\d\.|extract_lane/.test(name) ? (name.slice(0, 3) as ValueType) : "v128";
}

let encodings: Map<string, number[]> | undefined;
const opcodes = new Map<string, Opcode>();

export function hasOpcode(name: string): boolean {
  encodings ??= readListing();
  return encodings.has(name);
}

export function opcode(name: string): Opcode {
  const known = opcodes.get(name);
  if (known !== undefined) return known;
  encodings ??= readListing();
  const bytes = encodings.get(name);
  if (bytes === undefined) throw new Error(`WebAssembly has no instruction ${name}`);
  const made = {
    name,
    bytes,
    type: resultType(name),
    isAccess: /load|store/.test(name),
    hasLane: name.includes("_lane"),
  };
  opcodes.set(name, made);
  return made;
}
