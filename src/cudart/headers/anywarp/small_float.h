// What __half and __nv_bfloat16 share: a 16-bit format, its conversions, and arithmetic that rounds once.
#pragma once

#include "../vector_types.h"

namespace __aw {

enum class Towards { rn, rz, ru, rd };  // The nearest, zero, up and down.

template <int Mantissa>
struct SmallFormat {
  static constexpr int kBias = (1 << (14 - Mantissa)) - 1;
  static constexpr unsigned kInfinity = 0x7fffU >> Mantissa << Mantissa;

  static ANYWARP_BOTH float widen(unsigned short bits) {
    const unsigned magnitude = bits & 0x7fffU;
    const float rebias = __builtin_bit_cast(float, (254U - kBias) << 23);
    const float finite = __builtin_bit_cast(float, magnitude << (23 - Mantissa)) * rebias;
    const float value = magnitude < kInfinity ? finite : __builtin_inff();
    return magnitude > kInfinity ? __builtin_bit_cast(float, 0x7fffffffU) : bits >> 15 ? -value : value;
  }

  static ANYWARP_BOTH unsigned short narrow(double x, Towards mode = Towards::rn) {
    const auto bits = __builtin_bit_cast(unsigned long long, x);
    const unsigned sign = bits >> 48 & 0x8000U;
    const int exponent = static_cast<int>(bits >> 52 & 0x7ff) - 1023 + kBias;
    const unsigned long long significand = (bits & ((1ULL << 52) - 1)) | (x != 0 ? 1ULL << 52 : 0);
    const int wanted = 52 - Mantissa + (exponent < 1 ? 1 - exponent : 0);
    const int dropped = wanted < 60 ? wanted : 60;
    const unsigned long long unit = 1ULL << dropped;
    const bool away = mode == (sign ? Towards::rd : Towards::ru);
    const unsigned long long nudge = mode == Towards::rn ? unit / 2 - 1 + (significand >> dropped & 1)
                                     : away              ? unit - 1
                                                         : 0;
    const unsigned magnitude = ((exponent < 1 ? 0 : exponent - 1) << Mantissa) + ((significand + nudge) >> dropped);
    const unsigned largest = mode == Towards::rn || away || __builtin_isinf(x) ? kInfinity : kInfinity - 1;
    return x != x ? 0x7fff : sign | (magnitude < largest ? magnitude : largest);
  }
};

/// A double that rounds to any small format as the integer would.
ANYWARP_BOTH double keep_rounding(unsigned long long magnitude, bool negative = false) {
  const unsigned long long kept =
      magnitude >> 53 ? (magnitude & ~0x7ffULL) | (magnitude & 0x7ff ? 0x800 : 0) : magnitude;
  return negative ? -static_cast<double>(kept) : static_cast<double>(kept);
}
ANYWARP_BOTH double keep_rounding(long long x) { return keep_rounding(x < 0 ? 0ULL - x : 0ULL + x, x < 0); }

/// a * b + c, for values whose product is exact. An inexact sum is made odd, so that rounding it again is harmless.
ANYWARP_BOTH double fused_to_odd(double a, double b, double c) {
  const double product = a * b, sum = product + c, part = sum - product;
  const double lost = (product - (sum - part)) + (c - part);
  const auto bits = __builtin_bit_cast(unsigned long long, sum);
  if (!(lost < 0 || lost > 0) || bits & 1) return sum;
  return __builtin_bit_cast(double, (lost > 0) == (sum > 0) ? bits + 1 : bits - 1);
}

template <typename Integer>
ANYWARP_BOTH Integer saturate(float x, Towards mode) {
  constexpr bool is_signed = Integer(-1) < 0;
  constexpr Integer most = Integer(~0ULL >> (64 - 8 * sizeof(Integer) + is_signed)), least = Integer(~most);
  const float whole = mode == Towards::rn   ? __builtin_rintf(x)
                      : mode == Towards::rz ? __builtin_truncf(x)
                      : mode == Towards::ru ? __builtin_ceilf(x)
                                            : __builtin_floorf(x);
  if (x != x) return sizeof(Integer) == 8 ? Integer(1ULL << 63) : 0;
  return whole >= static_cast<float>(most)    ? most
         : whole <= static_cast<float>(least) ? least
                                              : static_cast<Integer>(whole);
}

}  // namespace __aw
