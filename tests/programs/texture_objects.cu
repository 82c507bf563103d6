// Textures and surfaces of each shape, format, address mode and filter.
#include <vector>

#include "status.cuh"

constexpr int kThreads = 32;
float* out;

template <typename F>
__global__ void each(float* out, F f) {
  out[threadIdx.x] = f(int(threadIdx.x));
}
#define SAMPLE(name, ...) \
  (each<<<1, kThreads>>>(out, [=] __device__(int i) -> float { return __VA_ARGS__; }), print(name, out, kThreads))

template <typename T>
cudaArray_t filled(cudaExtent size, unsigned flags = 0) {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<T>();
  cudaArray_t array;
  cudaMalloc3DArray(&array, &format, size, flags);
  size = {size.width, size.height ? size.height : 1, size.depth ? size.depth : 1};
  std::vector<float> reals(size.width * size.height * size.depth * 4);
  std::vector<unsigned char> bytes(reals.size() * 4);
  for (size_t i = 0; i < reals.size(); ++i) reals[i] = i * i % 61;
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = i * 64 + i / 4 * 37;
  cudaMemcpy3DParms copy{};
  copy.srcPtr = make_cudaPitchedPtr(format.f == cudaChannelFormatKindFloat ? (void*)reals.data() : bytes.data(),
                                    size.width * sizeof(T), size.width, size.height);
  copy.dstArray = array, copy.extent = size, copy.kind = cudaMemcpyHostToDevice;
  cudaMemcpy3D(&copy);
  return array;
}

cudaResourceDesc of(cudaArray_t array) {
  cudaResourceDesc resource{cudaResourceTypeArray};
  resource.res.array.array = array;
  return resource;
}

cudaTextureObject_t texture_of(cudaResourceDesc resource, int address = cudaAddressModeClamp, int linear = 0,
                               int normalized = 0, int as_float = 0) {
  cudaTextureDesc how{};
  for (auto& mode : how.addressMode) mode = cudaTextureAddressMode(address);
  how.filterMode = cudaTextureFilterMode(linear), how.normalizedCoords = normalized,
  how.readMode = cudaTextureReadMode(as_float);
  cudaTextureObject_t made = 0;
  if (const cudaError_t error = cudaCreateTextureObject(&made, &resource, &how, nullptr)) STATUS(error);
  return made;
}

int main() {
  out = managed<float>(kThreads);
  const cudaResourceDesc line = of(filled<float>({8, 0, 0})), plane = of(filled<float>({8, 4, 0}));
  for (int mode = 0; mode < 16; ++mode) {
    const int address = mode / 4, linear = mode / 2 % 2, normalized = mode % 2;
    printf("address %d, linear %d, normalized %d\n", address, linear, normalized);
    const float unit = normalized ? 0.125f : 1;
    const auto one = texture_of(line, address, linear, normalized),
               two = texture_of(plane, address, linear, normalized);
    SAMPLE("1-D", tex1D<float>(one, (i * 0.875f - 10) * unit));
    SAMPLE("2-D", tex2D<float>(two, (i * 0.375f - 2) * unit, (i % 7 * 0.875f - 1) * 2 * unit));
    cudaDestroyTextureObject(one), cudaDestroyTextureObject(two);
  }
  const auto near = texture_of(plane), smooth = texture_of(line, cudaAddressModeClamp, 1);
  SAMPLE("far away", tex2D<float>(near, i % 2 ? 1e30f : -INFINITY, i % 3 ? 1.5f : NAN));
  SAMPLE("256 steps", tex1D<float>(smooth, 6.5f + i / 1024.0f));
  const auto cube = texture_of(of(filled<float>({4, 3, 5})), cudaAddressModeClamp, 1);
  SAMPLE("3-D", tex3D<float>(cube, i * 0.25f - 1, i % 5 * 0.75f, i % 11 * 0.5f));
  const auto layers = texture_of(of(filled<float>({4, 4, 3}, cudaArrayLayered))),
             lines = texture_of(of(filled<float>({8, 0, 3}, cudaArrayLayered)));
  SAMPLE("layers", tex2DLayered<float>(layers, i % 4, i / 8, i % 5));
  SAMPLE("layers of lines", tex1DLayered<float>(lines, i % 8, i / 8));
  const auto sky = texture_of(of(filled<float>({4, 4, 6}, cudaArrayCubemap)), cudaAddressModeClamp, 0, 1);
  SAMPLE("cube map", texCubemap<float>(sky, i * 7 % 11 - 5.1f, i * 5 % 13 - 6.2f, i * 3 % 7 * 2 - 5.7f));
  const auto gathered = texture_of(of(filled<float>({8, 4, 0}, cudaArrayTextureGather)));
  SAMPLE("gather", [&] {
    const float4 v = tex2Dgather<float4>(gathered, i / 4 + 0.25f, 1.75f);
    return i % 4 == 0 ? v.x : i % 4 == 1 ? v.y : i % 4 == 2 ? v.z : v.w;
  }());

  const auto colours = of(filled<uchar4>({8, 4, 0}));
  const auto bytes = texture_of(colours), shares = texture_of(colours, cudaAddressModeClamp, 0, 0, 1);
  SAMPLE("uchar4", tex2D<uchar4>(bytes, i % 8, i / 8).z);
  SAMPLE("uchar4 as floats", tex2D<float4>(shares, i % 8, i / 8).w);
  const auto chars = texture_of(of(filled<signed char>({32, 0, 0})), cudaAddressModeClamp, 0, 0, 1),
             shorts = texture_of(of(filled<short2>({32, 0, 0})));
  SAMPLE("signed char as floats", tex1D<float>(chars, i));
  SAMPLE("short2", tex1D<short2>(shorts, i).y);
  const auto pairs = texture_of(of(filled<float2>({8, 4, 0})), cudaAddressModeClamp, 1);
  SAMPLE("float2", tex2D<float2>(pairs, i * 0.25f, 2).y);

  int* memory = managed<int>(512);
  for (int i = 0; i < 512; ++i) memory[i] = i - 7;
  cudaResourceDesc flat{cudaResourceTypeLinear}, pitched{cudaResourceTypePitch2D};
  flat.res.linear = {memory, cudaCreateChannelDesc<int>(), 24 * sizeof(int)};
  pitched.res.pitch2D = {memory, cudaCreateChannelDesc(32, 0, 0, 0, cudaChannelFormatKindSigned), 5, 3, 512};
  const auto fetched = texture_of(flat), rows = texture_of(pitched);
  SAMPLE("linear memory", tex1Dfetch<int>(fetched, i - 3));
  SAMPLE("pitched memory", tex2D<int>(rows, i % 8, i / 8));
  texture_of(pitched, cudaAddressModeClamp, 1);
  texture_of(pitched, cudaAddressModeClamp, 0, 0, 1);
  pitched.res.pitch2D.pitchInBytes = 20;
  texture_of(pitched);

  const cudaResourceDesc canvas = of(filled<float>({8, 4, 0}, cudaArraySurfaceLoadStore)),
                         solid = of(filled<uchar4>({4, 4, 2}, cudaArraySurfaceLoadStore));
  cudaSurfaceObject_t surface, volume;
  cudaCreateSurfaceObject(&surface, &canvas), cudaCreateSurfaceObject(&volume, &solid);
  SAMPLE("written", surf2Dwrite(i + 0.5f, surface, i % 16 * 4, i / 8, cudaBoundaryModeZero), 0);
  SAMPLE("zero outside", surf2Dread<float>(surface, (i % 10 - 1) * 4, i / 10, cudaBoundaryModeZero));
  SAMPLE("clamped", surf2Dread<float>(surface, (i % 10 - 1) * 4, i / 6, cudaBoundaryModeClamp));
  SAMPLE("3-D surface", surf3Dread<uchar4>(volume, i % 4 * 4, i / 4 % 4, i / 16).y);
  const auto drawn = texture_of(canvas);
  SAMPLE("as a texture", tex2D<float>(drawn, i % 8, i / 8));
  STATUS(cudaDestroySurfaceObject(surface));
  STATUS(cudaFreeArray(canvas.res.array.array));
}
