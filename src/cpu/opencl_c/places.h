/// What OpenCL C must be told of memory: which of its spaces each pointer is into, and a parameter for each argument.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Function.h>

#include <cstdint>
#include <map>

namespace anywarp::cpu::opencl_c {

enum class Space : std::uint8_t { unknown, global, local, constant, thread };

class Places {
 public:
  /// `thread` takes the block of arguments. Throws a `Refusal` if a pointer's space cannot be told.
  explicit Places(llvm::Function& thread);

  /// "__global " and the like.
  [[nodiscard]] const char* qualifier(const llvm::Value* pointer) const;

  struct Read {
    std::size_t offset, size;
    bool is_pointer;
    friend auto operator<=>(const Read&, const Read&) = default;
  };
  /// The instructions that stand for a part of the arguments; null for those that only lead to one.
  llvm::DenseMap<const llvm::Value*, std::optional<Read>> arguments;

 private:
  void follow_arguments(const llvm::Value& pointer, std::size_t offset, const llvm::DataLayout& sizes);
  [[nodiscard]] Space space_of(const llvm::Value* pointer) const;
  [[nodiscard]] Space infer(const llvm::Instruction& pointer) const;

  llvm::DenseMap<const llvm::Value*, Space> spaces_;
};

}  // namespace anywarp::cpu::opencl_c
