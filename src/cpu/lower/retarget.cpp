#include "cpu/lower/retarget.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <array>

#include "base/fail.h"
#include "cpu/lower/host_target.h"
#include "cpu/lower/maths_library.h"
#include "cpu/lower/places.h"
#include "cpu/lower/primitives.h"
#include "cpu/ptx/inline_ptx.h"

namespace anywarp::cpu {
namespace {

using namespace llvm;

constexpr unsigned kSharedSpace = 3;
constexpr unsigned kConstantSpace = 4;

void merge_address_spaces(Module& module) {
  for (GlobalVariable& old : make_early_inc_range(module.globals())) {
    if (old.getAddressSpace() == 0) continue;
    auto* plain = new GlobalVariable(module, old.getValueType(), old.isConstant(), old.getLinkage(),
                                     old.hasInitializer() ? old.getInitializer() : nullptr, "", &old);
    plain->copyAttributesFrom(&old);
    plain->takeName(&old);
    if (old.getAddressSpace() == kSharedSpace)
      plain->setSection(old.isDeclaration() ? kDynamicSharedSection : kSharedSection);
    if (old.getAddressSpace() == kConstantSpace && is_variable(*plain)) plain->setSection(kConstantSection);
    // Each use casts to the generic space, and the two casts cancel.
    old.replaceAllUsesWith(ConstantExpr::getAddrSpaceCast(plain, old.getType()));
    old.eraseFromParent();
  }
}

/// Each function gets a copy on its stack, so that the variables can be copied and passed like any other.
void replace_builtin_variables(Module& module) {
  const std::array<std::pair<const char*, unsigned>, 4> variables{
      {{"threadIdx", kThreadIndex}, {"blockDim", kBlockSize}, {"blockIdx", kBlockIndex}, {"gridDim", kGridSize}}};
  for (const auto& [name, first] : variables) {
    GlobalVariable* global = module.getGlobalVariable(name);
    if (!global) continue;
    replace_global(*global, [&](Builder& builder) {
      Value* copy = builder.CreateAlloca(global->getValueType());
      for (unsigned axis = 0; axis < 3; ++axis) {
        builder.CreateStore(read_register(builder, first + axis),
                            builder.CreateConstGEP1_32(builder.getInt32Ty(), copy, axis));
      }
      return copy;
    });
  }
}

bool ends_thread(const Instruction& instruction) {
  const auto* site = dyn_cast<CallInst>(&instruction);
  return site && site->isInlineAsm() && cast<InlineAsm>(site->getCalledOperand())->getAsmString().contains("exit");
}

/// PTX's `exit` is a return only in the kernel itself, so the functions that lead to one are inlined there.
void inline_exits(Module& module) {
  constexpr int kDeepest = 32;
  bool changed = true;
  for (int depth = 0; changed && depth < kDeepest; ++depth) {
    changed = false;
    for (Function& function : make_early_inc_range(module)) {
      if (function.getCallingConv() == CallingConv::PTX_Kernel || none_of(instructions(function), ends_thread))
        continue;
      const std::vector<User*> users(function.user_begin(), function.user_end());
      const auto is_plain_call = [&](const User* user) {
        const auto* site = dyn_cast<CallInst>(user);
        return site && site->getCalledFunction() == &function && site->getFunction() != &function;
      };
      if (!all_of(users, is_plain_call)) continue;
      for (User* user : users) {
        InlineFunctionInfo info;
        changed |= InlineFunction(*cast<CallInst>(user), info).isSuccess();
      }
      if (function.use_empty()) function.eraseFromParent();
    }
  }
}

void translate_call(CallInst& site) {
  if (site.isInlineAsm()) {
    translate_inline_ptx(site);
    return;
  }
  const Function* callee = site.getCalledFunction();
  if (!callee) return;
  Builder builder(&site);
  const Intrinsic::ID intrinsic = callee->getIntrinsicID();
  if (intrinsic == Intrinsic::nvvm_barrier_cta_sync_aligned_all) {
    replace_and_erase(site, call(builder, "__aw_barrier", builder.getInt32Ty(), {builder.getInt32(0)}));
  } else if (intrinsic == Intrinsic::trap || intrinsic == Intrinsic::debugtrap) {
    replace_and_erase(site,
                      call(builder, "__aw_trap", builder.getVoidTy(), {builder.CreateGlobalString("it trapped")}));
  } else if (callee->getName() == "cudaLaunchDevice") {
    const auto* kernel = dyn_cast<Function>(site.getArgOperand(0)->stripPointerCasts());
    if (!kernel)
      fail(ErrorKind::compile, "{}error: on the CPU device, a launch from device code must name its kernel\n",
           source_location(site));
    site.setArgOperand(0, builder.CreateGlobalString(kernel->getName()));
  } else if (callee->isTargetIntrinsic()) {
    fail(ErrorKind::compile, "{}error: the CPU device does not support the built-in `{}`\n", source_location(site),
         callee->getName().str());
  }
}

/// These must not bind to the C library's functions of the same names.
void claim_library_calls(Module& module) {
  for (const auto& [from, to] :
       {std::pair("vprintf", "__aw_printf"), std::pair("malloc", "__aw_malloc"), std::pair("free", "__aw_free"),
        std::pair("__cxa_pure_virtual", "__aw_pure_virtual")}) {
    if (Function* function = module.getFunction(from); function && function->isDeclaration()) function->setName(to);
  }
}

void drop_gpu_attributes(Function& function) {
  function.setComdat(nullptr);
  if (function.getCallingConv() == CallingConv::PTX_Kernel) function.addFnAttr(kKernelAttribute);
  function.setCallingConv(CallingConv::C);
  for (const char* name : {"target-cpu", "target-features", "frame-pointer"}) function.removeFnAttr(name);
  // A store through a null pointer must fault, not vanish.
  if (!function.isDeclaration()) function.addFnAttr(Attribute::NullPointerIsValid);
  if (primitive_named(function.getName()) != Primitive::none) set_primitive_attributes(function);
  for (Instruction& instruction : instructions(function)) {
    if (primitive_of(instruction) != Primitive::none) cast<CallInst>(instruction).setAttributes({});
    auto* change = dyn_cast<AtomicRMWInst>(&instruction);
    if (change && change->getSyncScopeID() != SyncScope::SingleThread) change->setSyncScopeID(SyncScope::System);
  }
}

std::string locate(const Instruction& instruction, int depth) {
  const DILocation* place = instruction.getDebugLoc().get();
  if (is_users(place)) {
    return fmt::format("{}:{}:{}: ", place->getFilename().str(), place->getLine(), place->getColumn());
  }
  for (const User* user : instruction.getFunction()->users()) {
    if (const auto* caller = dyn_cast<Instruction>(user); caller && depth < 8) return locate(*caller, depth + 1);
  }
  return instruction.getModule()->getSourceFileName() + ": ";
}

}  // namespace

std::string source_location(const Instruction& instruction) { return locate(instruction, 0); }

std::string location_of_use(const GlobalValue& global) {
  for (const User* user : global.users()) {
    if (const auto* instruction = dyn_cast<Instruction>(user)) return source_location(*instruction);
  }
  return global.getParent()->getSourceFileName() + ": ";
}

void retarget(Module& module) {
  for (const char* name : {"llvm.used", "llvm.compiler.used", "llvm.global.annotations", "__clang_gpu_used_external"}) {
    if (GlobalVariable* list = module.getNamedGlobal(name)) list->eraseFromParent();
  }
  if (NamedMDNode* annotations = module.getNamedMetadata("nvvm.annotations")) annotations->eraseFromParent();
  adopt_host_target(module);
  merge_address_spaces(module);
  replace_builtin_variables(module);
  claim_library_calls(module);
  claim_maths_calls(module);
  inline_exits(module);
  for (Function& function : module) {
    for (CallInst* site : all_of_kind<CallInst>(function)) translate_call(*site);
  }
  for (Function& function : module) drop_gpu_attributes(function);
  for (GlobalVariable& global : module.globals()) global.setComdat(nullptr);
  for (GlobalValue& global : make_early_inc_range(module.global_values())) {
    global.removeDeadConstantUsers();
    if (global.isDeclaration() && global.use_empty()) global.eraseFromParent();
  }
  finish_step(module, "retarget");
}

}  // namespace anywarp::cpu
