// cuRAND's sequences, from device code and from the host.
#include <curand.h>
#include <curand_kernel.h>

#include "status.cuh"

template <typename State>
__global__ void draw(double* out) {
  State state;
  const int i = threadIdx.x;
  curand_init(1234 + i / 2 * 0x123456789abULL, i * i * 1000003ULL, i == 3 ? 1ULL << 40 | 7 : i, &state);
  out += 12 * i;
  *out++ = curand(&state);
  *out++ = curand_uniform(&state) * 16777216.0;
  *out++ = curand_uniform_double(&state) * 1e6;
  *out++ = curand_normal(&state);
  *out++ = curand_normal(&state);
  *out++ = curand_normal2(&state).y;
  *out++ = curand_log_normal(&state, 0.5f, 0.25f);
  *out++ = curand_normal_double(&state);
  *out++ = curand_normal_double(&state);
  *out++ = curand(&state);
  skipahead(1001, &state);
  *out++ = curand(&state);
  skipahead_sequence(3, &state);
  *out++ = curand(&state);
}

__global__ void draw_fours(double* out) {
  curandStatePhilox4_32_10_t state;
  curand_init(7, 8, 1, &state);
  out[0] = curand4(&state).w, out[1] = curand_uniform4(&state).z, out[2] = curand_normal4(&state).w;
}

template <typename T>
void some(const char* name, const T* values) {
  cudaDeviceSynchronize();
  const T picked[] = {values[0],    values[1],    values[2],    values[3],    values[4],
                      values[4095], values[4096], values[8192], values[8193], values[9999]};
  print(name, picked, 10);
}

int main() {
  double* wide = managed<double>(10000);
  draw<curandState><<<1, 4>>>(wide), print("XORWOW", wide, 48);
  draw<curandStatePhilox4_32_10_t><<<1, 4>>>(wide), print("Philox", wide, 48);
  draw_fours<<<1, 1>>>(wide), print("fours", wide, 3);

  unsigned* words = managed<unsigned>(10000);
  float* reals = managed<float>(10000);
  for (const curandRngType_t type : {CURAND_RNG_PSEUDO_DEFAULT, CURAND_RNG_PSEUDO_PHILOX4_32_10}) {
    const auto with = [&](auto work) {
      curandGenerator_t generator;
      curandCreateGenerator(&generator, type), curandSetPseudoRandomGeneratorSeed(generator, 1234);
      work(generator), curandDestroyGenerator(generator);
    };
    with([&](auto g) {
      curandGenerate(g, words, 10000), some("words", words), curandGenerate(g, words, 10000), some("more", words);
    });
    with([&](auto g) {
      curandSetGeneratorOffset(g, 5001), curandGenerateUniform(g, reals, 10000), some("uniform", reals);
    });
    with([&](auto g) { curandGenerateUniformDouble(g, wide, 10000), some("doubles", wide); });
    with([&](auto g) {
      curandGenerateNormal(g, reals, 10000, 1, 2), some("normal", reals), curandGenerateNormal(g, reals, 10000, 1, 2),
          some("more", reals);
    });
    with([&](auto g) { curandGenerateNormalDouble(g, wide, 10000, 0, 1), some("normal doubles", wide); });
    with([&](auto g) {
      curandGenerateLogNormal(g, reals, 10000, 0, 0.5f), some("log-normal", reals),
          printf("odd: %d\n", curandGenerateNormal(g, reals, 3, 0, 1));
    });
  }
  cudaFree(wide), cudaFree(words), cudaFree(reals);
}
