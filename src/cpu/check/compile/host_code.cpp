#include "cpu/check/compile/host_code.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "cpu/check/sites.h"
#include "cpu/lower/places.h"
#include "cpu/lower/primitives.h"
#include "cpu/lower/waits.h"

namespace anywarp::cpu::check {
namespace {

using namespace llvm;

bool may_wake_thread(const Instruction& instruction) {
  const auto* site = dyn_cast<CallBase>(&instruction);
  if (!site) return may_signal(instruction);
  const StringRef name = site->getCalledOperand()->getName();
  return any_of(std::array{"pthread_", "sem_post", "_ZNSt6thread", "_ZNSt18condition_variable"},
                [&](const char* start) { return name.starts_with(start); });
}

class HostInstrumenter {
 public:
  explicit HostInstrumenter(Module& module) : module_(module), ir_(module.getContext()) {}

  void run(Function& function) {
    // A status that is kept in a variable and never read then has no use.
    std::vector<AllocaInst*> variables = all_of_kind<AllocaInst>(function);
    std::erase_if(variables, [](const AllocaInst* variable) {
      return !variable->isStaticAlloca() || !isAllocaPromotable(variable);
    });
    DominatorTree dominators(function);
    PromoteMemToReg(variables, dominators);
    for (Instruction* instruction : all_of_kind(function)) {
      ir_.SetInsertPoint(instruction);
      if (may_wake_thread(*instruction)) call(ir_, "__anywarpHostSignals", ir_.getVoidTy(), {});
      visit(*instruction);
    }
  }

 private:
  void visit(Instruction& instruction) {
    const auto size = [&](const Value* value) {
      return ir_.getInt64(module_.getDataLayout().getTypeStoreSize(value->getType()));
    };
    if (isa<LoadInst>(instruction)) {
      guard(instruction, 0, size(&instruction), false);
    } else if (isa<StoreInst>(instruction)) {
      guard(instruction, 1, size(instruction.getOperand(0)), true);
    } else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction)) {
      guard(instruction, 0, size(instruction.getOperand(1)), true);
    } else if (const auto* range = dyn_cast<MemIntrinsic>(&instruction)) {
      if (isa<MemTransferInst>(range)) guard(instruction, 1, range->getLength(), false);
      guard(instruction, 0, range->getLength(), true);
    } else if (isa<CallBase>(instruction) && !isa<IntrinsicInst>(instruction) && is_users(instruction.getDebugLoc())) {
      auto* latest = cast<GlobalVariable>(module_.getOrInsertGlobal("__anywarpHostSite", ir_.getPtrTy()));
      latest->setThreadLocal(true);
      ir_.CreateStore(site_of(instruction), ir_.CreateThreadLocalAddress(latest));
    }
  }

  Constant* site_of(const Instruction& instruction) {
    const DILocation* place = instruction.getDebugLoc().get();
    if (!is_users(place)) return ConstantPointerNull::get(ir_.getPtrTy());
    Constant*& file = files_[place->getFilename()];
    if (!file) file = ir_.CreateGlobalString(place->getFilename());
    Constant* fields = ConstantStruct::getAnon({file, ir_.getInt32(place->getLine()), ir_.getInt32(place->getColumn()),
                                                ir_.getInt32(!instruction.use_empty())});
    return new GlobalVariable(module_, fields->getType(), true, GlobalValue::PrivateLinkage, fields);
  }

  void guard(Instruction& access, unsigned operand, Value* bytes, bool writes) {
    Value* pointer = access.getOperand(operand);
    const Value* object = getUnderlyingObject(pointer);
    const auto* global = dyn_cast<GlobalVariable>(object);
    if (isa<AllocaInst>(object) || (global && global->getSection() != kManagedSection) ||
        pointer->getType() != ir_.getPtrTy())
      return;
    const unsigned manner = (writes ? kHostWrites : 0) | (access.isVolatile() || access.isAtomic() ? kHostVolatile : 0);
    access.setOperand(operand,
                      call(ir_, "__anywarpHostAccess", ir_.getPtrTy(),
                           {pointer, ir_.CreateZExt(bytes, ir_.getInt64Ty()), ir_.getInt32(manner), site_of(access)}));
  }

  Module& module_;
  Builder ir_;
  StringMap<Constant*> files_;
};

}  // namespace

void instrument_host_code(Module& module) {
  HostInstrumenter instrumenter(module);
  for (Function& function : module) {
    // A launch's stub has its kernel's line, and must not hide the launch's.
    if (!function.isDeclaration() && !function.getName().contains("__device_stub__") && function.getSubprogram())
      instrumenter.run(function);
  }
}

}  // namespace anywarp::cpu::check
