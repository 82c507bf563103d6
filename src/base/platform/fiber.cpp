#include "base/platform/fiber.h"

#include <cstdint>

asm(R"(
  .pushsection .text
  .globl anywarp_switch_stacks
  .type anywarp_switch_stacks, @function
  .p2align 6
anywarp_switch_stacks:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  ret
  .size anywarp_switch_stacks, . - anywarp_switch_stacks
  .popsection
)");

namespace anywarp::platform {

void Fiber::start(void (*body)(), std::byte* stack, std::size_t bytes) {
  constexpr int kSavedRegisters = 6;
  // As after a call: a return address, here null, just below a multiple of 16.
  auto* words =
      reinterpret_cast<std::uintptr_t*>((reinterpret_cast<std::uintptr_t>(stack) + bytes) & ~std::uintptr_t{15});
  words[-1] = 0;
  words[-2] = reinterpret_cast<std::uintptr_t>(body);
  top_ = words - 2 - kSavedRegisters;
}

}  // namespace anywarp::platform
