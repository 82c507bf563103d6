// half and bfloat16: conversions and arithmetic, to the bit.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "digest.cuh"

__device__ __half h(unsigned bits) { return __ushort_as_half(bits); }
__device__ __nv_bfloat16 bf(unsigned bits) { return __ushort_as_bfloat16(bits); }

int main() {
  SHOW(__float2half(x));
  SHOW(__float2half_rz(x));
  SHOW(__float2half_ru(x));
  SHOW(__float2half_rd(x));
  SHOW(__double2half(u));
  SHOW(__half2float(h(a)));
  SHOW(__int2half_rn(j));
  SHOW(__uint2half_rz(b));
  SHOW(__ll2half_ru(n));
  SHOW(__half2int_rn(h(a)));
  SHOW(__half2uint_rd(h(a)));
  SHOW(__half2short_rz(h(a)));
  SHOW(__half2ll_ru(h(a)));
  SHOW(h(a) + h(c));
  SHOW(h(a) * h(c));
  SHOW(__hsub_sat(h(a), h(c)));
  SHOW(__hfma(h(a), h(b), h(c)));
  SHOW(__hfma_relu(h(a), h(b), h(c)));
  SHOW(__hmin(h(a), h(c)));
  SHOW(__hmax(h(a), h(b)));
  SHOW(-__habs(h(a)));
  SHOW(hfloor(h(a)));
  SHOW(hrint(h(a)));
  SHOW((h(a) < h(c)) + 2 * (h(a) != h(b)) + 4 * __hgeu(h(a), h(c)) + 8 * __hisnan(h(a)) + 16 * __hisinf(h(a)));
  SHOW(__high2float(__hmul2(__floats2half2_rn(x, y), __half2half2(h(c)))));
  SHOW(__float2bfloat16(x));
  SHOW(__float2bfloat16_rz(x));
  SHOW(__float2bfloat16_ru(x));
  SHOW(__bfloat162float(bf(a)));
  SHOW(__ull2bfloat16_rn(p));
  SHOW(bf(a) + bf(c));
  SHOW(bf(a) * bf(c));
  SHOW(__hfma(bf(a), bf(b), bf(c)));
  SHOW(__bfloat162int_rz(bf(a)));
}
