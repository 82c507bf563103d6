#include "cpu/check/compile/prepare.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "base/text.h"
#include "cpu/lower/alignments.h"
#include "cpu/lower/module_layout.h"
#include "cpu/lower/places.h"
#include "cpu/lower/primitives.h"

namespace anywarp::cpu::check {
namespace {

using namespace llvm;

constexpr const char* kParameterMark = "aw.parameter.";

void mark(Instruction& instruction, StringRef kind, StringRef text = "") {
  LLVMContext& context = instruction.getContext();
  instruction.setMetadata(kind, MDNode::get(context, MDString::get(context, text)));
}

/// `*p = (*p & keep) | field`, which sets a bit field and leaves its neighbours as they are.
bool clears_bit_field(const Instruction& operation) {
  const auto* load = dyn_cast<LoadInst>(operation.getOperand(0));
  if (operation.getOpcode() != Instruction::And || !load || !operation.hasOneUse()) return false;
  const Instruction* next = operation.user_back();
  if (next->getOpcode() != Instruction::Or) return false;
  return any_of(next->users(), [&](const User* user) {
    return isa<StoreInst>(user) && cast<StoreInst>(user)->getPointerOperand() == load->getPointerOperand();
  });
}

void mark_operators(Function& function) {
  for (BinaryOperator* operation : all_of_kind<BinaryOperator>(function)) {
    if (!clears_bit_field(*operation)) mark(*operation, kSourceMark);
    if (isa<OverflowingBinaryOperator>(operation) && operation->hasNoSignedWrap() && !operation->isShift() &&
        is_users(operation->getDebugLoc())) {
      mark(*operation, kSignedMark);
    }
  }
}

void mark_variables(Function& function) {
  for (IntrinsicInst* start : all_of_kind<IntrinsicInst>(function)) {
    if (!start->isLifetimeStartOrEnd()) continue;
    auto* variable = dyn_cast<AllocaInst>(start->getArgOperand(start->arg_size() - 1));
    const auto bytes = variable ? variable->getAllocationSize(function.getDataLayout()) : std::nullopt;
    if (bytes && start->getIntrinsicID() == Intrinsic::lifetime_start && is_users(start->getDebugLoc())) {
      Builder builder(start);
      const StringRef name = variable->getName().contains('.') ? "" : variable->getName();
      CallInst* fresh = call(builder, kFresh, builder.getInt8Ty(), {});
      builder.CreateMemSet(variable, fresh, *bytes, variable->getAlign());
      mark(*fresh, kNameMark, name);
      mark(*variable, kNameMark, name);
      if (variable->getAllocatedType()->isArrayTy()) call(builder, kKeep, builder.getVoidTy(), {variable});
    }
    start->eraseFromParent();
  }
}

void call_twins(Module& module) {
  MapVector<Function*, Function*> twins;
  for (Function& function : module) {
    if (function.hasAvailableExternallyLinkage()) twins[&function] = nullptr;
  }
  for (auto& [original, twin] : twins) {
    ValueToValueMapTy values;
    twin = CloneFunction(original, values);
    twin->setLinkage(GlobalValue::InternalLinkage);
    original->deleteBody();
    original->replaceUsesWithIf(twin, [](const Use& use) {
      return isa<CallInst>(use.getUser()) && cast<CallInst>(use.getUser())->isCallee(&use);
    });
  }
  for (Function& function : module) {
    for (CallInst* site : all_of_kind<CallInst>(function)) {
      if (!site->isIndirectCall()) continue;
      Builder builder(site);
      Value* callee = site->getCalledOperand();
      for (const auto& [original, twin] : twins) {
        if (twin->getFunctionType() != site->getFunctionType()) continue;
        callee = builder.CreateSelect(builder.CreateICmpEQ(site->getCalledOperand(), original), twin, callee);
      }
      site->setCalledOperand(callee);
    }
  }
}

}  // namespace

void prepare(Module& module) {
  call_twins(module);
  for (Function& function : module) {
    mark_operators(function);
    restore_alignments(function);
    mark_variables(function);
  }
  Function& entry = *module.getFunction(kEntrySymbol);
  for (LoadInst* parameter : all_of_kind<LoadInst>(entry)) mark(*parameter, kNameMark, parameter->getName());
  const Function& kernel = *all_of_kind<CallInst>(entry).back()->getCalledFunction();
  for (const auto& [parameter, place] : zip(kernel.args(), lay_out_parameters(kernel))) {
    entry.addFnAttr(kParameterMark + std::to_string(place.offset), parameter.getName());
  }
}

std::string parameter_holding(const LoadInst& load) {
  std::int64_t offset = 0;
  if (!isa<Argument>(GetPointerBaseWithConstantOffset(load.getPointerOperand(), offset, load.getDataLayout())))
    return "";
  for (; offset >= 0; --offset) {
    const Attribute name = load.getFunction()->getFnAttribute(kParameterMark + std::to_string(offset));
    if (name.isValid()) return name.getValueAsString().str();
  }
  return "";
}

std::string variable_name(const Value& value) {
  if (const auto* instruction = dyn_cast<Instruction>(&value)) {
    const MDNode* name = instruction->getMetadata(kNameMark);
    return name ? cast<MDString>(name->getOperand(0))->getString().str() : "";
  }
  StringRef symbol = value.getName();
  symbol.consume_front(kVariablePrefix);
  if (symbol.starts_with('.') || symbol.starts_with("__const")) return "";
  const std::string whole = demangle(symbol.split('.').first.str());
  return whole.substr(whole.rfind(':') + 1);
}

}  // namespace anywarp::cpu::check
