#include "cpu/runtime/loaded_object.h"

#include <llvm/ExecutionEngine/RuntimeDyld.h>
#include <llvm/Object/ObjectFile.h>

#include <map>

#include "base/fail.h"
#include "base/platform/pages.h"
#include "base/platform/shared_library.h"
#include "cpu/lower/maths_library.h"
#include "cpu/runtime/machine.h"
#include "cpu/runtime/services.h"

namespace anywarp::cpu {
namespace {

/// Code first and then data, in one mapping, since they refer to each other by 32-bit distances.
class Sections final : public llvm::RuntimeDyld::MemoryManager {
 public:
  bool needsToReserveAllocationSpace() override { return true; }

  void reserveAllocationSpace(std::uintptr_t code, llvm::Align /*unused*/, std::uintptr_t constants,
                              llvm::Align /*unused*/, std::uintptr_t data, llvm::Align /*unused*/) override {
    code_bytes_ = next_data_ = platform::round_up(code + 1, platform::kPageBytes);
    pages = platform::Pages(code_bytes_ + constants + data + platform::kPageBytes, platform::Pages::Use::sparse);
  }

  std::uint8_t* allocateCodeSection(std::uintptr_t bytes, unsigned alignment, unsigned /*id*/,
                                    llvm::StringRef /*name*/) override {
    return take(next_code_, bytes, alignment);
  }

  std::uint8_t* allocateDataSection(std::uintptr_t bytes, unsigned alignment, unsigned /*id*/, llvm::StringRef /*name*/,
                                    bool /*read_only*/) override {
    return take(next_data_, bytes, alignment);
  }

  // Device code throws nothing.
  void registerEHFrames(std::uint8_t* /*frames*/, std::uint64_t /*address*/, std::size_t /*bytes*/) override {}
  void deregisterEHFrames() override {}

  bool finalizeMemory(std::string* /*problem*/) override {
    pages.seal_code(code_bytes_);
    return false;
  }

  platform::Pages pages;

 private:
  std::uint8_t* take(std::size_t& next, std::size_t bytes, unsigned alignment) const {
    const std::size_t start = platform::round_up(next, std::max(alignment, 1U));
    next = start + bytes;
    return reinterpret_cast<std::uint8_t*>(pages.data() + start);
  }

  std::size_t code_bytes_ = 0, next_code_ = 0, next_data_ = 0;
};

/// Answers from a table that is complete beforehand: LLVM ends the process over a symbol that it cannot find.
class Symbols final : public llvm::LegacyJITSymbolResolver {
 public:
  Symbols(const llvm::object::ObjectFile& object, const std::function<void*(std::string_view)>& resolve) {
    for (const llvm::object::SymbolRef& symbol : object.symbols()) {
      const std::string name = llvm::cantFail(symbol.getName()).str();
      const bool undefined = llvm::cantFail(symbol.getFlags()) & llvm::object::SymbolRef::SF_Undefined;
      if (!undefined || name.empty() || name == "_GLOBAL_OFFSET_TABLE_") continue;
      void* address = resolve(name);
      if (!address) address = find_service(name);
      if (!address) address = find_maths_symbol(name);
      if (!address) address = platform::find_system_function(name.c_str());
      if (!address) fail(ErrorKind::unsupported, "device code needs `{}`, which the CPU device does not have", name);
      addresses_[name] = address;
    }
  }

  llvm::JITSymbol findSymbolInLogicalDylib(const std::string& /*name*/) override { return nullptr; }
  llvm::JITSymbol findSymbol(const std::string& name) override {
    return {reinterpret_cast<std::uintptr_t>(addresses_[name]), llvm::JITSymbolFlags::Exported};
  }

 private:
  std::map<std::string, void*> addresses_;
};

}  // namespace

struct LoadedObject::State {
  Sections sections;
  std::map<std::string, void*, std::less<>> symbols;
};

LoadedObject::LoadedObject(std::string_view object, const std::function<void*(std::string_view)>& resolve)
    : state_(std::make_unique<State>()) {
  auto file = llvm::object::ObjectFile::createObjectFile(llvm::MemoryBufferRef(object, "kernel"));
  if (!file) fail(ErrorKind::internal, "a compiled kernel is damaged: {}", toString(file.takeError()));
  Symbols symbols(**file, resolve);
  llvm::RuntimeDyld linker(state_->sections, symbols);
  linker.loadObject(**file);
  linker.resolveRelocations();
  if (linker.hasError()) fail(ErrorKind::internal, "a compiled kernel did not load: {}", linker.getErrorString().str());
  state_->sections.finalizeMemory(nullptr);
  for (const auto& [name, symbol] : linker.getSymbolTable())
    state_->symbols[name.str()] = reinterpret_cast<void*>(symbol.getAddress());
  // A kernel may hand out the address of a literal, and get it back as an argument.
  Machine::instance().heap.adopt(state_->sections.pages.data(), state_->sections.pages.size(), Heap::Kind::loaded);
}

LoadedObject::~LoadedObject() {
  Machine::instance().heap.release(reinterpret_cast<std::uintptr_t>(state_->sections.pages.data()));
}

bool LoadedObject::holds(std::uintptr_t address) const {
  return address >= state_->sections.pages.reserved_begin() && address < state_->sections.pages.reserved_end();
}

void* LoadedObject::find(std::string_view symbol) const {
  const auto found = state_->symbols.find(symbol);
  return found == state_->symbols.end() ? nullptr : found->second;
}

}  // namespace anywarp::cpu
