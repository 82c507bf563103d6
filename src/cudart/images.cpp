#include "cudart/images.h"

#include <algorithm>
#include <cstdlib>
#include <list>
#include <map>
#include <mutex>

#include "cpu/compiler.h"
#include "cudart/devices.h"
#include "cudart/status.h"

namespace anywarp::cudart {
namespace {

struct Image {
  std::string bitcode;
  bool relocatable;
  std::map<std::string, void*> host_copies;
  std::map<int, std::shared_ptr<cpu::LoadedModule>> modules;

  std::shared_ptr<cpu::LoadedModule>& module() { return modules[current_device()]; }
};

struct Symbol {
  Image* image;
  std::string name;
  std::map<int, std::unique_ptr<RegisteredKernel>> kernels;
};

struct Registry {
  std::mutex mutex;
  std::list<Image> images;
  std::map<const void*, Symbol> kernels, variables;

  const std::shared_ptr<cpu::LoadedModule>& load(Image& wanted) {
    if (wanted.module()) return wanted.module();
    std::vector<Image*> group;
    std::vector<std::string_view> parts;
    std::map<std::string, void*> host_copies;
    for (Image& image : images) {
      if (&image != &wanted && !(wanted.relocatable && image.relocatable && !image.module())) continue;
      group.push_back(&image);
      parts.push_back(image.bitcode);
      host_copies.insert(image.host_copies.begin(), image.host_copies.end());
    }
    const auto module = std::make_shared<cpu::LoadedModule>(parts.size() > 1 ? cpu::link_images(parts) : wanted.bitcode,
                                                            host_copies, current_device());
    for (Image* image : group) image->module() = module;
    return wanted.module();
  }
};

Registry& registry() {
  static Registry& instance = *new Registry;
  return instance;
}

}  // namespace

RegisteredKernel& find_kernel(const void* host_function) {
  const std::scoped_lock lock(registry().mutex);
  const auto found = registry().kernels.find(host_function);
  require(found != registry().kernels.end(), cudaErrorInvalidDeviceFunction, "the function is no kernel");
  Symbol& symbol = found->second;
  std::unique_ptr<RegisteredKernel>& kernel = symbol.kernels[current_device()];
  if (!kernel) {
    const auto& module = registry().load(*symbol.image);
    const cpu::KernelSummary* summary = module->kernel(symbol.name);
    require(summary != nullptr, cudaErrorInvalidDeviceFunction, "{} exists only where __CUDA_ARCH__ is not defined",
            symbol.name);
    const auto dynamic = static_cast<int>(cpu::kStaticSharedLimit - summary->shared_bytes);
    kernel = std::make_unique<RegisteredKernel>(cpu::CpuKernel(module, *summary), dynamic);
  }
  return *kernel;
}

std::span<std::byte> find_variable(const void* host_variable) {
  const std::scoped_lock lock(registry().mutex);
  const auto found = registry().variables.find(host_variable);
  const auto storage = found == registry().variables.end()
                           ? std::span<std::byte>()
                           : registry().load(*found->second.image)->variable(found->second.name);
  require(!storage.empty(), cudaErrorInvalidSymbol,
          "the symbol is no __device__ or __constant__ variable; pass the variable itself, not its address or its name "
          "in quotes");
  return storage;
}

void reset_variables() {
  const std::scoped_lock lock(registry().mutex);
  for (Image& image : registry().images) {
    if (image.module()) image.module()->reset_variables();
  }
}

}  // namespace anywarp::cudart

using namespace anywarp::cudart;

// What the constructors of a program's files call.
extern "C" {

void* __cudaRegisterFatBinary(const anywarp::cpu::EmbeddedImage* embedded) {
  const std::scoped_lock lock(registry().mutex);
  return &registry().images.emplace_back(Image{{embedded->bitcode, embedded->size}, embedded->relocatable != 0});
}

void __cudaRegisterFunction(void* image, const void* host_function, const char* name) {
  const std::scoped_lock lock(registry().mutex);
  registry().kernels[host_function] = {static_cast<Image*>(image), name};
}

void __cudaRegisterVar(void* image, void* host_variable, const char* name) {
  const std::scoped_lock lock(registry().mutex);
  registry().variables[host_variable] = {static_cast<Image*>(image), name};
  static_cast<Image*>(image)->host_copies[name] = host_variable;
}

void __anywarpLoadImages() {
  const cudaError_t status = call("loading managed variables", [] {
    const std::scoped_lock lock(registry().mutex);
    for (Image& image : registry().images) registry().load(image);
  });
  if (status != cudaSuccess) std::exit(EXIT_FAILURE);
}
}
