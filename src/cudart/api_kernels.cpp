// The runtime API for launching and describing kernels.
#include <algorithm>
#include <array>

#include "cpu/runtime/launch.h"
#include "cpu/runtime/machine.h"
#include "cudart/images.h"
#include "cudart/stream.h"
#include "device/launch_limits.h"

using namespace anywarp::cudart;
namespace cpu = anywarp::cpu;

namespace {

struct Configuration {
  dim3 grid, block;
  size_t shared_bytes;
  cudaStream_t stream;
};

/// A stack, since a launch's arguments may launch too. Plain storage, as static destructors may still launch.
constexpr std::size_t kDeepestNesting = 16;
thread_local std::array<Configuration, kDeepestNesting> configurations;
thread_local std::size_t pushed = 0;

cpu::Task prepare(const void* function, const Configuration& asked, void** arguments, bool cooperative) {
  const RegisteredKernel& registered = find_kernel(function);
  const cpu::CpuKernel& kernel = registered.kernel;
  const anywarp::LaunchShape shape{{asked.grid.x, asked.grid.y, asked.grid.z},
                                   {asked.block.x, asked.block.y, asked.block.z},
                                   asked.shared_bytes,
                                   cooperative};
  check_launch_limits(cpu::Machine::instance().info, kernel, shape);
  const auto refuse = [&](cudaError_t code, const std::string& reason) {
    throw Failure(code, fmt::format("{} did not start: {}", describe_launch(kernel.name(), shape), reason));
  };
  if (const int limit = registered.max_dynamic_shared; std::cmp_greater(shape.shared_bytes, limit)) {
    refuse(cudaErrorInvalidValue,
           fmt::format(
               "it asks for {} bytes of dynamic shared memory, and may have {} unless cudaFuncSetAttribute allows more",
               shape.shared_bytes, limit));
  }
  if (cooperative && shape.grid.count() > most_cooperative_blocks(kernel, shape)) {
    refuse(cudaErrorCooperativeLaunchTooLarge,
           fmt::format("at most {} such blocks can cooperate", most_cooperative_blocks(kernel, shape)));
  }
  if (!arguments && !kernel.summary.parameters.empty()) refuse(cudaErrorInvalidValue, "the arguments are null");
  return prepare_launch(kernel, shape, arguments);
}

cudaError_t launch(const void* function, const Configuration& asked, void** arguments, bool cooperative) {
  return call("a launch", [&] {
    const std::shared_ptr<Stream> stream = Stream::from(asked.stream);
    require(stream->device == current_device(), cudaErrorInvalidResourceHandle,
            "the stream is on device {}, and the current device is {}", stream->device, current_device());
    if (stream->capture_status() == cudaStreamCaptureStatusNone) {
      stream->submit(prepare(function, asked, arguments, cooperative), cudaGraphNodeTypeKernel);
    } else {
      const auto shared_bytes = static_cast<unsigned>(std::min<size_t>(asked.shared_bytes, UINT_MAX));
      stream->submit(
          kernel_work({const_cast<void*>(function), asked.grid, asked.block, shared_bytes, arguments}, cooperative));
    }
  });
}

}  // namespace

Work anywarp::cudart::kernel_work(const cudaKernelNodeParams& asked, bool cooperative) {
  require(!asked.extra, cudaErrorNotSupported, "the CPU device takes arguments only in kernelParams");
  cpu::Task task =
      prepare(asked.func, {asked.gridDim, asked.blockDim, asked.sharedMemBytes}, asked.kernelParams, cooperative);
  const auto kept = std::make_shared<KernelCall>(KernelCall{asked});
  for (const cpu::KernelSummary::Parameter& parameter : find_kernel(asked.func).kernel.summary.parameters) {
    const auto* bytes = static_cast<const std::byte*>(asked.kernelParams[kept->arguments.size()]);
    kept->addresses.push_back(kept->arguments.emplace_back(bytes, bytes + parameter.size).data());
  }
  kept->asked.kernelParams = kept->addresses.data();
  return {cudaGraphNodeTypeKernel, std::move(task), kept};
}

/// Its other attributes are hints, or allow an overlap that need not happen.
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* launch, const void* kernel, void** arguments) {
  if (!launch) return call(__func__, [&] { in(launch); });
  const bool cooperative =
      std::any_of(launch->attrs, launch->attrs + launch->numAttrs, [](const cudaLaunchAttribute& one) {
        return one.id == cudaLaunchAttributeCooperative && one.val.cooperative != 0;
      });
  return ::launch(kernel, {launch->gridDim, launch->blockDim, launch->dynamicSmemBytes, launch->stream}, arguments,
                  cooperative);
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
  configurations[pushed++ % kDeepestNesting] = {grid, block, shared_bytes, stream};
  return 0;
}

extern "C" cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes, cudaStream_t* stream) {
  const Configuration& top = configurations[--pushed % kDeepestNesting];
  *grid = top.grid;
  *block = top.block;
  *shared_bytes = top.shared_bytes;
  *stream = top.stream;
  return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                             cudaStream_t stream) {
  return launch(kernel, {grid, block, shared_bytes, stream}, arguments, false);
}

cudaError_t cudaLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                        size_t shared_bytes, cudaStream_t stream) {
  return launch(kernel, {grid, block, shared_bytes, stream}, arguments, true);
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  return call(__func__, [&] {
    constexpr int architecture = 80;
    const RegisteredKernel& registered = find_kernel(kernel);
    const cpu::KernelSummary& summary = registered.kernel.summary;
    size_t constant_bytes = 0;
    for (const cpu::VariableSummary& variable : registered.kernel.module->summary().variables) {
      constant_bytes += variable.constant ? variable.size : 0;
    }
    out(attributes) = {.sharedSizeBytes = summary.shared_bytes,
                       .constSizeBytes = constant_bytes,
                       .localSizeBytes = summary.local_bytes,
                       .maxThreadsPerBlock = static_cast<int>(summary.max_threads),
                       .ptxVersion = architecture,
                       .binaryVersion = architecture,
                       .maxDynamicSharedSizeBytes = registered.max_dynamic_shared,
                       .preferredShmemCarveout = registered.preferred_carveout};
  });
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
  return call(__func__, [&] {
    RegisteredKernel& registered = find_kernel(kernel);
    const bool sets_size = attribute == cudaFuncAttributeMaxDynamicSharedMemorySize;
    require(sets_size || attribute == cudaFuncAttributePreferredSharedMemoryCarveout, cudaErrorInvalidValue,
            "the attribute is unknown");
    const int least = sets_size ? 0 : -1;
    const int most = sets_size ? static_cast<int>(cpu::kSharedLimit - registered.kernel.summary.shared_bytes) : 100;
    require(value >= least && value <= most, cudaErrorInvalidValue, "the value is {}, and must be from {} to {}", value,
            least, most);
    (sets_size ? registered.max_dynamic_shared : registered.preferred_carveout) = value;
  });
}

/// A preference, which a device is free not to follow.
cudaError_t cudaFuncSetCacheConfig(const void* kernel, cudaFuncCache /*preference*/) {
  return call(__func__, [&] { find_kernel(kernel); });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel, int block_size,
                                                          size_t shared_bytes) {
  return call(__func__, [&] {
    const RegisteredKernel& registered = find_kernel(kernel);
    const cpu::KernelSummary& summary = registered.kernel.summary;
    require(block_size > 0, cudaErrorInvalidValue, "the block size is {}", block_size);
    const bool fits = std::cmp_less_equal(block_size, summary.max_threads) &&
                      std::cmp_less_equal(shared_bytes, registered.max_dynamic_shared.load());
    out(blocks) = fits ? static_cast<int>(cpu::resident_blocks(block_size, summary.shared_bytes + shared_bytes)) : 0;
  });
}
