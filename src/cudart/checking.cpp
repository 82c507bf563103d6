#include "cudart/checking.h"

#include <cstdlib>

#include "base/rank_files.h"
#include "base/settings.h"
#include "check/checker.h"
#include "cpu/check/program.h"
#include "cpu/runtime/heap.h"

namespace check = anywarp::cpu::check;

thread_local const check::HostSite* __anywarpHostSite = nullptr;

/// `site` is null in a library's inline code.
extern "C" void* __anywarpHostAccess(std::uintptr_t pointer, std::size_t bytes, unsigned manner,
                                     const check::HostSite* site) {
  return check::check_host_access(pointer, bytes, manner, site ? site : __anywarpHostSite);
}

extern "C" void __anywarpHostSignals() { check::note_host_signal(); }

// For the bridge to MPI.
extern "C" void* __anywarpHostView(const void* pointer) {
  const auto number = reinterpret_cast<std::uintptr_t>(pointer);
  const bool is_tagged = number >> 48 == anywarp::platform::kDeviceTag >> 48;
  return is_tagged ? anywarp::cpu::host_view(pointer) : const_cast<void*>(pointer);
}

extern "C" bool __anywarpIsChecking() { return check::is_checking_program(); }

extern "C" void __anywarpLibraryAccess(const char* call, const void* base, const void* start, std::size_t bytes,
                                       bool writes) {
  using anywarp::cpu::host_view;
  check::check_library_access(call, __anywarpHostSite, host_view(base), host_view(start), bytes, writes);
}

void anywarp::cudart::start_checking_if_asked() {
  const auto report = setting(kReportVariable);
  if (!report) return;
  unsetenv(kReportVariable);  // Programs that this one starts are not checked.
  check::start_program_check(for_this_rank(*report));
}
