#include "cpu/runtime/loaded_module.h"

#include <algorithm>
#include <cstring>
#include <sstream>

#include "base/cache.h"
#include "base/fail.h"
#include "base/hash.h"
#include "base/installation.h"
#include "base/platform/processor.h"
#include "base/settings.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "check/source_lines.h"
#include "cpu/check/probe.h"
#include "cpu/compiler.h"
#include "cpu/runtime/machine.h"
#include "device/launch_limits.h"

namespace anywarp::cpu {
namespace {

/// Fewer threads than this, over all launches of a shape so far, finish sooner than vectorising would.
constexpr std::uint64_t kThreadsWorthVectorizing = 2048;
/// Smaller blocks would leave most lanes idle.
constexpr std::uint64_t kSmallestVectorizedBlock = 4;

const std::string& wanted_engine() {
  static const std::string& engine = *new std::string(choice_setting("ANYWARP_CPU_ENGINE", {"auto", "scalar", "simd"}));
  return engine;
}

std::string write_facts(const KernelFacts& facts) {
  std::string text = fmt::format("{} {} {:d} {:d} {:d}", facts.frame_bytes, facts.step_bytes, facts.needs_fibers,
                                 facts.may_wait, facts.makes_calls);
  for (const std::uint32_t offset : facts.dereferenced) text += fmt::format(" {}", offset);
  return text;
}

KernelFacts read_facts(const std::string& text) {
  KernelFacts facts;
  std::istringstream words(text);
  words.imbue(std::locale::classic());
  words >> facts.frame_bytes >> facts.step_bytes >> facts.needs_fibers >> facts.may_wait >> facts.makes_calls;
  for (std::uint32_t offset = 0; words >> offset;) facts.dereferenced.push_back(offset);
  return facts;
}

void quote_from(const std::map<std::string, std::string>& sources, SourcePlace& place) {
  if (const auto source = sources.find(place.file); source != sources.end())
    place.text = line_of(source->second, place.line);
}

/// An object file and notes on it, from the cache or from `make`.
template <typename Make>
std::pair<std::string, std::string> cached(const std::string& key, const std::string& what, Make make) {
  if (const auto entry = setting("ANYWARP_DUMP") ? std::nullopt : Cache::shared().find(key)) {
    return {std::string(entry->payload), std::string(entry->notes)};
  }
  log_step("compiling " + what);
  std::pair<std::string, std::string> made = make();
  Cache::shared().store(key, made.first, made.second);
  return made;
}

}  // namespace

LoadedModule::LoadedModule(std::string bitcode, const std::map<std::string, void*>& host_copies, int device)
    : device(device),
      bitcode_(std::move(bitcode)),
      key_(digest_all({installation::identity(), platform::instruction_set().name, bitcode_})),
      summary_(summarize_image(bitcode_)) {
  Heap& heap = Machine::instance().heap;
  for (const VariableSummary& variable : summary_.variables) {
    const auto copy = variable.managed ? host_copies.find(variable.symbol) : host_copies.end();
    const bool adopted = copy != host_copies.end();
    if (adopted && !heap.adopt(copy->second, variable.size, Heap::Kind::host_variable))
      borrowed_.insert(variable.symbol);
    variables_[variable.symbol] = {
        adopted ? host_view(copy->second) : host_view(heap.allocate(variable.size, Heap::Kind::variable, device)),
        variable.size};
  }
  if (!summary_.has_base) return;
  const auto made = cached(digest(key_ + "base"), "a module's variables",
                           [&] { return std::pair(compile_base(bitcode_), std::string()); });
  base_ = std::make_unique<LoadedObject>(made.first, [&](std::string_view symbol) { return resolve(symbol); });
  set_initial_values();
}

LoadedModule::~LoadedModule() {
  for (const auto& [symbol, storage] : variables_)
    Machine::instance().heap.release(reinterpret_cast<std::uintptr_t>(storage.data()));
}

void LoadedModule::set_initial_values() {
  for (const VariableSummary& variable : summary_.variables) {
    if (!variable.has_initial_value || borrowed_.contains(variable.symbol)) continue;
    std::memcpy(variables_[variable.symbol].data(), base_->find(std::string(kInitialPrefix) + variable.symbol),
                variable.size);
  }
}

void LoadedModule::reset_variables() {
  for (const auto& [symbol, storage] : variables_) {
    if (!borrowed_.contains(symbol)) std::ranges::fill(storage, std::byte{});
  }
  set_initial_values();
}

std::span<std::byte> LoadedModule::variable(std::string_view symbol) const {
  const auto found = variables_.find(symbol);
  return found == variables_.end() ? std::span<std::byte>() : found->second;
}

const KernelSummary* LoadedModule::kernel(std::string_view symbol) const {
  const auto found = std::ranges::find(summary_.kernels, symbol, &KernelSummary::symbol);
  return found == summary_.kernels.end() ? nullptr : &*found;
}

void* LoadedModule::resolve(std::string_view symbol) const {
  if (symbol.starts_with(kVariablePrefix)) return variable(symbol.substr(kVariablePrefix.size())).data();
  return base_ ? base_->find(symbol) : nullptr;
}

std::optional<KernelCode> LoadedModule::compile(const KernelSummary& kernel, std::optional<Dim3> block,
                                                std::string& refusal) const {
  const Stopwatch stopwatch(compile_seconds());
  const std::string engine =
      block ? fmt::format("SIMD engine in blocks of {}x{}x{}", block->x, block->y, block->z) : "scalar engine";
  // A refusal is kept as an empty object, with the reason in its notes.
  const auto [object, notes] =
      cached(digest_all({key_, kernel.symbol, engine}), source_name(kernel.symbol) + " for the " + engine, [&] {
        const std::variant<CompiledKernel, Refusal> made =
            block ? compile_for_simd_engine(bitcode_, kernel.symbol, *block)
                  : compile_for_scalar_engine(bitcode_, kernel.symbol);
        const auto* compiled = std::get_if<CompiledKernel>(&made);
        return compiled ? std::pair(compiled->object, write_facts(compiled->facts))
                        : std::pair(std::string(), std::get<Refusal>(made).reason);
      });
  if (object.empty()) {
    refusal = notes;
    log_step(fmt::format("the SIMD engine refuses {}, since {}", source_name(kernel.symbol), refusal));
    return std::nullopt;
  }
  log_step(fmt::format("{} runs on the {}", source_name(kernel.symbol), engine));
  KernelCode code{std::make_unique<LoadedObject>(object, [&](std::string_view symbol) { return resolve(symbol); }),
                  read_facts(notes)};
  void* entry = code.object->find(kEntrySymbol);
  code.simd = block ? reinterpret_cast<SimdEntry>(entry) : nullptr;
  code.scalar = block ? nullptr : reinterpret_cast<ScalarEntry>(entry);
  return code;
}

const KernelCode& LoadedModule::code_for(const KernelSummary& kernel, const LaunchShape& shape) {
  const std::scoped_lock lock(mutex_);
  Compiled& compiled = compiled_[&kernel];
  Specialization& special = compiled.by_block[shape.block];
  special.threads_launched += std::min(shape.grid.count(), kThreadsWorthVectorizing) * shape.block.count();
  const bool forced = wanted_engine() == "simd";
  const bool worthwhile =
      special.threads_launched >= kThreadsWorthVectorizing && shape.block.count() >= kSmallestVectorizedBlock;
  if (!special.code && special.refusal.empty() && (forced || (worthwhile && wanted_engine() == "auto"))) {
    special.code = compile(kernel, shape.block, special.refusal);
  }
  if (special.code) return *special.code;
  if (forced) {
    fail(ErrorKind::unsupported, "ANYWARP_CPU_ENGINE is simd, and that engine refuses {}, since {}",
         describe_launch(source_name(kernel.symbol), shape), special.refusal);
  }
  if (!compiled.scalar) compiled.scalar = compile(kernel, std::nullopt, special.refusal);
  return *compiled.scalar;  // NOLINT(bugprone-unchecked-optional-access): the scalar engine refuses nothing
}

const KernelCode& LoadedModule::watched_code(const KernelSummary& kernel, bool checked, const ReadSites& read_sites) {
  const std::scoped_lock lock(mutex_);
  std::optional<KernelCode>& known = checked ? compiled_[&kernel].checked : compiled_[&kernel].counted;
  if (known) return *known;
  const Stopwatch stopwatch(compile_seconds());
  const std::string watcher = checked ? "checker" : "profiler";
  const auto [object, notes] =
      cached(digest_all({key_, kernel.symbol, watcher}), source_name(kernel.symbol) + " for the " + watcher, [&] {
        const WatchedKernel made = (checked ? compile_for_checker : compile_for_profiler)(bitcode_, kernel.symbol);
        return std::pair(made.kernel.object, write_facts(made.kernel.facts) + '\n' + made.sites);
      });
  const std::size_t end_of_facts = notes.find('\n');
  KernelCode code{nullptr, read_facts(notes.substr(0, end_of_facts))};
  void* probes = read_sites(code, notes.substr(end_of_facts + 1));
  code.object = std::make_unique<LoadedObject>(
      object, [&](std::string_view symbol) { return symbol == check::kProbesSymbol ? probes : resolve(symbol); });
  code.scalar = reinterpret_cast<ScalarEntry>(code.object->find(kEntrySymbol));
  return known.emplace(std::move(code));
}

const KernelCode& LoadedModule::checked_code(const KernelSummary& kernel) {
  return watched_code(kernel, true, [&](KernelCode& code, std::string_view notes) {
    code.probes = std::make_shared<check::Probes>(check::read_sites(notes));
    for (check::Site& site : code.probes->sites) {
      quote_from(sources, site.place);
      quote_from(sources, site.caller);
    }
    return code.probes->probes.data();
  });
}

const KernelCode& LoadedModule::counted_code(const KernelSummary& kernel) {
  return watched_code(kernel, false, [&](KernelCode& code, std::string_view notes) {
    code.sites = profile::read_sites(notes);
    for (profile::Site& site : code.sites) quote_from(sources, site.place);
    return nullptr;
  });
}

std::string CpuKernel::name() const { return source_name(summary.symbol); }

std::vector<std::size_t> CpuKernel::parameter_sizes() const {
  std::vector<std::size_t> sizes;
  sizes.reserve(summary.parameters.size());
  for (const KernelSummary::Parameter& parameter : summary.parameters) sizes.push_back(parameter.size);
  return sizes;
}

}  // namespace anywarp::cpu
