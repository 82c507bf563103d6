#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/Analysis/LoopInfo.h>

#include <vector>

namespace anywarp::cpu {

/// The order in which a warp visits blocks when its lanes disagree: each after all that lead to it, loops unbroken,
/// and a branch's true side first. Both engines follow it, so their lanes reconverge at the same places.
class BlockOrder {
 public:
  BlockOrder(llvm::Function& function, const llvm::LoopInfo& loops);

  [[nodiscard]] const std::vector<llvm::BasicBlock*>& blocks() const { return blocks_; }
  [[nodiscard]] bool before(const llvm::BasicBlock* a, const llvm::BasicBlock* b) const {
    return positions_.lookup(a) < positions_.lookup(b);
  }

 private:
  void append(llvm::BasicBlock* entry, const llvm::Loop* loop, const llvm::LoopInfo& loops);

  std::vector<llvm::BasicBlock*> blocks_;
  llvm::DenseMap<const llvm::BasicBlock*, std::size_t> positions_;
};

}  // namespace anywarp::cpu
