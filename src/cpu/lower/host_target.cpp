#include "cpu/lower/host_target.h"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Scalar/LoopUnrollPass.h>

#include <algorithm>
#include <mutex>

#include "base/fail.h"
#include "base/platform/processor.h"
#include "base/settings.h"
#include "base/text.h"

namespace anywarp::cpu {
namespace {

using namespace llvm;

/// LLVM's target machines are not for sharing between threads. Never destroyed, as a kernel may be compiled while the
/// process ends.
class Machine {
 public:
  Machine() : lock_(mutex()) {}
  TargetMachine* operator->() const { return get(); }

  static TargetMachine* get() {
    static TargetMachine* const machine = [] {
      start_llvm();
      const platform::InstructionSet& isa = platform::instruction_set();
      const Triple triple(isa.triple);
      std::string problem;
      const Target* target = TargetRegistry::lookupTarget(triple, problem);
      if (!target) fail(ErrorKind::internal, "{}", problem);
      TargetOptions options;
      options.AllowFPOpFusion = FPOpFusion::Strict;
      return target->createTargetMachine(triple, isa.cpu, isa.features, options, Reloc::PIC_, CodeModel::Small);
    }();
    return machine;
  }

 private:
  static std::mutex& mutex() {
    static std::mutex shared;
    return shared;
  }

  std::scoped_lock<std::mutex> lock_;
};

/// Device code has no C library, so no call may be taken for one of its functions, or turned into one.
TargetLibraryInfoImpl no_library(const Module& module) {
  TargetLibraryInfoImpl library(module.getTargetTriple());
  library.disableAllFunctions();
  return library;
}

}  // namespace

void start_llvm() {
  static std::once_flag once;
  std::call_once(once, [] {
    InitializeNativeTarget();
    InitializeNativeTargetAsmPrinter();
    InitializeNativeTargetAsmParser();
  });
}

void adopt_host_target(Module& module) {
  const Machine machine;
  module.setTargetTriple(machine->getTargetTriple());
  module.setDataLayout(machine->createDataLayout());
}

void run_passes(Module& module, std::string_view pipeline) {
  const Machine machine;
  const TargetLibraryInfoImpl library = no_library(module);
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager cycles;
  ModuleAnalysisManager modules;
  PassBuilder builder(Machine::get());
  functions.registerPass([&] { return TargetLibraryAnalysis(library); });
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(cycles);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, cycles, modules);
  builder.registerPipelineParsingCallback([](StringRef name, FunctionPassManager& into, auto /*inner*/) {
    if (name != "unroll-marked" && name != "unroll-short") return false;
    LoopUnrollOptions options(3, name == "unroll-marked");
    into.addPass(LoopUnrollPass(options.setPartial(false).setRuntime(false).setPeeling(false)));
    return true;
  });
  ModulePassManager passes;
  const std::string text = replace_all(std::string(pipeline), "instcombine", "instcombine<no-verify-fixpoint>");
  if (llvm::Error error = builder.parsePassPipeline(passes, text)) {
    fail(ErrorKind::internal, "{}", toString(std::move(error)));
  }
  passes.run(module, modules);
}

void finish_step(const Module& module, std::string_view step) {
  const std::vector<std::string> wanted = split(setting("ANYWARP_DUMP").value_or(""), ",");
  if (std::ranges::find(wanted, step) != wanted.end()) errs() << "; after " << step << "\n" << module;
  std::string problems;
  raw_string_ostream stream(problems);
  if (verifyModule(module, &stream)) {
    fail(ErrorKind::internal, "a bug in anywarp: the step `{}` made malformed code:\n{}", step, problems);
  }
}

std::string emit_object(Module& module) {
  for (Function& function : module) {
    // Without these the back end would split 512-bit vectors in two.
    function.addFnAttr("min-legal-vector-width", "512");
    function.addFnAttr("prefer-vector-width", "512");
  }
  const Machine machine;
  SmallString<0> object;
  raw_svector_ostream stream(object);
  legacy::PassManager passes;
  passes.add(new TargetLibraryInfoWrapperPass(no_library(module)));
  if (machine->addPassesToEmitFile(passes, stream, nullptr, CodeGenFileType::ObjectFile)) {
    fail(ErrorKind::internal, "LLVM cannot write objects for this processor");
  }
  passes.run(module);
  return std::string(object);
}

}  // namespace anywarp::cpu
