// Inline PTX as libraries and tuned kernels write it.
#include "digest.cuh"

#define WORD(text)                                         \
  show(#text, [] __device__(const Inputs& in) {            \
    unsigned d;                                            \
    asm(text : "=r"(d) : "r"(in.a), "r"(in.b), "r"(in.c)); \
    return d;                                              \
  })
#define REAL(text)                                         \
  show(#text, [] __device__(const Inputs& in) {            \
    float d;                                               \
    asm(text : "=f"(d) : "f"(in.x), "f"(in.y), "f"(in.z)); \
    return d;                                              \
  })

__device__ unsigned through_shared(unsigned a) {
  __shared__ __align__(16) unsigned tile[132];
  const unsigned own = __cvta_generic_to_shared(tile + threadIdx.x);
  asm volatile("st.shared.u32 [%0], %1;" ::"r"(own), "r"(a) : "memory");
  asm volatile("red.shared.add.u32 [%0], 5;" ::"r"(own) : "memory");
  __syncthreads();
  unsigned first, second;
  asm volatile(
      "{ .reg .u64 wide; .reg .u32 at; cvta.to.shared.u64 wide, %2; cvt.u32.u64 at, wide; ld.shared.v2.u32 {%0, %1}, "
      "[at + 8]; }"
      : "=r"(first), "=r"(second)
      : "l"(tile)
      : "memory");
  return first + 3 * second + __isShared(tile) + 2 * __isGlobal(tile);
}

__device__ unsigned copied_in_the_background(const Inputs& in) {
  __shared__ unsigned tile[128];
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4; cp.async.commit_group; cp.async.wait_group 0;" ::"r"(
                   unsigned(__cvta_generic_to_shared(tile + threadIdx.x))),
               "l"(&in.c)
               : "memory");
  __syncthreads();
  return tile[127 - threadIdx.x];
}

int main() {
  WORD("vabsdiff4.u32.u32.u32.add %0, %1, %2, %3;");
  WORD("vabsdiff2.s32.s32.s32.sat %0, %1, %2, %3;");
  WORD("vadd4.u32.u32.u32.sat %0, %1, %2, %3;");
  WORD("vsub4.s32.s32.s32 %0, %1, %2, %3;");
  WORD("vmin2.s32.s32.s32 %0, %1, %2, %3;");
  WORD("vavrg4.u32.u32.u32 %0, %1, %2, %3;");
  WORD("dp4a.s32.u32 %0, %1, %2, %3;");
  WORD("dp2a.hi.s32.s32 %0, %1, %2, %3;");
  WORD("sad.s32 %0, %1, %2, %3;");
  WORD("mad24.lo.s32 %0, %1, %2, %3;");
  WORD("mul24.hi.u32 %0, %1, %2;");
  WORD("add.sat.s32 %0, %1, %2;");
  WORD("bfind.shiftamt.u32 %0, %2;");
  WORD("bmsk.clamp.b32 %0, %1, %2;");
  WORD("cnot.b32 %0, %1;");
  WORD("slct.u32.s32 %0, %1, %2, %3;");
  WORD("set.lt.u32.s32 %0, %1, %2;");
  WORD("{ .reg .pred p, q; setp.lt.u32 p, %1, %2; setp.gt.and.s32 q, %1, %3, !p; selp.u32 %0, 1, 2, q; }");
  WORD(
      "{ .reg .pred p; .reg .u32 n; and.b32 n, %3, 7; mov.u32 %0, 0;\n again: add.u32 %0, %0, n; setp.eq.u32 p, n, 0; "
      "@p bra done; sub.u32 n, n, 1; bra again;\n done: }");
  WORD("redux.sync.max.s32 %0, %1, 0xffffffff;");
  WORD("{ .reg .u32 n; and.b32 n, %3, 3; match.any.sync.b32 %0, n, 0xffffffff; }");
  WORD(
      "{ .reg .b32 x, y; and.b32 x, %1, 0xbfffbfff; and.b32 y, %3, 0xbfffbfff; fma.rn.f16x2 x, x, y, y; add.f16x2 %0, "
      "x, y; }");
  REAL("{ .reg .b16 h; cvt.rn.f16.f32 h, %1; cvt.f32.f16 %0, h; }");
  REAL("{ .reg .b32 t; cvt.rna.tf32.f32 t, %1; mov.b32 %0, t; }");
  REAL("add.rz.f32 %0, %1, %2;");
  REAL("fma.rp.f32 %0, %1, %2, %3;");
  REAL("copysign.f32 %0, %1, %2;");
  REAL("{ .reg .pred p; setp.ltu.f32 p, %1, %2; selp.f32 %0, %1, %3, p; }");
  REAL("{ .reg .s32 n; cvt.rni.sat.s8.f32 n, %1; cvt.rn.f32.s32 %0, n; }");
  SHOW(through_shared(a));
  SHOW(copied_in_the_background(in));
}
