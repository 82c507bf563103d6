#include "cpu/scalar/steps.h"

#include "cpu/lower/host_target.h"
#include "cpu/simd/split_barriers.h"
#include "cpu/simd/warp_builder.h"

namespace anywarp::cpu {

using namespace llvm;

void make_steps(llvm::Module& module, KernelFacts& facts) {
  const auto stops_elsewhere = [](const Function& function) {
    const StringRef name = function.getName();
    return !function.use_empty() && (name == "__aw_meet" || name == "__aw_spin" || name.ends_with("_at"));
  };
  Function* thread = module.getFunction(kEntrySymbol);
  if (!facts.needs_fibers || facts.makes_calls || any_of(module, stops_elsewhere) ||
      !all_of_kind<AllocaInst>(*thread).empty())
    return;

  Builder builder(module.getContext());
  Type* pointer = builder.getPtrTy();
  Type* number = builder.getInt32Ty();
  auto* type =
      FunctionType::get(number, {pointer, pointer, pointer, pointer, number, number, pointer, pointer, number}, false);
  Function* step = Function::Create(type, GlobalValue::ExternalLinkage, "", module);
  step->addFnAttrs(AttrBuilder(module.getContext(), thread->getAttributes().getFnAttrs()));
  step->splice(step->end(), thread);
  step->takeName(thread);
  thread->getArg(0)->replaceAllUsesWith(step->getArg(kArgumentsParameter));
  thread->eraseFromParent();
  for (Instruction* instruction : all_of_kind(*step)) {
    if (isa<ReturnInst>(instruction)) {
      Builder(instruction).CreateRet(builder.getInt32(kFinished));
      instruction->eraseFromParent();
    } else if (const auto* site = dyn_cast<CallInst>(instruction);
               site && site->getCalledOperand()->getName() == "__aw_context") {
      replace_and_erase(*instruction, step->getArg(kContextParameter));
    }
  }
  facts.step_bytes = std::max<std::size_t>(1, split_at_barriers(*step).frame_bytes);
  run_passes(module, "function(mem2reg,early-cse,simplifycfg,adce)");
}

}  // namespace anywarp::cpu
