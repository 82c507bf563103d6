// On the CPU a kernel's fault is an exception, and the device goes on working.
#include "../core/expect_error.h"
#include "anywarp/device.h"

namespace anywarp {
namespace {

constexpr std::string_view kSource = R"(
__device__ __noinline__ int descend(int depth) { volatile int pad[64]; pad[depth % 64] = depth; return depth ? descend(depth + 1) + pad[1] : 0; }
__global__ void store(int* p, long long at) { __syncthreads(); p[at] = 7; }
__global__ void check(int* p, long long) { assert(threadIdx.x != 5); }
__global__ void stop(int* p, long long) { __trap(); }
__global__ void recurse(int* p, long long) { *p = descend(1); }
)";

TEST(CpuFaults, BecomeErrorsOnBothEngines) {
  Device& device = open_device("cpu");
  const auto module = device.compile(kSource);
  const auto stream = device.create_stream();
  const Memory cell = device.allocate(sizeof(int), MemoryKind::managed);
  int on_host = 0;
  for (const unsigned blocks : {1U, 1000U}) {
    const auto run = [&](const char* name, const Argument& pointer, long long at = 0) {
      stream->launch(module->kernel(name), {{blocks}, {32}}, {pointer, at});
      stream->synchronize();
    };
    EXPECT_ERROR(run("store", Memory()), illegal_address, "used a null pointer");
    EXPECT_ERROR(run("store", &on_host), illegal_address, "argument 1 holds a host pointer");
    EXPECT_ERROR(run("store", cell, 1 << 19), illegal_address, "outside device memory");
    EXPECT_ERROR(run("check", cell), assertion, "`threadIdx.x != 5` at kernel.cu:4");
    EXPECT_ERROR(run("stop", cell), trap, "__trap()");
    EXPECT_ERROR(run("recurse", cell), stack_overflow, "stack");
    stream->fill(cell, 0, sizeof(int));
    run("store", cell);
    EXPECT_EQ(cell.buffer->host_view()[0], std::byte{7});
  }
  EXPECT_EQ(on_host, 0);
}

TEST(CpuMemory, StartsAsPoison) {
  Device& device = open_device("cpu");
  const auto stream = device.create_stream();
  const auto kernel =
      device
          .compile(
              "__global__ void peek(int* out) { __shared__ int s[64]; out[0] = s[threadIdx.x]; s[threadIdx.x] = 0; }")
          ->kernel("peek");
  for (const unsigned blocks : {2U, 1000U}) {
    const Memory memory = device.allocate(std::size_t{blocks} * 4096);
    stream->fill(memory, 0, sizeof(int));
    stream->launch(kernel, {{blocks}, {64}}, {memory});
    std::vector<std::byte> bytes(memory.buffer->size());
    stream->download(bytes, memory);
    EXPECT_EQ(bytes, std::vector(bytes.size(), std::byte{0xcd}));
  }
}

}  // namespace
}  // namespace anywarp
