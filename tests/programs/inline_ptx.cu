// Inline PTX as people write it: one instruction or a few, scopes, predicates, carries, and a single % before a name.
#include "digest.cuh"

#define WORDS(text)                                              \
  show(text, [] __device__(const Inputs& in) {                   \
    unsigned result;                                             \
    asm(text : "=&r"(result) : "r"(in.a), "r"(in.b), "r"(in.c)); \
    return result;                                               \
  })
#define REALS(text)                                             \
  show(text, [] __device__(const Inputs& in) {                  \
    float result;                                               \
    asm(text : "=f"(result) : "f"(in.x), "f"(in.y), "f"(in.z)); \
    return result;                                              \
  })

__device__ unsigned long long add_with_carry(const Inputs& in) {
  unsigned low = in.a, high = in.b;
  asm volatile("add.cc.u32 %0, %0, %1;" : "+r"(low) : "r"(in.c));
  asm volatile("madc.hi.u32 %0, %1, %1, %0;" : "+r"(high) : "r"(in.c));
  unsigned long long both;
  asm("mov.b64 %0, {%1, %2};" : "=l"(both) : "r"(low), "r"(high));
  return both;
}

__device__ unsigned from_memory(const Inputs& in) {
  unsigned first, second;
  asm("ld.global.nc.v2.u32 {%0, %1}, [%2 + 16];" : "=r"(first), "=r"(second) : "l"(&in));
  return first - second;
}

__device__ unsigned lane_facts() {
  unsigned lane, below, column;
  asm("mov.u32 %0, %laneid;" : "=r"(lane));
  asm("mov.u32 %0, %%lanemask_lt;" : "=r"(below));
  asm volatile("mov.u32 %0, %tid.x;  // A comment.\n\tbar.sync 0;" : "=r"(column)::"memory");
  return lane + below + column;
}

int main() {
  WORDS("mad.lo.s32 %0, %1, %2, -3;");
  WORDS("mul.hi.s32 %0, %1, %2;");
  WORDS("shr.s32 %0, %1, %2;");
  WORDS("shl.b32 %0, %1, %2;");
  WORDS("bfe.u32 %0, %1, %2, 5;");
  WORDS("bfe.s32 %0, %1, 3, %2;");
  WORDS("bfi.b32 %0, %1, %3, %2, 9;");
  WORDS("bfind.s32 %0, %1;");
  WORDS("prmt.b32 %0, %1, %2, %3;");
  WORDS("lop3.b32 %0, %1, %2, %3, 0xb4;");
  WORDS("shf.r.clamp.b32 %0, %1, %3, %2;");
  WORDS("{ .reg .u32 t<2>; sub.cc.u32 t0, %1, %2; subc.u32 t1, %3, 0; xor.b32 %0, t0, t1; }");
  WORDS("{ .reg .pred p, q; setp.lt.s32 p|q, %1, %2; selp.u32 %0, %1, %3, q; @!p min.u32 %0, %0, %2; }");
  WORDS("{ .reg .s64 t; .reg .u32 u; mul.wide.s32 t, %1, %2; mov.b64 {u, %0}, t; }");
  WORDS("{ .reg .pred p; setp.gt.u32 p, %1, %3; vote.sync.ballot.b32 %0, p, 0xffffffff; }");
  WORDS("{ .reg .pred p; shfl.sync.up.b32 %0|p, %1, 3, 0x1800, -1; @p add.u32 %0, %0, %1; }");
  WORDS("shfl.sync.bfly.b32 %0, %1, 5, 31, -1;");
  REALS("fma.rn.f32 %0, %1, %2, 0f3F800000;");
  REALS("add.sat.f32 %0, %1, %2;");
  REALS("mul.ftz.f32 %0, %1, %2;");
  REALS("div.rn.f32 %0, %1, 2.5;");
  REALS("{ .reg .s32 t; cvt.rmi.s32.f32 t, %1; cvt.rn.f32.s32 %0, t; }");
  SHOW(add_with_carry(in));
  SHOW(from_memory(in));
  SHOW(lane_facts());
}
