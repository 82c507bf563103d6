/// Cuts a module down to what one object file holds. Variables become declarations: the runtime owns their storage.
#pragma once

#include <llvm/IR/Module.h>

namespace anywarp::cpu {

/// Leaves `kernel` and what it needs, under a new function that takes the argument block and runs one thread.
/// Calls are inlined unless they recurse, go through a pointer, or would make the code huge.
/// With `prepare`, which is called just before that, the lines of the source are kept.
llvm::Function& isolate_kernel(llvm::Module& module, llvm::Function& kernel, void (*prepare)(llvm::Module&) = nullptr);

/// Leaves the variables' initial values and the functions whose address is taken.
void isolate_base(llvm::Module& module);

}  // namespace anywarp::cpu
