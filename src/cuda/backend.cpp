#include "cuda/backend.h"

#include <mutex>

#include "base/fail.h"
#include "base/platform/nvidia.h"
#include "base/settings.h"
#include "cuda/driver.h"
#include "cuda/gpu_device.h"
#include "cuda/nvcc.h"
#include "cuda/nvrtc.h"
#include "cuda/toolkits.h"

namespace anywarp::cuda {
namespace {

class CudaBackend final : public Backend {
 public:
  const std::vector<Device*>& devices() override {
    const std::scoped_lock lock(mutex_);
    if (!devices_.empty()) return devices_;
    int count = 0;
    if (driver().device_count(&count) != kSuccess || count == 0) {
      fail(ErrorKind::unavailable, "NVIDIA's driver sees no GPU");
    }
    for (int ordinal = 0; ordinal < count; ++ordinal) devices_.push_back(open_gpu(ordinal).release());
    return devices_;
  }

  std::unique_ptr<Toolchain> toolchain(Device& device) override {
    return make_toolchain(find_nvcc(device.info(), driver().version));
  }

  std::vector<Checkup> examine() override {
    using enum Checkup::State;
    try {
      devices();
    } catch (const Error& error) {
      if (!platform::has_nvidia_hardware()) return {{absent, "NVIDIA GPU", "none; programs run on the CPU", ""}};
      const bool hidden = setting("CUDA_VISIBLE_DEVICES").has_value();
      return {{broken, "NVIDIA driver", error.what(),
               hidden ? "unset CUDA_VISIBLE_DEVICES" : platform::nvidia_driver_remedy()}};
    }
    const int version = driver().version;
    std::vector<Checkup> lines{
        {found, "NVIDIA driver", fmt::format("CUDA {} at {}", format_version(version), driver().path), ""}};
    for (const Device* gpu : devices_)
      lines.push_back({found, "NVIDIA GPU", gpu->info().id + ", " + gpu->info().name, ""});
    const auto look_for = [&](const char* subject, auto describe) {
      try {
        lines.push_back({found, subject, describe(), ""});
      } catch (const Error& error) {
        lines.push_back({broken, subject, error.what(), toolkit_remedy(version)});
      }
    };
    look_for("nvcc", [&] {
      const Nvcc nvcc = find_nvcc(devices_.front()->info(), version);
      return fmt::format("CUDA {} at {}, building for {}", format_version(nvcc.version), nvcc.path.string(),
                         nvcc.target);
    });
    look_for("NVRTC", describe_nvrtc);
    return lines;
  }

 private:
  std::mutex mutex_;
  std::vector<Device*> devices_;
};

}  // namespace

Backend& backend() {
  static Backend& instance = *new CudaBackend;
  return instance;
}

}  // namespace anywarp::cuda
