// The elementwise operations on complex numbers. All beyond arithmetic work in double. The inverse functions follow
// W. Kahan, "Branch cuts for complex elementary functions" (1987). Infinities and NaN follow C's annex G.
#pragma once

#include "operations.cuh"

namespace aw {

#define AW_COMPLEX(Result, name, ...) \
  template <typename T>               \
  AW_INLINE Result op_##name(Complex<T> a, ##__VA_ARGS__)
#define AW_COMPLEX1(name) AW_COMPLEX(Complex<T>, name)
#define AW_COMPLEX2(name) AW_COMPLEX(Complex<T>, name, Complex<T> b)

template <typename T>
AW_INLINE Complex<T> op_complex(T re, T im) {
  return {re, im};
}

AW_COMPLEX2(add) { return {a.re + b.re, a.im + b.im}; }
AW_COMPLEX2(subtract) { return {a.re - b.re, a.im - b.im}; }
AW_COMPLEX2(multiply) { return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}; }
/// Smith's method, which overflows only if the result does.
AW_COMPLEX2(divide) {
  if (b.re == 0 && b.im == 0) return {a.re / fabs(b.re), a.im / fabs(b.re)};
  const bool flat = fabs(b.re) >= fabs(b.im);
  const T ratio = flat ? b.im / b.re : b.re / b.im;
  const T scale = 1 / (flat ? b.re + b.im * ratio : b.im + b.re * ratio);
  return {(flat ? a.re + a.im * ratio : a.re * ratio + a.im) * scale,
          (flat ? a.im - a.re * ratio : a.im * ratio - a.re) * scale};
}
AW_COMPLEX1(negative) { return {-a.re, -a.im}; }
AW_COMPLEX1(square) { return op_multiply(a, a); }
AW_COMPLEX1(reciprocal) { return op_divide(Complex<T>{1, 0}, a); }
AW_COMPLEX1(conj) { return {a.re, -a.im}; }
AW_COMPLEX1(round) { return {rint(a.re), rint(a.im)}; }
AW_COMPLEX(T, real) { return a.re; }
AW_COMPLEX(T, imag) { return a.im; }
AW_COMPLEX(T, abs) { return hypot(a.re, a.im); }
AW_COMPLEX1(sign) { return op_abs(a) == 0 ? Complex<T>{0, 0} : Complex<T>{a.re / op_abs(a), a.im / op_abs(a)}; }

AW_COMPLEX(bool, isnan) { return op_isnan(a.re) | op_isnan(a.im); }
AW_COMPLEX(bool, isinf) { return op_isinf(a.re) | op_isinf(a.im); }
AW_COMPLEX(bool, isfinite) { return op_isfinite(a.re) & op_isfinite(a.im); }
AW_COMPLEX(bool, equal, Complex<T> b) { return (a.re == b.re) & (a.im == b.im); }
AW_COMPLEX(bool, not_equal, Complex<T> b) { return !op_equal(a, b); }
AW_COMPLEX(bool, less, Complex<T> b) {
  return a.re == b.re ? a.im < b.im : a.re < b.re && a.im == a.im && b.im == b.im;
}
AW_COMPLEX(bool, less_equal, Complex<T> b) { return op_less(a, b) | op_equal(a, b); }
AW_COMPLEX(bool, greater, Complex<T> b) { return op_less(b, a); }
AW_COMPLEX(bool, greater_equal, Complex<T> b) { return op_less_equal(b, a); }
AW_COMPLEX(bool, sorts_before, Complex<T> b) {
  return a.re == b.re ? op_sorts_before(a.im, b.im) : op_sorts_before(a.re, b.re);
}
AW_COMPLEX2(maximum) { return op_isnan(a) || op_less_equal(b, a) ? a : b; }
AW_COMPLEX2(minimum) { return op_isnan(a) || op_less_equal(a, b) ? a : b; }

using Z = Complex<double>;

AW_INLINE Z times_i(Z z) { return {-z.im, z.re}; }
AW_INLINE Z over_i(Z z) { return {z.im, -z.re}; }
/// A product in which zero times infinity is zero.
AW_INLINE double scaled(double size, double part) { return part == 0 ? part * copysign(1.0, size) : size * part; }

AW_INLINE Z z_sqrt(Z z) {
  if (op_isinf(z.im)) return {HUGE_VAL, z.im};
  if (z.re == 0 && z.im == 0) return {0, z.im};
  const double scale = fmax(fabs(z.re), fabs(z.im)) > 1 ? 0.5 : 0x1p30;
  const double x = z.re * scale * scale, y = z.im * scale * scale;
  const double root = sqrt((fabs(x) + hypot(x, y)) / 2) / scale;
  return z.re >= 0 ? Z{root, z.im / (2 * root)} : Z{fabs(z.im) / (2 * root), copysign(root, z.im)};
}
AW_INLINE Z z_exp(Z z) {
  if (op_isinf(z.re) && !op_isfinite(z.im)) return z.re < 0 ? Z{0, 0} : Z{z.re, NAN};
  return {exp(z.re) * cos(z.im), scaled(exp(z.re), sin(z.im))};
}
AW_INLINE Z z_exp2(Z z) { return z_exp({z.re * M_LN2, z.im * M_LN2}); }
AW_INLINE Z z_expm1(Z z) {
  const Z plain = z_exp(z);
  return {op_isfinite(z) ? expm1(z.re) * cos(z.im) - 2 * op_square(sin(z.im / 2)) : plain.re - 1, plain.im};
}
AW_INLINE Z z_log(Z z) {
  const double size = op_abs(z);
  return {size > 1e300 ? log(hypot(z.re / 2, z.im / 2)) + M_LN2 : log(size), atan2(z.im, z.re)};
}
AW_INLINE Z z_log2(Z z) { return {z_log(z).re * M_LOG2E, z_log(z).im * M_LOG2E}; }
AW_INLINE Z z_log10(Z z) { return {z_log(z).re * M_LOG10E, z_log(z).im * M_LOG10E}; }
AW_INLINE Z z_log1p(Z z) {
  const Z plain = z_log({1 + z.re, z.im});
  return {op_abs(z) < 0.5 ? log1p(z.re * (2 + z.re) + z.im * z.im) / 2 : plain.re, plain.im};
}
AW_INLINE Z z_sinh(Z z) {
  if (!op_isfinite(z.im)) return {z.re == 0 || op_isinf(z.re) ? z.re : NAN, NAN};
  return {sinh(z.re) * cos(z.im), scaled(cosh(z.re), sin(z.im))};
}
AW_INLINE Z z_cosh(Z z) {
  if (!op_isfinite(z.im)) return {op_isinf(z.re) ? HUGE_VAL : NAN, z.re == 0 ? 0.0 : NAN};
  return {cosh(z.re) * cos(z.im), scaled(sinh(z.re), sin(z.im))};
}
AW_INLINE Z z_tanh(Z z) {
  if (z.im == 0) return {tanh(z.re), z.im};
  if (!op_isfinite(z.im)) return op_isinf(z.re) ? Z{copysign(1.0, z.re), 0} : Z{z.re == 0 ? z.re : NAN, NAN};
  if (fabs(z.re) > 22) return {copysign(1.0, z.re), 2 * sin(2 * z.im) * exp(-2 * fabs(z.re))};
  const double t = tan(z.im), beta = 1 + t * t, s = sinh(z.re), below = 1 + beta * s * s;
  return {beta * sqrt(1 + s * s) * s / below, t / below};
}
AW_INLINE Z z_sin(Z z) { return over_i(z_sinh(times_i(z))); }
AW_INLINE Z z_cos(Z z) { return z_cosh(times_i(z)); }
AW_INLINE Z z_tan(Z z) { return over_i(z_tanh(times_i(z))); }
AW_INLINE Z z_asin(Z z) {
  if (op_isinf(z)) return {atan2(z.re, fabs(z.im)), copysign(HUGE_VAL, z.im)};
  if (z.re == 0 && op_isnan(z.im)) return z;
  const Z p = z_sqrt({1 - z.re, -z.im}), q = z_sqrt({1 + z.re, z.im});
  return {atan2(z.re, p.re * q.re - p.im * q.im), asinh(p.re * q.im - p.im * q.re)};
}
AW_INLINE Z z_acos(Z z) {
  if (op_isinf(z)) return {atan2(fabs(z.im), z.re), -copysign(HUGE_VAL, z.im)};
  if (z.re == 0 && op_isnan(z.im)) return {M_PI / 2, z.im};
  const Z p = z_sqrt({1 - z.re, -z.im}), q = z_sqrt({1 + z.re, z.im});
  return {2 * atan2(p.re, q.re), asinh(q.re * p.im - q.im * p.re)};
}
AW_INLINE Z z_acosh(Z z) {
  if (op_isinf(z)) return {HUGE_VAL, atan2(z.im, z.re)};
  if (z.re == 0 && op_isnan(z.im)) return {z.im, M_PI / 2};
  const Z p = z_sqrt({z.re - 1, z.im}), q = z_sqrt({z.re + 1, z.im});
  return {asinh(p.re * q.re + p.im * q.im), 2 * atan2(p.im, q.re)};
}
AW_INLINE Z z_asinh(Z z) { return over_i(z_asin(times_i(z))); }
AW_INLINE Z z_atanh(Z z) {
  if (op_isinf(z)) return {copysign(0.0, z.re), op_isnan(z.im) ? z.im : copysign(M_PI / 2, z.im)};
  if (z.re == 0 && op_isnan(z.im)) return z;
  const Z twice = op_subtract(z_log1p(z), z_log1p(op_negative(z)));
  return {twice.re / 2, twice.im / 2};
}
AW_INLINE Z z_atan(Z z) { return over_i(z_atanh(times_i(z))); }

#define AW_IN_DOUBLE(name) \
  AW_COMPLEX1(name) { return cast<Complex<T>>(z_##name(cast<Z>(a))); }
// clang-format off
AW_IN_DOUBLE(sqrt) AW_IN_DOUBLE(exp) AW_IN_DOUBLE(exp2) AW_IN_DOUBLE(expm1) AW_IN_DOUBLE(log) AW_IN_DOUBLE(log2)
AW_IN_DOUBLE(log10) AW_IN_DOUBLE(log1p) AW_IN_DOUBLE(sin) AW_IN_DOUBLE(cos) AW_IN_DOUBLE(tan) AW_IN_DOUBLE(asin)
AW_IN_DOUBLE(acos) AW_IN_DOUBLE(atan) AW_IN_DOUBLE(sinh) AW_IN_DOUBLE(cosh) AW_IN_DOUBLE(tanh) AW_IN_DOUBLE(asinh)
AW_IN_DOUBLE(acosh) AW_IN_DOUBLE(atanh)

/// Small whole powers are made by multiplying, so that they are exact where they can be.
AW_COMPLEX2(pow) {
  // clang-format on
  if (b.im != 0 || b.re != rint(b.re) || fabs(b.re) >= 100) {
    if (a.re == 0 && a.im == 0) return b.re > 0 ? Complex<T>{0, 0} : Complex<T>{NAN, NAN};
    return cast<Complex<T>>(z_exp(op_multiply(cast<Z>(b), z_log(cast<Z>(a)))));
  }
  Complex<T> result{1, 0};
  for (int left = fabs(b.re); left != 0; left >>= 1, a = op_square(a))
    result = left & 1 ? op_multiply(result, a) : result;
  return b.re < 0 ? op_reciprocal(result) : result;
}

}  // namespace aw
