#include "cuda/toolkits.h"

#include <algorithm>
#include <system_error>

#include "base/fail.h"
#include "base/installation.h"
#include "base/platform/file_system.h"
#include "base/platform/nvidia.h"
#include "base/platform/process.h"
#include "base/settings.h"

namespace anywarp::cuda {

std::vector<Path> toolkit_folders() {
  std::vector<Path> folders;
  for (const char* name : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const auto folder = setting(name)) folders.emplace_back(*folder);
  }
  std::error_code ignored;
  for (const Path& nvcc : platform::find_programs("nvcc")) {
    folders.push_back(nvcc.parent_path().parent_path());
    folders.push_back(std::filesystem::canonical(nvcc, ignored).parent_path().parent_path());
  }
  const Path wheels = installation::packages_folder() / "nvidia";
  folders.insert(folders.end(), {wheels / "cu13", wheels / "cuda_nvrtc", wheels / "cuda_runtime", wheels / "cublas",
                                 wheels / "cufft", wheels / "cusolver", wheels / "cuda_cupti", wheels / "cu12"});
  for (Path& folder : platform::usual_toolkit_folders()) folders.push_back(std::move(folder));

  std::vector<Path> existing;
  for (const Path& folder : folders) {
    const auto same = [&](const Path& other) { return std::filesystem::equivalent(folder, other, ignored); };
    if (std::filesystem::is_directory(folder, ignored) && std::ranges::none_of(existing, same))
      existing.push_back(folder);
  }
  return existing;
}

Path find_tool(const std::string& name) {
  std::vector<Path> candidates = platform::find_programs(name);
  for (const Path& toolkit : toolkit_folders()) candidates.push_back(toolkit / "bin" / name);
  for (const Path& folder : platform::usual_tool_folders()) candidates.push_back(folder / name);
  const auto found = std::ranges::find_if(candidates, platform::is_executable);
  if (found == candidates.end())
    fail(ErrorKind::unavailable, "the profiler {} was not found; install it, or add its folder to PATH", name);
  return *found;
}

std::string toolkit_remedy(int driver_version) {
  if (driver_version >= 13000) return "pip install 'cuda-toolkit[nvcc,cudart,cccl,nvrtc,crt,nvvm]==13.*'";
  // NVIDIA's CUDA 12 wheels hold no nvcc.
  return "conda install -c conda-forge cuda-nvcc cuda-nvrtc 'cuda-version=12'";
}

}  // namespace anywarp::cuda
