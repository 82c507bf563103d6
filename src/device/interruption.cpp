#include "device/interruption.h"

#include <atomic>

#include "anywarp/device.h"

namespace anywarp {
namespace {

std::atomic<void (*)()> installed = nullptr;

}  // namespace

void set_interruption_check(void (*check)()) { installed = check; }

void check_interruption() {
  if (const auto check = installed.load()) check();
}

}  // namespace anywarp
