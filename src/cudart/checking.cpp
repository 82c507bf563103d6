#include "cudart/checking.h"

#include <cstdlib>

#include "base/settings.h"
#include "check/checker.h"
#include "cpu/check/program.h"

namespace check = anywarp::cpu::check;

thread_local const check::HostSite* __anywarpHostSite = nullptr;

/// `site` is null in a library's inline code.
extern "C" void* __anywarpHostAccess(std::uintptr_t pointer, std::size_t bytes, unsigned manner,
                                     const check::HostSite* site) {
  return check::check_host_access(pointer, bytes, manner, site ? site : __anywarpHostSite);
}

extern "C" void __anywarpHostSignals() { check::note_host_signal(); }

void anywarp::cudart::start_checking_if_asked() {
  const auto report = setting(kReportVariable);
  if (!report) return;
  unsetenv(kReportVariable);  // Programs that this one starts are not checked.
  check::start_program_check(*report);
}
