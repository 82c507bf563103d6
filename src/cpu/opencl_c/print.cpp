#include "cpu/opencl_c/print.h"

#include <fmt/format.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include <ranges>

#include "base/text.h"
#include "cpu/compiler.h"
#include "cpu/lower/primitives.h"
#include "cpu/opencl_c/expressions.h"
#include "cpu/opencl_c/narrow.h"

namespace anywarp::cpu::opencl_c {
namespace {

using namespace llvm;
using fmt::format;

constexpr const char* kBarrier = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);";
constexpr const char* kHelpers = R"(#pragma OPENCL FP_CONTRACT OFF
#define aw_class(x) (isnan(x) ? 3 : 1 << (signbit(x) ? 5 - aw_size(x) : 6 + aw_size(x)))
#define aw_size(x) (isinf(x) ? 3 : isnormal(x) ? 2 : x != 0)
#define aw_swap(x, n, mask) (((x) >> n & mask) | ((x) & mask) << n)
ulong aw_reverse(ulong x) {
  ulong mask = ~0UL;
  for (int n = 32; n > 0; n /= 2) mask ^= mask << n, x = aw_swap(x, n, mask);
  return x;
}
)";

bool has_barrier(const BasicBlock& block) {
  return any_of(block, [](const Instruction& one) { return primitive_of(one) == Primitive::barrier; });
}

class Printer {
 public:
  Printer(Function& thread, const KernelSummary& kernel, OpenclText& text, bool one_barrier)
      : thread_(thread),
        kernel_(kernel),
        text_(text),
        one_barrier_(one_barrier),
        places_(thread),
        say_(places_, thread.getDataLayout()) {}

  std::string run() {
    for (const BasicBlock& block : thread_) labels_.try_emplace(&block, labels_.size());
    for (const BasicBlock& block : thread_) {
      body_ += format("b{}:;\n", labels_[&block]);
      for (const Instruction& instruction : block) print(instruction);
    }
    if (one_barrier_) wrap_in_loop();
    std::string tables;
    for (GlobalVariable& global : thread_.getParent()->globals()) {
      global.removeDeadConstantUsers();
      if (!global.use_empty()) tables += declare(global);
    }
    if (text_.has_dynamic_shared)
      parameters_.insert(parameters_.end(), {"__local ulong2* aw_dynamic", "uint aw_dynamic_bytes"});
    if (!text_.failures.empty())
      parameters_.insert(parameters_.end(), {"__global uint* aw_failure", "uint aw_first_failure"});
    text_.uses_float64 = say_.uses_float64;
    text_.uses_wide_atomics = say_.uses_wide_atomics;
    return format("{}{}__kernel void aw_kernel({}) {{\n{}{}}}\n", head(), tables,
                  parameters_.empty() ? "void" : join(parameters_, ", "), variables_, body_);
  }

 private:
  [[nodiscard]] std::string head() const {
    std::string text = kHelpers;
    if (text_.uses_float64) text += "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";
    if (text_.uses_wide_atomics) text += "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n";
    // LLVM has no types in memory, so no access may be told from another by its type.
    for (const char* name : {"uchar", "ushort", "uint", "ulong", "float", text_.uses_float64 ? "double" : "long"})
      text += format("typedef {0} __attribute__((may_alias)) aw_{0};\n", name);
    return text;
  }

  /// A thread that is not done leaves the round's number in `aw_live`. One that only passes through leaves it in
  /// `aw_passing` too, which holds back those at a real barrier. With two words of each, a round needs one barrier.
  void wrap_in_loop() {
    variables_ += "volatile __local uint aw_live[2], aw_passing[2];\nuint aw_round = 0;\nint aw_next = -1;\n";
    body_ = format(R"(  aw_live[0] = aw_live[1] = aw_passing[0] = aw_passing[1] = 0;
  {0}
resume:
  if (aw_next > 0 && aw_passing[aw_round & 1] == aw_round) goto meet;
  switch (aw_next) {{ case 0: goto meet; {1}}}
{2}meet:
  ++aw_round;
  if (aw_next != 0) aw_live[aw_round & 1] = aw_round;
  if (aw_next < 0) aw_passing[aw_round & 1] = aw_round;
  {0}
  if (aw_live[aw_round & 1] == aw_round) goto resume;
)",
                   kBarrier, cases_, body_);
  }

  std::string meet() {
    if (!one_barrier_) return kBarrier;
    cases_ += format("case {0}: goto after{0}; ", ++stops_);
    return format("aw_next = {0}; goto meet;\nafter{0}:;", stops_);
  }

  /// A loop that is resumed in its middle would have two entries, so its way back leads through the one barrier too.
  std::string go_to(const BasicBlock* from, const BasicBlock* to) {
    const Loop* loop = loops_.getLoopFor(to);
    const bool passes = one_barrier_ && loop && loop->getHeader() == to && loop->contains(from) &&
                        any_of(loop->blocks(), [](const BasicBlock* block) { return has_barrier(*block); });
    if (!passes) return format("goto b{};", labels_[to]);
    cases_ += format("case {}: goto b{}; ", -1 - ++stops_, labels_[to]);
    return format("aw_next = {}; goto meet;", -1 - stops_);
  }

  void reserve(const Value& pointer, const char* space, std::uint64_t bytes) {
    variables_ += format("{0} ulong2 {1}_room[{2}];\n{0} uchar* {1} = ({0} uchar*){1}_room;\n", space,
                         say_.of(&pointer), (std::max<std::uint64_t>(bytes, 1) + 15) / 16);
  }

  /// Returns what goes outside the kernel.
  std::string declare(GlobalVariable& global) {
    const std::uint64_t bytes = thread_.getDataLayout().getTypeAllocSize(global.getValueType());
    if (global.getSection() == kDynamicSharedSection) {
      text_.has_dynamic_shared = true;
      variables_ += format("__local uchar* {} = (__local uchar*)aw_dynamic;\n", say_.of(&global));
      return "";
    }
    if (is_shared(global)) return reserve(global, "__local", bytes), "";
    if (!global.isConstant() || bytes > kConstantLimit)
      throw Refusal{"it has a global array of more than 64 KiB, or a variable"};
    std::string values;
    for (std::uint64_t i = 0; i < bytes; ++i) {
      const auto* byte = dyn_cast_or_null<ConstantInt>(ConstantFoldLoadFromConst(
          global.getInitializer(), Type::getInt8Ty(global.getContext()), APInt(64, i), thread_.getDataLayout()));
      values += format("{},", byte ? byte->getZExtValue() : 0);
    }
    return format("__constant uchar {}[] __attribute__((aligned(16))) = {{{}}};\n", say_.of(&global), values);
  }

  std::string argument(const Places::Read& read, Type* type) {
    const auto [entry, is_new] = reads_.try_emplace(read, reads_.size());
    const std::string name = format("a{}", entry->second);
    if (is_new) {
      const auto holder =
          std::ranges::upper_bound(kernel_.parameters, read.offset, {}, &KernelSummary::Parameter::offset) - 1;
      text_.parts.push_back({static_cast<std::size_t>(holder - kernel_.parameters.begin()),
                             read.offset - holder->offset, read.size, read.is_pointer});
      if (!isPowerOf2_64(read.size)) throw Refusal{"it reads an odd number of bytes of an argument"};
      parameters_.push_back(read.is_pointer
                                ? format("__global uchar* {0}, ulong {0}_offset", name)
                                : format("{} {}", say_.type(Type::getIntNTy(type->getContext(), 8 * read.size)), name));
    }
    return read.is_pointer ? format("{0} + {0}_offset", name) : format("as_{}({})", say_.type(type), name);
  }

  /// Calls `handle` with each field of a struct, or once with none for any other type.
  static void for_fields(Type* type, function_ref<void(std::optional<unsigned>, Type*)> handle) {
    if (!type->isAggregateType()) {
      handle(std::nullopt, type);
      return;
    }
    for (unsigned i = 0; Type* field = ExtractValueInst::getIndexedType(type, i); ++i) handle(i, field);
  }

  void define(const Instruction& instruction, function_ref<std::string(std::optional<unsigned>)> value) {
    for_fields(instruction.getType(), [&](std::optional<unsigned> field, Type* type) {
      const std::string name = say_.of(&instruction, field);
      body_ += format("  {} = {};\n", name, value(field));
      for (const char* ending : {"", "_next"}) {
        if (*ending == '\0' || isa<PHINode>(instruction))
          variables_ += format("{} {}{};\n", say_.type_of(&instruction, type), name, ending);
      }
    });
  }

  std::string jump(const BasicBlock* from, const BasicBlock* to) {
    std::string text = "{ ";
    for (const PHINode& phi : to->phis()) {
      for_fields(phi.getType(), [&](std::optional<unsigned> field, Type* /*type*/) {
        text += format("{}_next = {}; ", say_.of(&phi, field), say_.of(phi.getIncomingValueForBlock(from), field));
      });
    }
    return text + go_to(from, to) + " }";
  }

  std::string statement(const Instruction& instruction) {
    if (const auto* store = dyn_cast<StoreInst>(&instruction)) {
      const Value* value = store->getValueOperand();
      return format("{} = {};", say_.at(store->getPointerOperand(), value->getType(), !store->isSimple()),
                    say_.of(value));
    }
    if (const auto* branch = dyn_cast<BranchInst>(&instruction)) {
      std::string first = jump(branch->getParent(), branch->getSuccessor(0));
      if (branch->isUnconditional()) return first;
      return format("if ({}) {} else {}", say_.of(branch->getCondition()), first,
                    jump(branch->getParent(), branch->getSuccessor(1)));
    }
    if (isa<ReturnInst, UnreachableInst>(instruction)) return one_barrier_ ? "aw_next = 0; goto meet;" : "return;";
    if (const auto* fence = dyn_cast<FenceInst>(&instruction)) {
      if (fence->getSyncScopeID() != SyncScope::SingleThread)
        throw Refusal{"it has a fence between blocks, which OpenCL 1.2 lacks"};
      return "mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);";
    }
    const auto* site = dyn_cast<CallInst>(&instruction);
    if (site && site->getCalledFunction() && site->getCalledFunction()->getName() == kFail)
      return format("atomic_cmpxchg(aw_failure, 0U, aw_first_failure + {});", say_.of(site->getArgOperand(0)));
    return say_.value_of(instruction) + ";";
  }

  void barrier(const Instruction& site) {
    if (site.use_empty()) {
      body_ += format("  {}\n", meet());
      return;
    }
    std::string votes = say_.of(&site) + "_votes";
    variables_ += format("__local uint {};\n", votes);
    for (const std::string& step :
         {votes + " = 0;", format("if ({}) atomic_inc(&{});", say_.of(site.getOperand(0)), votes), std::string()})
      body_ += format("  {}\n  {}\n", meet(), step);
    define(site, [&](auto /*field*/) { return votes; });
  }

  void print(const Instruction& instruction) {
    const auto operand = [&](unsigned i, std::optional<unsigned> field) {
      return say_.of(instruction.getOperand(i), field);
    };
    text_.has_dynamic_shared |= register_read_by(instruction) == kDynamicSharedBytes;
    if (const auto found = places_.arguments.find(&instruction); found != places_.arguments.end()) {
      if (const auto& read = found->second)
        define(instruction, [&](auto /*field*/) { return argument(*read, instruction.getType()); });
    } else if (const auto* array = dyn_cast<AllocaInst>(&instruction)) {
      reserve(instruction, "__private", thread_.getDataLayout().getTypeAllocSize(array->getAllocatedType()));
    } else if (primitive_of(instruction) == Primitive::barrier) {
      barrier(instruction);
    } else if (instruction.getType()->isVoidTy()) {
      body_ += format("  {}\n", statement(instruction));
    } else if (isa<PHINode>(instruction)) {
      define(instruction, [&](auto field) { return say_.of(&instruction, field) + "_next"; });
    } else if (isa<SelectInst>(instruction)) {
      define(instruction,
             [&](auto field) { return format("{} ? {} : {}", operand(0, {}), operand(1, field), operand(2, field)); });
    } else if (const auto* insert = dyn_cast<InsertValueInst>(&instruction)) {
      define(instruction,
             [&](auto field) { return field == insert->getIndices().front() ? operand(1, {}) : operand(0, field); });
    } else {
      define(instruction,
             [&](auto field) { return field ? say_.pair_of(instruction).at(*field) : say_.value_of(instruction); });
    }
  }

  Function& thread_;
  const KernelSummary& kernel_;
  OpenclText& text_;
  bool one_barrier_;
  int stops_ = 0;
  LoopInfo loops_{DominatorTree(thread_)};
  Places places_;
  Expressions say_;
  DenseMap<const BasicBlock*, unsigned> labels_;
  std::map<Places::Read, std::size_t> reads_;
  std::vector<std::string> parameters_;
  std::string variables_, body_, cases_;
};

}  // namespace

OpenclText print(Function& thread, const KernelSummary& kernel, std::vector<std::string> failures, bool strict) {
  OpenclText text{
      .failures = std::move(failures), .shared_bytes = kernel.shared_bytes, .max_threads = kernel.max_threads};
  for (const KernelSummary::Parameter& parameter : kernel.parameters) text.parameter_sizes.push_back(parameter.size);
  text.source =
      Printer(thread, kernel, text, any_of(thread, has_barrier) && has_divergent_barrier(thread, strict)).run();
  return text;
}

}  // namespace anywarp::cpu::opencl_c
