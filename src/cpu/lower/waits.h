#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

namespace anywarp::cpu {

/// Whether `loop` may go round until another thread writes something, so that it has to give way on each turn.
/// True unless one of its exits is sure to be tried on each turn and depends on no volatile or atomic read.
/// Retrying a compare-and-swap with the value that it saw, and drawing tickets, wait for nobody.
bool may_wait(const llvm::Loop& loop, const llvm::DominatorTree& dominators);

/// A volatile or atomic write, which is how one thread ends another's wait.
bool may_signal(const llvm::Instruction& instruction);

}  // namespace anywarp::cpu
