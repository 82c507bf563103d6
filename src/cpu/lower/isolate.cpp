#include "cpu/lower/isolate.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/IR/DebugInfo.h>

#include "cpu/lower/arithmetic.h"
#include "cpu/lower/host_target.h"
#include "cpu/lower/module_layout.h"
#include "cpu/lower/primitives.h"

namespace anywarp::cpu {
namespace {

using namespace llvm;

/// In instructions, with all that it calls inlined.
constexpr std::size_t kLargestInlinedFunction = 40000;

void make_declaration(GlobalVariable& global) {
  global.setInitializer(nullptr);
  global.setLinkage(GlobalValue::ExternalLinkage);
  global.setVisibility(GlobalValue::DefaultVisibility);
  global.setDSOLocal(false);
}

void separate_globals(Module& module, bool for_base) {
  const std::vector<const Function*> shared_functions = address_taken_functions(module);
  for (Function& function : module) {
    if (function.isDeclaration() || function.getName() == StringRef(kEntrySymbol)) continue;
    const bool in_base = is_contained(shared_functions, &function);
    function.setVisibility(GlobalValue::DefaultVisibility);
    function.setLinkage(!in_base   ? GlobalValue::InternalLinkage
                        : for_base ? GlobalValue::ExternalLinkage
                                   : GlobalValue::AvailableExternallyLinkage);
    function.setDSOLocal(!in_base);
    function.setName(Twine(kFunctionPrefix) + function.getName());
  }
  for (GlobalVariable* global : to_vector(make_pointer_range(module.globals()))) {
    if (is_shared(*global)) {
      make_declaration(*global);  // So that LLVM draws no conclusion from seeing all of its uses.
    } else if (is_variable(*global)) {
      const std::string name = global->getName().str();
      if (for_base && !global->getInitializer()->isNullValue() && !isa<UndefValue>(global->getInitializer())) {
        new GlobalVariable(module, global->getValueType(), true, GlobalValue::ExternalLinkage, global->getInitializer(),
                           Twine(kInitialPrefix) + name);
      }
      global->setConstant(global->getSection() == kConstantSection);
      global->setName(Twine(kVariablePrefix) + name);
      make_declaration(*global);
    } else {
      global->setVisibility(GlobalValue::DefaultVisibility);
      global->setLinkage(GlobalValue::InternalLinkage);
    }
  }
}

/// Returns whether any call is left to inline.
bool mark_for_inlining(Module& module) {
  DenseMap<const Function*, std::size_t> sizes;
  bool any = false;
  CallGraph graph(module);
  for (auto cycle = scc_begin(&graph); !cycle.isAtEnd(); ++cycle) {
    for (const CallGraphNode* node : *cycle) {
      Function* function = node->getFunction();
      if (!function || function->isDeclaration()) continue;
      std::size_t size = function->getInstructionCount();
      for (const auto& [site, callee] : *node) size += sizes.lookup(callee->getFunction());
      const bool is_kernel = function->hasFnAttribute(kKernelAttribute);
      const bool inlined = !cycle.hasCycle() && (is_kernel || size <= kLargestInlinedFunction);
      function->removeFnAttr(inlined ? Attribute::NoInline : Attribute::AlwaysInline);
      function->addFnAttr(inlined ? Attribute::AlwaysInline : Attribute::NoInline);
      if (inlined) sizes[function] = size;
      any |= inlined && any_of(function->uses(), [](const Use& use) {
               const auto* site = dyn_cast<CallInst>(use.getUser());
               return site && site->isCallee(&use);
             });
    }
  }
  return any;
}

/// `__restrict__` speaks of one thread. Taken at its word, it would let accesses move across barriers.
void distrust_restrict(Module& module) {
  const auto synchronises = [](const Instruction& instruction) {
    return is_meeting_point(instruction) || instruction.isAtomic() || primitive_of(instruction) == Primitive::barrier;
  };
  if (none_of(module, [&](const Function& function) { return any_of(instructions(function), synchronises); })) return;
  for (Function& function : module) {
    if (function.isDeclaration() || function.getName() == StringRef(kEntrySymbol)) continue;
    for (Argument& argument : function.args()) argument.removeAttr(Attribute::NoAlias);
  }
}

void flatten(Module& module, void (*prepare)(Module&) = nullptr) {
  if (prepare) prepare(module);
  run_passes(module, "globaldce");
  if (!prepare) StripDebugInfo(module);
  distrust_restrict(module);
  for (Function& function : module) define_edge_cases(function);
  run_passes(module, "function(sroa<modify-cfg>)");
  // A function that was passed as an argument is called directly once its receiver is inlined.
  for (int round = 0; round < 4 && mark_for_inlining(module); ++round) {
    run_passes(module, "always-inline,globaldce,function(sroa<modify-cfg>)");
  }
  run_passes(module, "elim-avail-extern,globaldce");
}

}  // namespace

Function& isolate_kernel(Module& module, Function& kernel, void (*prepare)(Module&)) {
  LLVMContext& context = module.getContext();
  Builder builder(context);
  auto* type = FunctionType::get(builder.getVoidTy(), {builder.getPtrTy()}, false);
  Function* thread = Function::Create(type, GlobalValue::ExternalLinkage, Twine(kEntrySymbol), module);
  thread->setDoesNotThrow();
  thread->setConvergent();
  thread->addFnAttr(Attribute::NullPointerIsValid);
  builder.SetInsertPoint(BasicBlock::Create(context, "", thread));

  const std::vector<KernelSummary::Parameter> parameters = lay_out_parameters(kernel);
  SmallVector<Value*> arguments;
  for (const Argument& parameter : kernel.args()) {
    Value* place = builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), thread->getArg(0),
                                                      parameters[parameter.getArgNo()].offset);
    arguments.push_back(parameter.hasByValAttr() ? place
                                                 : builder.CreateLoad(parameter.getType(), place, parameter.getName()));
  }
  builder.CreateCall(&kernel, arguments)->setAttributes(kernel.getAttributes().removeFnAttributes(context));
  builder.CreateRetVoid();
  // These let a struct that is only read stay in the argument block.
  AttrBuilder block(context);
  block.addAttribute(Attribute::NoAlias).addAttribute(Attribute::ReadOnly).addAlignmentAttr(kBlockAlignment);
  if (!parameters.empty()) block.addDereferenceableAttr(parameters.back().offset + parameters.back().size);
  thread->addParamAttrs(0, block);

  separate_globals(module, false);
  flatten(module, prepare);
  return *thread;
}

void isolate_base(Module& module) {
  separate_globals(module, true);
  flatten(module);
}

}  // namespace anywarp::cpu
