#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

namespace anywarp::cpu {

/// Machine code from `compiler.h`, linked into this process for as long as this lives.
class LoadedObject {
 public:
  /// `resolve` gives the address of a module's own symbols, and null for the runtime's.
  LoadedObject(std::string_view object, const std::function<void*(std::string_view)>& resolve);
  ~LoadedObject();

  /// Null if the object does not define it.
  [[nodiscard]] void* find(std::string_view symbol) const;
  [[nodiscard]] bool holds(std::uintptr_t address) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace anywarp::cpu
