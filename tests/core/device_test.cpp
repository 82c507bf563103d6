// The device interface. Each test runs on every device that the machine has.
#include "anywarp/device.h"

#include <numeric>
#include <thread>

#include "base/files.h"
#include "expect_error.h"

namespace anywarp {
namespace {

constexpr std::string_view kSource = R"(
struct alignas(16) Affine { char tag; double scale; int shift; };
__constant__ int weights[3] = {1, 2, 3};
__device__ int launches;

extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
}
namespace inner {
__global__ void apply(int* out, Affine f, bool negate) {
  const int value = int(f.scale * threadIdx.x) + f.shift + f.tag + weights[threadIdx.x % 3];
  out[threadIdx.x] = negate ? -value : value;
  if (threadIdx.x == 0) ++launches;
}
}
template <typename T, int Block>
__global__ void sum(const T* in, T* out) {
  __shared__ T partial[Block];
  partial[threadIdx.x] = in[blockIdx.x * Block + threadIdx.x];
  for (int step = Block / 2; step > 0; step /= 2) {
    __syncthreads();
    if (threadIdx.x < step) partial[threadIdx.x] += partial[threadIdx.x + step];
  }
  if (threadIdx.x == 0) atomicAdd(out, partial[0]);
}
__global__ void reverse(int* data, int far) {
  extern __shared__ int tile[];
  tile[far + threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = tile[far + blockDim.x - 1 - threadIdx.x];
}
__global__ void wait_for(volatile int* flag, int* out) {
  while (*flag == 0) {}
  *out = *flag;
}
__global__ void twin(int*) {}
__global__ void twin(float*) {}
)";

class OnEachDevice : public testing::TestWithParam<Device*> {
 protected:
  template <typename T>
  Memory to_device(const std::vector<T>& values) {
    Memory memory = device.allocate(values.size() * sizeof(T));
    stream->upload(memory, std::as_bytes(std::span(values)));
    return memory;
  }

  template <typename T>
  std::vector<T> to_host(const Memory& memory) {
    std::vector<T> values((memory.buffer->size() - memory.offset) / sizeof(T));
    stream->download(std::as_writable_bytes(std::span(values)), memory);
    return values;
  }

  static std::vector<int> counting(std::size_t count) {
    std::vector<int> values(count);
    std::iota(values.begin(), values.end(), 0);
    return values;
  }

  Device& device = *GetParam();
  std::shared_ptr<Stream> stream = device.create_stream();
  const bool is_opencl = device.info().platform == Platform::opencl;
  const Dialect dialect = is_opencl ? Dialect::portable : Dialect::cuda;
  std::shared_ptr<Module> module = device.compile(kSource, {.names = {"sum<int, 256>"}, .dialect = dialect});
};

INSTANTIATE_TEST_SUITE_P(, OnEachDevice, testing::ValuesIn(devices()), [](const auto& test) {
  std::string name = test.param->info().id;
  std::erase(name, ':');
  return name;
});

TEST_P(OnEachDevice, IsFoundByItsId) {
  EXPECT_EQ(&open_device(device.info().id), &device);
  EXPECT_EQ(device.info().warp_size, is_opencl ? 0 : 32);
  EXPECT_LE(device.free_bytes(), device.info().memory_bytes);
}

TEST_P(OnEachDevice, RunsAGuardedKernelAtEverySize) {
  for (const unsigned n : {1U, 31U, 257U, 100003U}) {
    const Memory y = to_device(std::vector<float>(n + 1, 1));
    stream->launch(module->kernel("saxpy"), {{(n + 255) / 256}, {256}},
                   {2.0F, to_device(std::vector<float>(n, 3)), y, n});
    std::vector<float> expected(n, 7);
    expected.push_back(1);
    EXPECT_EQ(to_host<float>(y), expected) << n;
  }
}

TEST_P(OnEachDevice, CopiesAndFillsAtOffsets) {
  const Memory memory = to_device(counting(6));
  stream->copy(memory + 16, memory + 4, 8);
  stream->fill(memory + 8, 0xff, 4);
  EXPECT_EQ(to_host<int>(memory + 4), (std::vector{1, -1, 3, 1, 2}));
  EXPECT_ERROR(stream->fill(memory + 8, 0, 17), invalid_argument, "17 bytes at offset 8 do not fit in a buffer of 24");
  EXPECT_ERROR(stream->copy(memory, memory + 4, 8), invalid_argument, "overlap");
  EXPECT_ERROR((void)memory.buffer->host_view(), invalid_argument, "cannot reach device memory");
}

TEST_P(OnEachDevice, PassesStructsAndSharesVariables) {
  struct alignas(16) Affine {
    char tag;
    double scale;
    int shift;
  };
  const Memory out = device.allocate(4 * sizeof(int));
  if (is_opencl) {
    EXPECT_ERROR((void)module->variable("weights"), unsupported, "has no variables");
    EXPECT_ERROR((void)module->kernel("inner::apply"), unsupported, "variable");
    return;
  }
  stream->fill(module->variable("weights") + 4, 0, 4);
  for (int round = 0; round < 2; ++round) {
    stream->launch(module->kernel("inner::apply"), {{1}, {4}}, {out, Affine{1, 2.5, 10}, true});
  }
  EXPECT_EQ(to_host<int>(out), (std::vector{-12, -13, -19, -19}));
  EXPECT_EQ(to_host<int>(module->variable("launches")), std::vector{2});
  EXPECT_ERROR((void)module->variable("nothing"), invalid_argument, "no variable `nothing`");
}

TEST_P(OnEachDevice, InstantiatesTemplatesAndOutlivesItsModule) {
  const auto kernel = std::exchange(module, nullptr)->kernel("sum<int, 256>");
  EXPECT_EQ(kernel->static_shared_bytes(), 1024U);
  const Memory total = to_device(std::vector{0});
  stream->launch(kernel, {{40}, {256}}, {to_device(counting(10240)), total});
  EXPECT_EQ(to_host<int>(total), std::vector{10240 * 10239 / 2});
}

TEST_P(OnEachDevice, GivesDynamicSharedMemoryUpToItsLimit) {
  const Memory data = to_device(counting(3));
  const std::size_t bytes = device.info().max_shared_bytes_per_block;
  stream->launch(module->kernel("reverse"), {{1}, {3}, bytes}, {data, static_cast<int>((bytes / 4) - 3)});
  EXPECT_EQ(to_host<int>(data), (std::vector{2, 1, 0}));
  EXPECT_ERROR(stream->launch(module->kernel("reverse"), {{1}, {3}, bytes + 1}, {data, 0}), launch_limit,
               "shared memory");
}

TEST_P(OnEachDevice, NamesWhatIsWrongWithALaunch) {
  const auto kernel = module->kernel("reverse");
  const Memory data = device.allocate(4);
  EXPECT_ERROR(stream->launch(kernel, {{1}, {32, 33}}, {data, 0}), launch_limit, "1056 threads, and the limit is 1024");
  EXPECT_ERROR(stream->launch(kernel, {{1, 0}, {1}}, {data, 0}), launch_limit, "gridDim.y is 0");
  EXPECT_ERROR(stream->launch(kernel, {}, {data}), invalid_argument, "takes 2 arguments, and got 1");
  EXPECT_ERROR(stream->launch(kernel, {}, {data, 0.0}), invalid_argument, "argument 2 takes 4 bytes, and got 8");
  EXPECT_ERROR(stream->launch(kernel, {{1 << 20}, {256}, 1024, true}, {data, 0}), launch_limit, "cooperative launch");
  EXPECT_ERROR((void)module->kernel("revers"), invalid_argument, "did you mean `reverse`?");
  EXPECT_ERROR((void)module->kernel("twin"), invalid_argument, "overloaded");
  EXPECT_ERROR((void)module->kernel("sum<float, 8>"), invalid_argument, "CompileOptions::names");
}

TEST_P(OnEachDevice, ShowsTheLineOfACompileError) {
  const auto compile = [&] {
    (void)device.compile("__global__ void f() {\n  missing();\n}", {.file_name = "mine.cu", .dialect = dialect});
  };
  EXPECT_ERROR(compile(), compile, device.info().platform == Platform::cuda ? "mine.cu(2)" : "mine.cu:2:3");
}

TEST_P(OnEachDevice, SeesDefinesAndEditedHeaders) {
  const TemporaryFolder folder;
  const Memory out = device.allocate(sizeof(int));
  for (const int value : {3, 4}) {
    write_file(folder.path() / "value.h", {"constexpr int kValue = ", std::to_string(value), ";"});
    const auto made = device.compile("#include <value.h>\n__global__ void f(int* out) { *out = kValue * SCALE; }",
                                     {.defines = {"SCALE=10"}, .include_folders = {folder.path()}, .dialect = dialect});
    stream->launch(made->kernel("f"), {}, {out});
    EXPECT_EQ(to_host<int>(out), std::vector{value * 10});
  }
}

TEST_P(OnEachDevice, OrdersStreamsByEventsAndRunsApartFromTheHost) {
  if (is_opencl) {
    EXPECT_ERROR((void)device.allocate(4, MemoryKind::pinned), unsupported, "no pinned or managed memory");
    return;
  }
  const Memory flag = device.allocate(sizeof(int), MemoryKind::pinned);
  const Memory seen = device.allocate(2 * sizeof(int), MemoryKind::managed);
  volatile int& host_flag = *reinterpret_cast<int*>(flag.buffer->host_view().data());
  host_flag = 0;
  const auto other = device.create_stream();
  const auto start = stream->record();
  stream->launch(module->kernel("wait_for"), {}, {flag, seen});
  const auto stop = stream->record();
  other->wait(stop);
  other->copy(seen + sizeof(int), seen, sizeof(int));
  EXPECT_FALSE(stop->done());
  host_flag = 9;
  device.synchronize();
  EXPECT_TRUE(stop->done());
  EXPECT_GT(stop->seconds_since(*start), 0);
  EXPECT_EQ(reinterpret_cast<int*>(seen.buffer->host_view().data())[1], 9);
}

TEST_P(OnEachDevice, GoesOnAfterRunningOutOfMemory) {
  EXPECT_ERROR((void)device.allocate(std::size_t{1} << 50), out_of_memory, "1 PiB");
  EXPECT_EQ(to_host<int>(to_device(counting(2))), counting(2));
}

TEST_P(OnEachDevice, ServesSeveralThreads) {
  const Memory input = to_device(counting(2560));
  const Memory total = to_device(std::vector{0});
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      const auto own = device.create_stream();
      for (int round = 0; round < 50; ++round)
        own->launch(module->kernel("sum<int, 256>"), {{10}, {256}}, {input, total});
      own->synchronize();
    });
  }
  threads.clear();
  EXPECT_EQ(to_host<int>(total), std::vector{200 * (2560 * 2559 / 2)});
}

TEST(Devices, AreAskedForByKnownNames) {
  EXPECT_ERROR(open_device("gpu"), invalid_argument, "unknown device `gpu`; the choices are auto, cuda, opencl, cpu");
  EXPECT_ERROR(open_device("cuda:"), invalid_argument, "unknown device");
}

}  // namespace
}  // namespace anywarp
