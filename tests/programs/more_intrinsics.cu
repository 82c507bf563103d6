// The rarer functions on half, bfloat16 and packed integers.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "digest.cuh"

template <typename To, typename From>
__device__ To bits(From from) {
  To to;
  memcpy((void*)&to, &from, sizeof to);
  return to;
}
__device__ float sum(float2 pair) { return pair.x + 2 * pair.y; }
#define H bits<__half>
#define H2 bits<__half2>
#define B2 bits<__nv_bfloat162>

int main() {
  SHOW(__half2char_rz(__half(x)) + 256 * __half2uchar_rz(__half(y)));
  SHOW(__bfloat162char_rz(__nv_bfloat16(x)) + 256 * __bfloat162uchar_rz(__nv_bfloat16(y)));
  SHOW(static_cast<signed char>(__half(x)) + 256 * static_cast<unsigned char>(__half(y)));
  SHOW(__heq2_mask(H2(a), H2(b)) + 2 * __hltu2_mask(H2(a), H2(c)) + 4 * __hge2_mask(B2(a), B2(c)));
  SHOW(__hne2_mask(H2(a), H2(b)) + 2 * __hneu2_mask(H2(a), H2(c)));
  SHOW(bits<unsigned>(__hisnan2(H2(a))));
  SHOW(float(__hmax_nan(H(a), H(c))));
  SHOW(float(__hmin2_nan(B2(a), B2(c)).y));
  SHOW(sum(__half22float2(__hcmadd(H2(a & 0xbfffbfff), H2(c & 0xbfffbfff), H2(b & 0xbfffbfff)))));
  SHOW(__half2_raw(__half2(x, y)).y + __nv_bfloat162_raw(__nv_bfloat162(x, y)).x);
  SHOW(float(__nv_bfloat16(__half(x))) + float(__half(__nv_bfloat16(y))));
  SHOW(__vabs2(a) + 3 * __vabs4(b) + 5 * __vabsss2(b) + 7 * __vabsss4(a));
  SHOW(__vneg2(a) + 3 * __vneg4(b) + 5 * __vnegss2(b) + 7 * __vnegss4(a));
  SHOW(__vavgs2(a, b) + 3 * __vavgs4(a, b));
  SHOW(__vhaddu2(a, b) + 3 * __vhaddu4(a, b));
  SHOW(__vsads2(a, b) + 3 * __vsads4(a, b) + 5 * __vsadu2(a, b) + 7 * __vsadu4(a, b));
  SHOW(__vseteq4(a, b) + 2 * __vsetne2(a, b) + 4 * __vsetges4(a, b) + 8 * __vsetltu2(a, b));
  SHOW(__dp2a_lo(i, j, int(c)) + 3 * __dp2a_hi(a, b, c));
  SHOW(__vimax3_s32(i, j, c) + 3 * __vimin3_u32(a, b, c) + 5 * __viaddmax_s32_relu(i / 2, j / 2, c));
  SHOW(__nv_bswap32(a) + __nv_bswap64(p));
}
