#include "cpu/lower/primitives.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/ReplaceConstant.h>

namespace anywarp::cpu {

using namespace llvm;

Primitive primitive_named(StringRef name) {
  if (!name.consume_front("__aw_")) return Primitive::none;
  return StringSwitch<Primitive>(name)
      .Case("register", Primitive::read_register)
      .Case("barrier", Primitive::barrier)
      .Case("shuffle", Primitive::shuffle)
      .Case("ballot", Primitive::ballot)
      .Case("active_mask", Primitive::active_mask)
      .Case("printf", Primitive::print)
      .Cases({"trap", "assert", "stack_overflow"}, Primitive::stop)
      .Cases({"rounded", "grid_barrier", "context", "multiply_high"}, Primitive::pure)
      .StartsWith("check.", Primitive::check)
      .StartsWith("count.", Primitive::check)
      .StartsWith("maths.", Primitive::pure)
      .StartsWith("divide.", Primitive::pure)
      .Default(Primitive::service);
}

Primitive primitive_of(const Value& value) {
  const auto* site = dyn_cast<CallInst>(&value);
  const Function* callee = site ? site->getCalledFunction() : nullptr;
  return callee ? primitive_named(callee->getName()) : Primitive::none;
}

void set_primitive_attributes(Function& function) {
  function.setAttributes({});
  function.setDoesNotThrow();
  switch (primitive_named(function.getName())) {
    case Primitive::read_register:
    case Primitive::pure:
      function.setDoesNotAccessMemory();
      function.setSpeculatable();
      function.setWillReturn();
      break;
    case Primitive::stop:
      function.addFnAttr(Attribute::Cold);
      break;
    case Primitive::barrier:
    case Primitive::shuffle:
    case Primitive::ballot:
    case Primitive::active_mask:
    case Primitive::print:
      function.setConvergent();
      function.addFnAttr(Attribute::NoMerge);
      break;
    default:
      break;
  }
}

Function* declare(Module& module, const Twine& name, FunctionType* type) {
  if (Function* known = module.getFunction(name.str())) return known;
  Function* function = Function::Create(type, GlobalValue::ExternalLinkage, name, module);
  set_primitive_attributes(*function);
  return function;
}

CallInst* call(Builder& builder, const Twine& name, Type* result, ArrayRef<Value*> arguments) {
  SmallVector<Type*> types;
  for (const Value* argument : arguments) types.push_back(argument->getType());
  Module& module = *builder.GetInsertBlock()->getModule();
  return builder.CreateCall(declare(module, name, FunctionType::get(result, types, false)), arguments);
}

Value* read_register(Builder& builder, unsigned which) {
  return call(builder, "__aw_register", builder.getInt32Ty(), {builder.getInt32(which)});
}

std::optional<unsigned> register_read_by(const Value& value) {
  if (primitive_of(value) != Primitive::read_register) return std::nullopt;
  const auto* which = dyn_cast<ConstantInt>(cast<CallInst>(value).getArgOperand(0));
  return which ? std::optional<unsigned>(which->getZExtValue()) : std::nullopt;
}

Value* load_context(Builder& builder, Value* context, std::size_t offset, Type* type) {
  LoadInst* load = builder.CreateLoad(type, builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), context, offset));
  load->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(builder.getContext(), {}));
  return load;
}

bool is_meeting_point(const Instruction& instruction) {
  const Primitive kind = primitive_of(instruction);
  return instruction.isVolatile() || kind == Primitive::shuffle || kind == Primitive::ballot ||
         kind == Primitive::active_mask || kind == Primitive::print;
}

bool is_opaque_call(const Instruction& instruction) {
  return isa<CallBase>(instruction) && !isa<IntrinsicInst>(instruction) && primitive_of(instruction) == Primitive::none;
}

bool is_shared(const Value& value) {
  const auto* global = dyn_cast<GlobalVariable>(&value);
  return global && (global->getSection() == kSharedSection || global->getSection() == kDynamicSharedSection);
}

bool is_variable(const GlobalVariable& global) {
  return !is_shared(global) && (!global.isConstant() || global.isExternallyInitialized() || global.isDeclaration());
}

void replace_and_erase(Instruction& instruction, Value* replacement) {
  if (!instruction.use_empty()) instruction.replaceAllUsesWith(replacement);
  instruction.eraseFromParent();
}

void replace_global(GlobalVariable& global, function_ref<Value*(Builder&)> make) {
  convertUsersOfConstantsToInstructions({&global});
  DenseMap<Function*, Value*> made;
  for (Use& use : make_early_inc_range(global.uses())) {
    auto* user = dyn_cast<Instruction>(use.getUser());
    if (!user) continue;
    Value*& value = made[user->getFunction()];
    if (!value) {
      BasicBlock& entry = user->getFunction()->getEntryBlock();
      Builder builder(&entry, entry.getFirstNonPHIOrDbgOrAlloca());
      value = make(builder);
    }
    use.set(value);
  }
}

}  // namespace anywarp::cpu
