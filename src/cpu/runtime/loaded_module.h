#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "anywarp/device.h"
#include "cpu/abi.h"
#include "cpu/profile/sites.h"
#include "cpu/runtime/loaded_object.h"

namespace anywarp::cpu {

namespace check {
struct Probes;
}

/// A kernel as machine code for one engine.
struct KernelCode {
  std::unique_ptr<LoadedObject> object;
  KernelFacts facts;
  ScalarEntry scalar = nullptr;  ///< One of these two is set.
  SimdEntry simd = nullptr;
  std::shared_ptr<check::Probes> probes;  ///< If it calls the checker.
  std::vector<profile::Site> sites;       ///< If it calls the profiler.
};

/// A module's bitcode with storage for its variables. Kernels are compiled at their first launch, through the cache.
class LoadedModule {
 public:
  /// A managed variable that is in `host_copies` lives there, for all devices.
  LoadedModule(std::string bitcode, const std::map<std::string, void*>& host_copies, int device);
  LoadedModule(const LoadedModule&) = delete;
  LoadedModule& operator=(const LoadedModule&) = delete;
  ~LoadedModule();

  [[nodiscard]] const ModuleSummary& summary() const { return summary_; }
  /// Empty if there is no such variable.
  [[nodiscard]] std::span<std::byte> variable(std::string_view symbol) const;
  /// Null if there is no such kernel.
  [[nodiscard]] const KernelSummary* kernel(std::string_view symbol) const;
  /// Whether `address` lies in a function that kernels call through a pointer. A signal handler may ask.
  [[nodiscard]] bool holds_code(std::uintptr_t address) const { return base_ && base_->holds(address); }
  /// Gives the variables their initial values again.
  void reset_variables();

  /// Chooses the engine for a launch. The code lives as long as the module.
  const KernelCode& code_for(const KernelSummary& kernel, const LaunchShape& shape);
  const KernelCode& checked_code(const KernelSummary& kernel);
  const KernelCode& counted_code(const KernelSummary& kernel);

  const int device;
  std::map<std::string, std::string> sources;  ///< Those that are not on disk, by name, for findings to quote.

 private:
  struct Specialization {
    std::uint64_t threads_launched = 0;
    std::optional<KernelCode> code;
    std::string refusal;
  };
  struct Compiled {
    std::optional<KernelCode> scalar, checked, counted;
    std::map<Dim3, Specialization> by_block;
  };

  /// Takes the sites' notes, and returns the address of `check::kProbesSymbol` if it has one.
  using ReadSites = std::function<void*(KernelCode& code, std::string_view notes)>;
  const KernelCode& watched_code(const KernelSummary& kernel, bool checked, const ReadSites& read_sites);
  void set_initial_values();
  [[nodiscard]] void* resolve(std::string_view symbol) const;
  /// For the SIMD engine if there is a block shape. Sets `refusal` if there is no code.
  std::optional<KernelCode> compile(const KernelSummary& kernel, std::optional<Dim3> block, std::string& refusal) const;

  std::string bitcode_;
  std::string key_;
  ModuleSummary summary_;
  std::map<std::string, std::span<std::byte>, std::less<>> variables_;
  std::set<std::string> borrowed_;  ///< Variables that another device's copy of the module has set up.
  std::unique_ptr<LoadedObject> base_;
  std::mutex mutex_;
  std::map<const KernelSummary*, Compiled> compiled_;
};

/// A kernel of a loaded module, as the device interface shows it.
struct CpuKernel final : Kernel {
  CpuKernel(std::shared_ptr<LoadedModule> module, const KernelSummary& summary)
      : module(std::move(module)), summary(summary) {}

  [[nodiscard]] std::string name() const override;
  [[nodiscard]] std::vector<std::size_t> parameter_sizes() const override;
  [[nodiscard]] std::size_t static_shared_bytes() const override { return summary.shared_bytes; }
  [[nodiscard]] KernelResources resources() const override { return {0, summary.local_bytes, summary.max_threads}; }

  std::shared_ptr<LoadedModule> module;
  const KernelSummary& summary;
};

}  // namespace anywarp::cpu
