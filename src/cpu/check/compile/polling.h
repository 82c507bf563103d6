#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/Function.h>

namespace anywarp::cpu::check {

/// What the checker needs to tell a loop that waits for ever from one that is slow.
struct Polling {
  /// Plain loads that a loop can only leave by. They are made volatile, so that it gives way.
  llvm::DenseSet<const llvm::Value*> plain_loads;
  /// The values that may make a waiting loop's next turn differ from its last, though memory has not changed.
  llvm::DenseSet<const llvm::Value*> state;
};

Polling find_polling(llvm::Function& function);

/// Takes out the calls that tell that state, for a kernel that has turned out never to wait.
void drop_polling_state(llvm::Module& module);

}  // namespace anywarp::cpu::check
