#include "workloads.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <random>

namespace anywarp::benchmark {
namespace {

using Inputs = std::vector<const void*>;

constexpr int kElements = 1 << 24;
constexpr int kBlock = 256;
constexpr int kStencilSide = 4096;
constexpr int kMatrixSide = 1024;
constexpr int kImageSide = 2048;
constexpr int kBodies = 8192, kRows = 1 << 20, kFewer = 1 << 22, kFew = 1 << 16, kRowLength = 512;

template <typename T>
Bytes bytes_of(const std::vector<T>& values) {
  Bytes bytes(values.size() * sizeof(T));
  std::memcpy(bytes.data(), values.data(), bytes.size());
  return bytes;
}

template <typename T>
Bytes random_values(int count, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<T> values(count);
  for (T& value : values)
    value = std::is_integral_v<T> ? static_cast<T>(random()) : static_cast<T>(random() % 1000 / 1000.0);
  return bytes_of(values);
}

LaunchShape along(unsigned threads) { return {{threads / kBlock}, {kBlock}}; }
LaunchShape tiles(unsigned side) { return {{side / 16, side / 16}, {16, 16}}; }

template <int kCount>
void add(const Inputs& inputs, void* output) {
  const auto* a = static_cast<const float*>(inputs[0]);
  const auto* b = static_cast<const float*>(inputs[1]);
  auto* c = static_cast<float*>(output);
#pragma omp parallel for simd
  for (int i = 0; i < kCount; ++i) c[i] = a[i] + b[i];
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

struct Body {
  float x, y, z, mass;
};

void nbody(const Inputs& inputs, void* output) {
  const auto* bodies = static_cast<const Body*>(inputs[0]);
#pragma omp parallel for
  for (int i = 0; i < kBodies; ++i) {
    float x = 0;
    float y = 0;
    float z = 0;
#pragma omp simd reduction(+ : x, y, z)
    for (int j = 0; j < kBodies; ++j) {
      const float dx = bodies[j].x - bodies[i].x;
      const float dy = bodies[j].y - bodies[i].y;
      const float dz = bodies[j].z - bodies[i].z;
      const float inverse = 1 / std::sqrt((dx * dx) + (dy * dy) + (dz * dz) + 0.01F);
      const float pull = bodies[j].mass * inverse * inverse * inverse;
      x += dx * pull, y += dy * pull, z += dz * pull;
    }
    static_cast<Body*>(output)[i] = {x, y, z, 0};
  }
}

void convolution(const Inputs& inputs, void* output) {
  constexpr long n = kImageSide;
  constexpr std::array<float, 5> kWeights{1, 4, 6, 4, 1};
  const auto* in = static_cast<const float*>(inputs[0]);
#pragma omp parallel for
  for (long y = 0; y < n; ++y) {
    float* out = static_cast<float*>(output) + (y * n);
    std::fill_n(out, n, 0.0F);
    for (long dy = std::max(-2L, -y); dy <= std::min(2L, n - 1 - y); ++dy) {
      for (long dx = -2; dx <= 2; ++dx) {
        for (long x = std::max(0L, -dx); x < std::min(n, n - dx); ++x)
          out[x] += kWeights[dy + 2] * kWeights[dx + 2] * in[((y + dy) * n) + x + dx];
      }
    }
  }
}

void transpose(const Inputs& inputs, void* output) {
  constexpr long n = kStencilSide;
#pragma omp parallel for
  for (long band = 0; band < n; band += 16) {
    for (long x = 0; x < n; ++x) {
      for (long y = band; y < band + 16; ++y)
        static_cast<float*>(output)[(x * n) + y] = static_cast<const float*>(inputs[0])[(y * n) + x];
    }
  }
}

void scan(const Inputs& inputs, void* output) {
  const auto* in = static_cast<const unsigned*>(inputs[0]);
#pragma omp parallel for
  for (int start = 0; start < kFewer; start += kBlock)
    std::partial_sum(in + start, in + start + kBlock, static_cast<unsigned*>(output) + start);
}

void sort_blocks(const Inputs& inputs, void* output) {
  auto* out = static_cast<unsigned*>(output);
#pragma omp parallel for
  for (int start = 0; start < kRows; start += kBlock) {
    std::copy_n(static_cast<const unsigned*>(inputs[0]) + start, kBlock, out + start);
    std::sort(out + start, out + start + kBlock);
  }
}

/// Rows of 4 to 12 entries, within 2,000 of the diagonal, and a vector.
std::vector<Bytes> sparse_problem(unsigned seed) {
  std::mt19937 random(seed);
  std::vector<int> starts{0};
  std::vector<int> columns;
  for (int row = 0; row < kRows; ++row) {
    for (unsigned left = 4 + (random() % 9); left > 0; --left)
      columns.push_back(std::clamp(row - 2000 + static_cast<int>(random() % 4001), 0, kRows - 1));
    starts.push_back(static_cast<int>(columns.size()));
  }
  return {bytes_of(starts), bytes_of(columns), random_values<float>(starts.back(), seed),
          random_values<float>(kRows, seed + 1)};
}

void csr_product(const Inputs& inputs, void* output) {
  const auto* starts = static_cast<const int*>(inputs[0]);
  const auto* columns = static_cast<const int*>(inputs[1]);
  const auto* values = static_cast<const float*>(inputs[2]);
  const auto* x = static_cast<const float*>(inputs[3]);
#pragma omp parallel for
  for (int row = 0; row < kRows; ++row) {
    float sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; ++k) sum += values[k] * x[columns[k]];
    static_cast<float*>(output)[row] = sum;
  }
}

float normal_below(float d) {
  const float k = 1 / (1 + (0.2316419F * std::abs(d)));
  const float tail = 0.39894228F * std::exp(-0.5F * d * d) * k *
                     (0.31938153F + (k * (-0.35656378F + (k * (1.7814779F + (k * (-1.821256F + (k * 1.3302744F))))))));
  return d > 0 ? 1 - tail : tail;
}

void black_scholes(const Inputs& inputs, void* output) {
#pragma omp parallel for
  for (int i = 0; i < kFewer; ++i) {
    const float price = 20 + (20 * static_cast<const float*>(inputs[0])[i]);
    const float years = 1 + static_cast<const float*>(inputs[1])[i];
    const float spread = 0.3F * std::sqrt(years);
    const float d = (std::log(price / 25) + (0.065F * years)) / spread;
    static_cast<float*>(output)[i] =
        (price * normal_below(d)) - (25 * std::exp(-0.02F * years) * normal_below(d - spread));
  }
}

void softmax(const Inputs& inputs, void* output) {
#pragma omp parallel for
  for (int start = 0; start < kFewer; start += kRowLength) {
    const float* in = static_cast<const float*>(inputs[0]) + start;
    float* out = static_cast<float*>(output) + start;
    const float most = *std::max_element(in, in + kRowLength);
    float sum = 0;
    for (int i = 0; i < kRowLength; ++i) sum += out[i] = std::exp(in[i] - most);
    for (int i = 0; i < kRowLength; ++i) out[i] /= sum;
  }
}

void grey(const Inputs& inputs, void* output) {
  const auto* rgb = static_cast<const std::array<std::uint8_t, 3>*>(inputs[0]);
  auto* out = static_cast<std::uint8_t*>(output);
#pragma omp parallel for
  for (int i = 0; i < kStencilSide * kStencilSide; ++i)
    out[i] = ((77 * rgb[i][0]) + (150 * rgb[i][1]) + (29 * rgb[i][2])) >> 8;
}

}  // namespace

std::vector<Workload> make_workloads() {
  const auto floats = random_values<float>;
  const auto words = [](std::size_t count) { return count * 4; };
  const LaunchShape line = along(kElements);
  constexpr int cells = kStencilSide * kStencilSide;
  constexpr int entries = kMatrixSide * kMatrixSide;
  constexpr int pixels = kImageSide * kImageSide;
  return {
      {"vector_add",
       line,
       kElements,
       {floats(kElements, 1), floats(kElements, 2)},
       words(kElements),
       add<kElements>,
       1e-6F},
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
      {"nbody", along(kBodies), kBodies, {floats(4 * kBodies, 8)}, 4 * words(kBodies), nbody, 1e-3F, 0.005},
      {"convolution", tiles(kImageSide), kImageSide, {floats(pixels, 9)}, words(pixels), convolution, 1e-5F},
      {"transpose",
       {{kStencilSide / 32, kStencilSide / 32}, {32, 8}},
       kStencilSide,
       {floats(cells, 10)},
       words(cells),
       transpose},
      {"scan", along(kFewer), kFewer, {random_values<unsigned>(kFewer, 11)}, words(kFewer), scan},
      {"bitonic", along(kRows), kRows, {random_values<unsigned>(kRows, 12)}, words(kRows), sort_blocks},
      {"csr_product", along(kRows), kRows, sparse_problem(13), words(kRows), csr_product, 1e-5F},
      {"black_scholes",
       along(kFewer),
       kFewer,
       {floats(kFewer, 15), floats(kFewer, 16)},
       words(kFewer),
       black_scholes,
       1e-4F},
      {"softmax", along(kFewer / kRowLength * 32), kRowLength, {floats(kFewer, 17)}, words(kFewer), softmax, 1e-4F},
      {"grey", tiles(kStencilSide), kStencilSide, {random_values<std::uint8_t>(3 * cells, 18)}, cells, grey},
      {"grid_stride",
       {{32}, {kBlock}},
       kElements,
       {floats(kElements, 1), floats(kElements, 2)},
       words(kElements),
       add<kElements>,
       1e-6F},
      {"oversized", along(kFew * 1024), kFew, {floats(kFew, 1), floats(kFew, 2)}, words(kFew), add<kFew>, 1e-6F},
  };
}

}  // namespace anywarp::benchmark
