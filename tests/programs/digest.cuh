// Runs an expression over awkward and random inputs, and prints a digest of its bits.
#pragma once

#include <cstdio>
#include <cstring>

struct Inputs {
  unsigned a, b, c;
  unsigned long long p, q;
  float x, y, z;
  double u, v, w;
};

constexpr int kCases = 4096;

inline const Inputs* inputs() {
  static Inputs* cases = nullptr;
  if (cases) return cases;
  cudaMallocManaged(&cases, kCases * sizeof(Inputs));
  const unsigned edges[] = {0,          1,          2,          31,         32,         33,         255, 0x8000,
                            0x00ffffff, 0x7fffffff, 0x80000000, 0x80000001, 0xfffffffe, 0xffffffff, 7,   64};
  const double reals[] = {0.0,   -0.0,  0.5,  -0.5,         1.5,           2.5,          -1,   1e-40,
                          65504, 65520, 6e-8, 2147483648.0, -2147483904.0, 4294967296.0, 1e19, -1e30};
  unsigned long long state = 1;
  const auto next = [&] { return state = state * 6364136223846793005ULL + 1442695040888963407ULL; };
  const auto real = [&] {
    const double mantissa = static_cast<long long>(next()) / 9.2e18;
    return ldexp(mantissa, static_cast<int>(next() >> 59) - 14);
  };
  for (int i = 0; i < kCases; ++i) {
    Inputs& in = cases[i];
    in.a = i < 256 ? edges[i % 16] : next() >> 32;
    in.b = i < 256 ? edges[i / 16] : next() >> (32 + i % 29);
    in.c = next() >> 32;
    in.p = i < 256 ? static_cast<int>(in.a) * (i % 3 ? 1ULL : 1ULL << 32) : next();
    in.q = i < 256 ? static_cast<int>(in.b) : next() >> i % 61;
    in.x = in.u = i < 256 ? reals[i % 16] : real();
    in.y = in.v = i < 256 ? reals[i / 16] : real();
    in.z = in.w = real();
  }
  return cases;
}

template <typename T>
__device__ unsigned long long bits_of(T value) {
  unsigned long long bits = 0;
  memcpy(&bits, &value, sizeof value);
  return value == value ? bits : 1;  // Which NaN it is differs between processors.
}

template <typename Expression>
__global__ void evaluate(const Inputs* cases, unsigned long long* digest, Expression expression) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned long long mixed = (bits_of(expression(cases[i])) + i) * 0x9e3779b97f4a7c15ULL;
  atomicAdd(digest, mixed ^ mixed >> 29);
}

template <typename Expression>
void show(const char* name, Expression expression) {
  unsigned long long* digest;
  cudaMallocManaged(&digest, sizeof *digest);
  *digest = 0;
  evaluate<<<kCases / 128, 128>>>(inputs(), digest, expression);
  cudaDeviceSynchronize();
  printf("%016llx %s\n", *digest, name);
  cudaFree(digest);
}

#define SHOW(...)                                                       \
  show(#__VA_ARGS__, [] __device__(const Inputs& in) {                  \
    [[maybe_unused]] const auto [a, b, c, p, q, x, y, z, u, v, w] = in; \
    [[maybe_unused]] const int i = a, j = b;                            \
    [[maybe_unused]] const long long m = p, n = q;                      \
    return __VA_ARGS__;                                                 \
  })
