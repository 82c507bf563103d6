#include "workloads.h"

#include <cstdint>
#include <cstring>
#include <random>

namespace anywarp::benchmark {
namespace {

using Inputs = std::vector<const void*>;

constexpr int kElements = 1 << 24;
constexpr int kBlock = 256;
constexpr int kStencilSide = 4096;
constexpr int kMatrixSide = 1024;
constexpr int kImageSide = 2048;

template <typename T>
Bytes random_values(int count, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<T> values(count);
  for (T& value : values)
    value = std::is_integral_v<T> ? static_cast<T>(random()) : static_cast<T>(random() % 1000 / 1000.0);
  Bytes bytes(values.size() * sizeof(T));
  std::memcpy(bytes.data(), values.data(), bytes.size());
  return bytes;
}

LaunchShape tiles(unsigned side) { return {{side / 16, side / 16}, {16, 16}}; }

void add(const Inputs& inputs, void* output) {
  const auto* a = static_cast<const float*>(inputs[0]);
  const auto* b = static_cast<const float*>(inputs[1]);
  auto* c = static_cast<float*>(output);
#pragma omp parallel for simd
  for (int i = 0; i < kElements; ++i) c[i] = a[i] + b[i];
}

void stencil(const Inputs& inputs, void* output) {
  constexpr long n = kStencilSide;
  const auto* in = static_cast<const float*>(inputs[0]);
  auto* out = static_cast<float*>(output);
#pragma omp parallel for
  for (long y = 1; y < n - 1; ++y) {
    for (long i = (y * n) + 1; i < (y * n) + n - 1; ++i)
      out[i] = 0.2F * (in[i] + in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
  }
}

void matmul(const Inputs& inputs, void* output) {
  constexpr long n = kMatrixSide;
  const auto* a = static_cast<const float*>(inputs[0]);
  const auto* b = static_cast<const float*>(inputs[1]);
#pragma omp parallel for
  for (long row = 0; row < n; ++row) {
    float* c = static_cast<float*>(output) + (row * n);
    std::fill_n(c, n, 0.0F);
    for (long k = 0; k < n; ++k) {
      for (long col = 0; col < n; ++col) c[col] += a[(row * n) + k] * b[(k * n) + col];
    }
  }
}

void reduction(const Inputs& inputs, void* output) {
#pragma omp parallel for
  for (long block = 0; block < kElements / kBlock; ++block) {
    const float* in = static_cast<const float*>(inputs[0]) + (block * kBlock);
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < kBlock; ++i) sum += in[i];
    static_cast<float*>(output)[block] = sum;
  }
}

void histogram(const Inputs& inputs, void* output) {
  const auto* in = static_cast<const std::uint8_t*>(inputs[0]);
  auto* counts = static_cast<unsigned*>(output);
#pragma omp parallel for reduction(+ : counts[ : 256])
  for (int i = 0; i < kElements; ++i) ++counts[in[i]];
}

void mandelbrot(const Inputs& /*inputs*/, void* output) {
  constexpr int n = kImageSide;
#pragma omp parallel for schedule(dynamic)
  for (int py = 0; py < n; ++py) {
    for (int px = 0; px < n; ++px) {
      const float cx = -2.0F + (3.0F * static_cast<float>(px) / n);
      const float cy = -1.5F + (3.0F * static_cast<float>(py) / n);
      float x = 0;
      float y = 0;
      int steps = 0;
      for (; steps < 256 && (x * x) + (y * y) <= 4.0F; ++steps) {
        const float next = (x * x) - (y * y) + cx;
        y = (2.0F * x * y) + cy;
        x = next;
      }
      static_cast<int*>(output)[(py * n) + px] = steps;
    }
  }
}

}  // namespace

std::vector<Workload> make_workloads() {
  const auto floats = random_values<float>;
  const auto words = [](std::size_t count) { return count * 4; };
  const LaunchShape line{{kElements / kBlock}, {kBlock}};
  constexpr int cells = kStencilSide * kStencilSide;
  constexpr int entries = kMatrixSide * kMatrixSide;
  constexpr int pixels = kImageSide * kImageSide;
  return {
      {"vector_add", line, kElements, {floats(kElements, 1), floats(kElements, 2)}, words(kElements), add, 1e-6F},
      {"stencil", tiles(kStencilSide), kStencilSide, {floats(cells, 3)}, words(cells), stencil, 1e-5F},
      {"matmul",
       tiles(kMatrixSide),
       kMatrixSide,
       {floats(entries, 4), floats(entries, 5)},
       words(entries),
       matmul,
       1e-4F},
      {"reduction", line, kElements, {floats(kElements, 6)}, words(kElements / kBlock), reduction, 1e-5F},
      {"histogram", {{1024}, {kBlock}}, kElements, {random_values<std::uint8_t>(kElements, 7)}, words(256), histogram},
      {"mandelbrot", tiles(kImageSide), kImageSide, {}, words(pixels), mandelbrot, 0, 0.005},
  };
}

}  // namespace anywarp::benchmark
