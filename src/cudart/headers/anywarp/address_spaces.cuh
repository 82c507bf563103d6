// Which memory a pointer is into, and the 32-bit addresses that PTX has for shared memory.
#pragma once

#include "primitives.cuh"

ANYWARP_DEVICE size_t __cvta_generic_to_shared(const void* pointer) {
  size_t address;
  asm("cvta.to.shared.u64 %0, %1;" : "=l"(address) : "l"(pointer));
  return address;
}
ANYWARP_DEVICE void* __cvta_shared_to_generic(size_t address) {
  void* pointer;
  asm("cvta.shared.u64 %0, %1;" : "=l"(pointer) : "l"(address));
  return pointer;
}
ANYWARP_DEVICE size_t __cvta_generic_to_global(const void* pointer) { return reinterpret_cast<size_t>(pointer); }
ANYWARP_DEVICE void* __cvta_global_to_generic(size_t address) { return reinterpret_cast<void*>(address); }

ANYWARP_DEVICE unsigned __isShared(const void* pointer) {
  unsigned is;
  asm("{ .reg .pred p; isspacep.shared p, %1; selp.u32 %0, 1, 0, p; }" : "=r"(is) : "l"(pointer));
  return is;
}
// Local and constant memory can do all that global memory can, and count as that.
ANYWARP_DEVICE unsigned __isGlobal(const void* pointer) { return !__isShared(pointer); }
ANYWARP_DEVICE unsigned __isLocal(const void*) { return 0; }
ANYWARP_DEVICE unsigned __isConstant(const void*) { return 0; }
