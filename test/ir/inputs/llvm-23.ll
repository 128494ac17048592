module asm(target_features: "+sse2", target_cpu: "x86-64")
    "nop"
    "nop"
module asm "ret"

@byte = global b8 -3
@bytes = global [2 x b8] c"ab"
@lanes = global <2 x b32> <b32 1, b32 2>
@halves = global [3 x half] [half 9.997550e-02, half -inf, half f0x3555]
@floats = global [4 x float] [float 1.000000e-01, float 1.401300e-45, float +snan(0x12), float -qnan]
@doubles = global [3 x double] [double f0x400921FB54442D18, double -0x1.8p-3, double +nan(0x7)]
@extended = global [3 x x86_fp80] [x86_fp80 1.000000e+4000, x86_fp80 -nan(0x3), x86_fp80 -0.0]
@pairs = global [3 x ppc_fp128] [ppc_fp128 -0.1, ppc_fp128 1.000000e+30, ppc_fp128 0.0]

define float @f(ptr %p, <4 x float> %v, i32 %i) #0 align 4 prefalign(32) {
-inf:
  %word = load b64, ptr %p
  %q = bitcast b64 %word to ptr
  store b32 7, ptr %q
  %old = atomicrmw volatile elementwise fadd ptr %p, <4 x float> %v monotonic
  %most = atomicrmw fmaximumnum ptr %p, float +inf monotonic
  %signed = sitofp nsz i32 %i to float
  %unsigned = uitofp fast nneg i32 %i to float
  %result = call float @llvm.maxnum.f32(float noundef f0x3EAAAAAB, float -inf)
  ret float %result
}

declare float @llvm.maxnum.f32(float, float)

attributes #0 = { flatten noipa denormal_fpenv(preservesign|ieee, float: dynamic) memory(target_mem: read) }
