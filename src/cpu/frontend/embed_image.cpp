#include "cpu/frontend/embed_image.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

namespace anywarp::cpu {
namespace {

using namespace llvm;

constexpr int kRegistrationPriority = 102;  // The first that programs may use is 101.

/// Of clang's own registration, only the list of kernels and variables is kept.
void drop_clang_constructor(llvm::Module& host) {
  if (Function* constructor = host.getFunction("__cuda_module_ctor")) {
    constructor->dropAllReferences();
    ReturnInst::Create(host.getContext(), BasicBlock::Create(host.getContext(), "", constructor));
  }
  if (Function* destructor = host.getFunction("__cuda_module_dtor")) destructor->eraseFromParent();
  for (GlobalAlias& alias : make_early_inc_range(host.aliases())) {
    if (alias.getName().starts_with("__fatbinwrap")) alias.eraseFromParent();
  }
}

void add_constructor(llvm::Module& host, int priority, function_ref<void(IRBuilder<>&)> body) {
  IRBuilder<> builder(host.getContext());
  Function* constructor = Function::Create(FunctionType::get(builder.getVoidTy(), false), GlobalValue::InternalLinkage,
                                           "anywarp.register", host);
  builder.SetInsertPoint(BasicBlock::Create(host.getContext(), "", constructor));
  body(builder);
  builder.CreateRetVoid();
  appendToGlobalCtors(host, constructor, priority);
}

GlobalVariable* add_constant(llvm::Module& host, Constant* value, GlobalValue::LinkageTypes linkage,
                             const Twine& name) {
  return new GlobalVariable(host, value->getType(), true, linkage, value, name);
}

void mirror_symbols(llvm::Module& host, const DeviceImage& image) {
  Type* byte = Type::getInt8Ty(host.getContext());
  for (const std::string& name : image.strong)
    add_constant(host, ConstantInt::get(byte, 0), GlobalValue::ExternalLinkage, name + ".device");
  for (const std::string& name : image.weak)
    add_constant(host, ConstantInt::get(byte, 0), GlobalValue::WeakAnyLinkage, name + ".device");
  for (const std::string& name : image.undefined) {
    appendToUsed(host, {add_constant(host, host.getOrInsertGlobal(name + ".device", byte), GlobalValue::PrivateLinkage,
                                     "anywarp.needs")});
  }
}

}  // namespace

void embed_image(llvm::Module& host, const DeviceImage& image, bool relocatable) {
  drop_clang_constructor(host);
  if (relocatable) mirror_symbols(host, image);
  add_constructor(host, kRegistrationPriority, [&](IRBuilder<>& builder) {
    Constant* bitcode = add_constant(host, ConstantDataArray::getString(host.getContext(), image.bitcode, false),
                                     GlobalValue::PrivateLinkage, "anywarp.bitcode");
    Constant* fields =
        ConstantStruct::getAnon({bitcode, builder.getInt64(image.bitcode.size()), builder.getInt64(relocatable)});
    Value* handle =
        builder.CreateCall(host.getOrInsertFunction("__cudaRegisterFatBinary", builder.getPtrTy(), builder.getPtrTy()),
                           {add_constant(host, fields, GlobalValue::PrivateLinkage, "anywarp.image")});
    if (Function* list = host.getFunction("__cuda_register_globals")) builder.CreateCall(list, {handle});
  });
  if (!image.has_managed_variables) return;
  // The host may read these at once, so they get their values as soon as every file is registered.
  add_constructor(host, kRegistrationPriority + 1, [&](IRBuilder<>& builder) {
    builder.CreateCall(host.getOrInsertFunction("__anywarpLoadImages", builder.getVoidTy()));
  });
}

}  // namespace anywarp::cpu
