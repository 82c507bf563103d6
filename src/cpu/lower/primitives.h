/// The vocabulary of lowered device code: the calls that stand for what a GPU does, and how globals are marked.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "cpu/abi.h"

namespace anywarp::cpu {

using Builder = llvm::IRBuilder<>;

enum class Primitive : std::uint8_t {
  none,
  read_register,  ///< (which) -> value
  barrier,        ///< (vote) -> how many threads of the block voted
  shuffle,        ///< (members, value, source lane) -> that lane's value, or 0 if it takes no part
  ballot,         ///< (members, vote) -> the members that voted
  active_mask,    ///< () -> the lanes that are here together
  print,          ///< (format, packed arguments)
  stop,           ///< A failed assertion or a trap: it does not return.
  service,        ///< Any other call of the runtime that each thread makes for itself.
  check,          ///< A call of the checker or the profiler.
  pure,           ///< A function of its arguments alone: the maths library, guarded division.
};

Primitive primitive_of(const llvm::Value& value);
Primitive primitive_named(llvm::StringRef name);

/// Declares a function of the runtime, with the attributes that its name implies.
llvm::Function* declare(llvm::Module& module, const llvm::Twine& name, llvm::FunctionType* type);
/// Calls a function of the runtime, whose parameters are the types of `arguments`.
llvm::CallInst* call(Builder& builder, const llvm::Twine& name, llvm::Type* result,
                     llvm::ArrayRef<llvm::Value*> arguments);
void set_primitive_attributes(llvm::Function& function);

llvm::Value* read_register(Builder& builder, unsigned which);
std::optional<unsigned> register_read_by(const llvm::Value& value);

/// Loads a field of a `Context`, which does not change while code runs.
llvm::Value* load_context(Builder& builder, llvm::Value* context, std::size_t offset, llvm::Type* type);

/// Whether the lanes of a warp must be together here: a warp operation, a volatile access or a `printf`.
bool is_meeting_point(const llvm::Instruction& instruction);
/// A call that was not inlined, of which nothing is known.
bool is_opaque_call(const llvm::Instruction& instruction);

constexpr llvm::StringLiteral kKernelAttribute = "anywarp-kernel";
constexpr llvm::StringLiteral kSharedSection = "anywarp_shared";
constexpr llvm::StringLiteral kDynamicSharedSection = "anywarp_dynamic_shared";
constexpr llvm::StringLiteral kConstantSection = "anywarp_constant";
constexpr llvm::StringLiteral kManagedSection = "anywarp_managed";

bool is_shared(const llvm::Value& value);
/// A `__device__`, `__constant__` or `__managed__` variable, as opposed to a literal or a table of the compiler's.
bool is_variable(const llvm::GlobalVariable& global);

/// A list to change the function by, which its own iterators would not survive.
template <typename Kind = llvm::Instruction>
std::vector<Kind*> all_of_kind(llvm::Function& function) {
  std::vector<Kind*> found;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (auto* match = llvm::dyn_cast<Kind>(&instruction)) found.push_back(match);
  }
  return found;
}

void replace_and_erase(llvm::Instruction& instruction, llvm::Value* replacement);

/// Replaces each use of `global` in an instruction by `make`'s value, which is built once at the top of each function.
void replace_global(llvm::GlobalVariable& global, llvm::function_ref<llvm::Value*(Builder&)> make);

}  // namespace anywarp::cpu
