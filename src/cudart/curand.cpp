// cuRAND's host API. As on a GPU, results are taken from many sequences in turn.
#include <curand_kernel.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <variant>

#include "cudart/library_calls.h"

using namespace anywarp::cudart;

namespace {

using Philox = curandStatePhilox4_32_10;

template <typename State>
class Sequences {
 public:
  /// Each of the `offset` draws that are passed over would have taken `words` for its `values`.
  Sequences(std::uint64_t seed, std::uint64_t offset, unsigned words, unsigned values)
      : states_(kCount), place_(offset * step(values)) {
    const std::uint64_t word_size = words / step(values);
    State next{};
    curand_init(seed, 0, place_ / (kCount * kTurn) * kTurn * word_size, &next);
    for (std::uint64_t i = 0, left = place_ % (kCount * kTurn); i < kCount; ++i) {
      states_[i] = next;
      skipahead(std::min(left, kTurn) * word_size, &states_[i]);
      left -= std::min(left, kTurn);
      skipahead_sequence(1, &next);
    }
  }

  State* next(unsigned values) { return &states_[std::exchange(place_, place_ + step(values)) / kTurn % kCount]; }

 private:
  // Philox moves on after four values, and XORWOW after each draw.
  static constexpr bool kIsPhilox = std::is_same_v<State, Philox>;
  static constexpr std::uint64_t kCount = kIsPhilox ? 65536 : 4096, kTurn = kIsPhilox ? 4 : 1;
  static unsigned step(unsigned values) { return kIsPhilox ? values : 1; }

  std::vector<State> states_;
  std::uint64_t place_;
};

struct Generator {
  bool is_philox, on_host;
  std::uint64_t seed = 0, offset = 0;
  cudaStream_t stream = nullptr;
  /// Made by the first call that generates.
  std::shared_ptr<std::variant<Sequences<curandState>, Sequences<Philox>>> sequences;
};

using GeneratorHandles = Handles<curandGenerator_t, Generator>;

curandStatus_t with(const char* name, curandGenerator_t handle, const std::function<void(Generator&)>& body) {
  return library_call(name, CURAND_STATUS_LAUNCH_FAILURE, [&] {
    const std::shared_ptr<Generator> generator = GeneratorHandles::all().find(handle);
    demand(generator != nullptr, CURAND_STATUS_NOT_INITIALIZED);
    body(*generator);
  });
}

curandStatus_t create(curandGenerator_t* generator, curandRngType_t type, bool on_host) {
  return library_call("curandCreateGenerator", CURAND_STATUS_INITIALIZATION_FAILED, [&] {
    const bool is_philox = type == CURAND_RNG_PSEUDO_PHILOX4_32_10;
    demand(is_philox || type == CURAND_RNG_PSEUDO_DEFAULT || type == CURAND_RNG_PSEUDO_XORWOW,
           CURAND_STATUS_TYPE_ERROR);
    out(generator) = GeneratorHandles::all().add(std::make_shared<Generator>(Generator{is_philox, on_host}));
  });
}

/// `draw` takes a state, and returns an array of one result or of a pair.
template <std::size_t kAtOnce, typename T, typename Draw>
curandStatus_t generate(const char* name, curandGenerator_t handle, T* to, size_t count, Draw draw) {
  constexpr unsigned kWords = kAtOnce * sizeof(T) / 4;
  return with(name, handle, [&](Generator& generator) {
    demand(generator.is_philox || count % kAtOnce == 0, CURAND_STATUS_LENGTH_NOT_MULTIPLE);
    using Either = decltype(generator.sequences)::element_type;
    if (!generator.sequences) {
      generator.sequences =
          generator.is_philox
              ? std::make_shared<Either>(Sequences<Philox>(generator.seed, generator.offset, kWords, kAtOnce))
              : std::make_shared<Either>(Sequences<curandState>(generator.seed, generator.offset, kWords, kAtOnce));
    }
    const auto fill = [=, place = generator.on_host ? &out(to) : on_device("output", to, count)](auto& sequences) {
      for (size_t i = 0; i < count; i += kAtOnce) {
        const std::array<T, kAtOnce> drawn = draw(sequences.next(kAtOnce));
        std::copy_n(drawn.begin(), std::min(kAtOnce, count - i), place + i);
      }
    };
    const anywarp::cpu::Task task = [fill, sequences = generator.sequences] { std::visit(fill, *sequences); };
    generator.on_host ? task() : submit_work(generator.stream, task);
  });
}

template <typename T>
curandStatus_t generate_normal(const char* name, curandGenerator_t handle, T* to, size_t count, T mean, T deviation,
                               bool exponential) {
  return generate<2>(name, handle, to, count, [=](auto* state) {
    const auto shaped = [&](auto pair) {
      const std::array<T, 2> normal{mean + (deviation * pair.x), mean + (deviation * pair.y)};
      return exponential ? std::array{std::exp(normal[0]), std::exp(normal[1])} : normal;
    };
    if constexpr (std::is_same_v<T, float>) {
      return shaped(curand_normal2(state));
    } else {
      return shaped(curand_normal2_double(state));
    }
  });
}

}  // namespace

curandStatus_t curandCreateGenerator(curandGenerator_t* generator, curandRngType_t type) {
  return create(generator, type, false);
}
curandStatus_t curandCreateGeneratorHost(curandGenerator_t* generator, curandRngType_t type) {
  return create(generator, type, true);
}

curandStatus_t curandDestroyGenerator(curandGenerator_t generator) {
  return with(__func__, generator, [&](Generator& /*own*/) { GeneratorHandles::all().remove(generator); });
}

curandStatus_t curandSetStream(curandGenerator_t generator, cudaStream_t stream) {
  return with(__func__, generator, [&](Generator& own) { own.stream = stream; });
}

curandStatus_t curandSetPseudoRandomGeneratorSeed(curandGenerator_t generator, unsigned long long seed) {
  return with(__func__, generator, [&](Generator& own) { own.seed = seed, own.sequences.reset(); });
}

curandStatus_t curandSetGeneratorOffset(curandGenerator_t generator, unsigned long long offset) {
  return with(__func__, generator, [&](Generator& own) { own.offset = offset, own.sequences.reset(); });
}

curandStatus_t curandGenerate(curandGenerator_t generator, unsigned* to, size_t count) {
  return generate<1>(__func__, generator, to, count, [](auto* state) { return std::array{curand(state)}; });
}

curandStatus_t curandGenerateUniform(curandGenerator_t generator, float* to, size_t count) {
  return generate<1>(__func__, generator, to, count, [](auto* state) { return std::array{curand_uniform(state)}; });
}

curandStatus_t curandGenerateUniformDouble(curandGenerator_t generator, double* to, size_t count) {
  return generate<1>(__func__, generator, to, count, [](auto* state) {
    const unsigned low = curand(state);
    return std::array{__aw::to_unit(low, curand(state))};
  });
}

curandStatus_t curandGenerateNormal(curandGenerator_t generator, float* to, size_t count, float mean, float deviation) {
  return generate_normal(__func__, generator, to, count, mean, deviation, false);
}

curandStatus_t curandGenerateNormalDouble(curandGenerator_t generator, double* to, size_t count, double mean,
                                          double deviation) {
  return generate_normal(__func__, generator, to, count, mean, deviation, false);
}

curandStatus_t curandGenerateLogNormal(curandGenerator_t generator, float* to, size_t count, float mean,
                                       float deviation) {
  return generate_normal(__func__, generator, to, count, mean, deviation, true);
}

curandStatus_t curandGenerateLogNormalDouble(curandGenerator_t generator, double* to, size_t count, double mean,
                                             double deviation) {
  return generate_normal(__func__, generator, to, count, mean, deviation, true);
}
