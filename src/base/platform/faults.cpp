// The checked longjmp refuses to leave a fiber's stack.
#undef _FORTIFY_SOURCE

#include "base/platform/faults.h"

#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csetjmp>
#include <csignal>
#include <mutex>
#include <span>
#include <string_view>

#include "base/platform/pages.h"

namespace anywarp::platform {
namespace {

thread_local sigjmp_buf* landing = nullptr;
thread_local std::optional<Fault> caught;
std::array<struct sigaction, NSIG> earlier_handlers;

bool holds_device_pointer(const ucontext_t& context) {
  const std::span<const greg_t> general(context.uc_mcontext.gregs, REG_RSP);
  return std::ranges::any_of(general,
                             [](greg_t value) { return static_cast<std::uintptr_t>(value) >> 48 == kDeviceTag >> 48; });
}

void on_fault(int signal, siginfo_t* info, void* context) {
  const bool no_address = info->si_code == SI_KERNEL;
  if (landing && info->si_code > 0) {
    caught = Fault{signal == SIGSEGV || signal == SIGBUS, std::nullopt};
    if (!no_address) caught->address = reinterpret_cast<std::uintptr_t>(info->si_addr);
    abandon_guarded();
  }
  if (no_address && holds_device_pointer(*static_cast<ucontext_t*>(context))) {
    constexpr std::string_view message =
        "anywarp: host code dereferenced a device pointer; copy the data with cudaMemcpy, or use cudaMallocManaged\n";
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message.data(), message.size());
  }
  const struct sigaction& earlier = earlier_handlers[signal];
  if (earlier.sa_flags & SA_SIGINFO) {
    earlier.sa_sigaction(signal, info, context);
  } else if (earlier.sa_handler != SIG_DFL && earlier.sa_handler != SIG_IGN) {
    earlier.sa_handler(signal);
  } else {
    std::signal(signal, SIG_DFL);
    raise(signal);
  }
}

void install_handlers() {
  static std::once_flag once;
  std::call_once(once, [] {
    struct sigaction action{};
    action.sa_sigaction = on_fault;
    // Not deferred, since the handler leaves by a jump that restores no signal mask.
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
    for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE}) sigaction(signal, &action, &earlier_handlers[signal]);
  });
}

/// The handler needs a stack of its own, as a kernel's may be the one that overflowed.
class SignalStack {
 public:
  SignalStack() {
    const stack_t stack{.ss_sp = pages_.data(), .ss_flags = 0, .ss_size = pages_.size()};
    sigaltstack(&stack, &earlier_);
  }
  SignalStack(const SignalStack&) = delete;
  SignalStack& operator=(const SignalStack&) = delete;
  ~SignalStack() { sigaltstack(&earlier_, nullptr); }

 private:
  Pages pages_{std::size_t{128} << 10, Pages::Use::sparse};
  stack_t earlier_{};
};

}  // namespace

std::optional<Fault> run_guarded(const std::function<void()>& body) {
  install_handlers();
  thread_local const SignalStack signal_stack;
  sigjmp_buf here;
  caught.reset();
  if (sigsetjmp(here, 0) == 0) {
    landing = &here;
    try {
      body();
    } catch (...) {
      landing = nullptr;
      throw;
    }
  }
  landing = nullptr;
  return caught;
}

void abandon_guarded() { siglongjmp(*landing, 1); }

void explain_host_faults() { install_handlers(); }

}  // namespace anywarp::platform
