// cuFFT, over Eigen's transforms of one dimension. Every precision is computed in double.
#include <cufft.h>

#include <array>
#include <unsupported/Eigen/FFT>

#include "cudart/library_calls.h"

using namespace anywarp::cudart;

namespace {

using Complex = std::complex<double>;
using Sizes = std::array<size_t, 3>;

/// In elements.
struct Layout {
  Sizes held;
  size_t stride, distance;

  [[nodiscard]] size_t at(size_t number, size_t plane, size_t row, size_t column) const {
    return (number * distance) + (((((plane * held[1]) + row) * held[2]) + column) * stride);
  }
};

struct Plan {
  Sizes lengths;
  cufftType type;
  size_t batch;
  std::optional<Layout> from, to;
  cudaStream_t stream = nullptr;
};

using PlanHandles = Handles<Plan*, Plan>;
Plan* key_of(cufftHandle plan) { return reinterpret_cast<Plan*>(static_cast<std::uintptr_t>(plan)); }

cufftResult with(const char* name, cufftHandle handle, const std::function<void(Plan&)>& body) {
  return library_call(name, CUFFT_EXEC_FAILED, [&] {
    const std::shared_ptr<Plan> plan = PlanHandles::all().find(key_of(handle));
    demand(plan != nullptr, CUFFT_INVALID_PLAN);
    body(*plan);
  });
}

Sizes sizes_of(int rank, const int* given) {
  Sizes sizes{1, 1, 1};
  for (int i = 0; i < rank; ++i) {
    demand(given[i] > 0, CUFFT_INVALID_SIZE);
    sizes.at(3 - rank + i) = given[i];
  }
  return sizes;
}

/// Transforms the lines of `values` along one axis of which `step` elements lie between neighbours. Only those with a
/// last index below `kept` are needed.
void transform(Eigen::FFT<double>& fft, std::vector<Complex>& values, const Sizes& lengths, size_t axis, size_t kept,
               bool inverse) {
  const size_t length = lengths.at(axis);
  const size_t step = axis == 2 ? 1 : lengths[2] * (axis == 0 ? lengths[1] : 1);
  if (length == 1) return;
  std::vector<Complex> line(length);
  std::vector<Complex> result(length);
  for (size_t number = 0; number < values.size() / length; ++number) {
    const size_t first = (number / step * step * length) + (number % step);
    if (first % lengths[2] >= kept) continue;
    for (size_t i = 0; i < length; ++i) line[i] = values[first + (i * step)];
    const auto count = static_cast<Eigen::Index>(length);
    inverse ? fft.inv(result.data(), line.data(), count) : fft.fwd(result.data(), line.data(), count);
    for (size_t i = 0; i < length; ++i) values[first + (i * step)] = result[i];
  }
}

template <typename T>
constexpr bool kIsReal = std::is_floating_point_v<T>;

/// One side of a transform.
template <typename T>
struct Side {
  Side(const char* role, T* given, const Plan& plan, const std::optional<Layout>& asked, bool halved, bool in_place)
      : lengths(plan.lengths), width(halved && !kIsReal<T> ? (lengths[2] / 2) + 1 : lengths[2]) {
    const size_t row = kIsReal<T> && in_place ? 2 * ((width / 2) + 1) : width;
    layout = asked.value_or(Layout{{lengths[0], lengths[1], row}, 1, lengths[0] * lengths[1] * row});
    start = on_device(role, given, layout.at(plan.batch - 1, lengths[0] - 1, lengths[1] - 1, width - 1) + 1);
  }

  void exchange(size_t number, std::vector<Complex>& values, bool reads) const {
    for (size_t line = 0; line < lengths[0] * lengths[1]; ++line) {
      for (size_t column = 0; column < width; ++column) {
        T& stored = start[layout.at(number, line / lengths[1], line % lengths[1], column)];
        Complex& value = values[(line * lengths[2]) + column];
        if constexpr (kIsReal<T>) {
          reads ? void(value = stored) : void(stored = static_cast<T>(value.real()));
        } else {
          using Part = decltype(T::x);
          reads ? void(value = {stored.x, stored.y})
                : void(stored = {static_cast<Part>(value.real()), static_cast<Part>(value.imag())});
        }
      }
    }
  }

  Sizes lengths;
  size_t width;
  Layout layout{};
  T* start = nullptr;
};

template <typename From, typename To>
cufftResult execute(const char* name, cufftHandle handle, cufftType type, From* from, To* to, int direction) {
  return with(name, handle, [&](const Plan& plan) {
    demand(plan.type == type, CUFFT_INVALID_PLAN);
    demand(from && to && (direction == CUFFT_FORWARD || direction == CUFFT_INVERSE), CUFFT_INVALID_VALUE);
    const bool halved = kIsReal<From> || kIsReal<To>;
    const bool in_place = static_cast<void*>(from) == to;
    const Side<From> input("input", from, plan, plan.from, halved, in_place);
    const Side<To> output("output", to, plan, plan.to, halved, in_place);
    submit_work(plan.stream, [=, batch = plan.batch, inverse = direction == CUFFT_INVERSE] {
      const Sizes& lengths = input.lengths;
      const size_t kept = std::min(input.width, output.width);
      Eigen::FFT<double> fft;
      fft.SetFlag(Eigen::FFT<double>::Unscaled);
      std::vector<Complex> values(lengths[0] * lengths[1] * lengths[2]);
      for (size_t number = 0; number < batch; ++number) {
        input.exchange(number, values, true);
        if (!kIsReal<To>) transform(fft, values, lengths, 2, kept, inverse);
        for (const size_t axis : {0, 1}) transform(fft, values, lengths, axis, kept, inverse);
        if (kIsReal<To>) {
          // The rest of each row mirrors its first half.
          for (size_t row = 0; row < values.size(); row += lengths[2]) {
            for (size_t column = kept; column < lengths[2]; ++column)
              values[row + column] = std::conj(values[row + lengths[2] - column]);
          }
          transform(fft, values, lengths, 2, kept, true);
        }
        output.exchange(number, values, false);
      }
    });
  });
}

}  // namespace

cufftResult cufftPlanMany(cufftHandle* plan, int rank, int* lengths, int* in_lengths, int in_stride, int in_distance,
                          int* out_lengths, int out_stride, int out_distance, cufftType type, int batch) {
  return library_call(__func__, CUFFT_SETUP_FAILED, [&] {
    demand(plan && lengths, CUFFT_INVALID_VALUE);
    demand(rank >= 1 && rank <= 3 && batch > 0, CUFFT_INVALID_SIZE);
    const auto made = std::make_shared<Plan>(Plan{sizes_of(rank, lengths), type, static_cast<size_t>(batch)});
    if (in_lengths && out_lengths) {
      demand(in_stride > 0 && out_stride > 0 && in_distance >= 0 && out_distance >= 0, CUFFT_INVALID_VALUE);
      // The outermost length does not matter.
      made->from = {sizes_of(rank - 1, in_lengths + 1), static_cast<size_t>(in_stride),
                    static_cast<size_t>(in_distance)};
      made->to = {sizes_of(rank - 1, out_lengths + 1), static_cast<size_t>(out_stride),
                  static_cast<size_t>(out_distance)};
    }
    *plan = static_cast<cufftHandle>(reinterpret_cast<std::uintptr_t>(PlanHandles::all().add(made)));
  });
}

cufftResult cufftPlan1d(cufftHandle* plan, int length, cufftType type, int batch) {
  return cufftPlanMany(plan, 1, &length, nullptr, 1, 0, nullptr, 1, 0, type, batch);
}

cufftResult cufftPlan2d(cufftHandle* plan, int rows, int columns, cufftType type) {
  return cufftPlanMany(plan, 2, std::array{rows, columns}.data(), nullptr, 1, 0, nullptr, 1, 0, type, 1);
}

cufftResult cufftPlan3d(cufftHandle* plan, int planes, int rows, int columns, cufftType type) {
  return cufftPlanMany(plan, 3, std::array{planes, rows, columns}.data(), nullptr, 1, 0, nullptr, 1, 0, type, 1);
}

cufftResult cufftSetStream(cufftHandle plan, cudaStream_t stream) {
  return with(__func__, plan, [&](Plan& own) { own.stream = stream; });
}

cufftResult cufftDestroy(cufftHandle plan) {
  return with(__func__, plan, [&](Plan& /*own*/) { PlanHandles::all().remove(key_of(plan)); });
}

cufftResult cufftExecC2C(cufftHandle plan, cufftComplex* from, cufftComplex* to, int direction) {
  return execute(__func__, plan, CUFFT_C2C, from, to, direction);
}
cufftResult cufftExecR2C(cufftHandle plan, cufftReal* from, cufftComplex* to) {
  return execute(__func__, plan, CUFFT_R2C, from, to, CUFFT_FORWARD);
}
cufftResult cufftExecC2R(cufftHandle plan, cufftComplex* from, cufftReal* to) {
  return execute(__func__, plan, CUFFT_C2R, from, to, CUFFT_INVERSE);
}
cufftResult cufftExecZ2Z(cufftHandle plan, cufftDoubleComplex* from, cufftDoubleComplex* to, int direction) {
  return execute(__func__, plan, CUFFT_Z2Z, from, to, direction);
}
cufftResult cufftExecD2Z(cufftHandle plan, cufftDoubleReal* from, cufftDoubleComplex* to) {
  return execute(__func__, plan, CUFFT_D2Z, from, to, CUFFT_FORWARD);
}
cufftResult cufftExecZ2D(cufftHandle plan, cufftDoubleComplex* from, cufftDoubleReal* to) {
  return execute(__func__, plan, CUFFT_Z2D, from, to, CUFFT_INVERSE);
}
