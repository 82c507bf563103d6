/// Findings about what a program's host code does.
#pragma once

#include "cpu/check/session.h"

namespace anywarp::cpu::check {

/// An access of the host's, or a transfer.
struct HostTouch {
  std::uintptr_t address;
  std::size_t bytes;
  bool writes;
  const HostSite* site;
  std::string_view call;  ///< Empty for the host's own.
};

/// `object` may be null. A touch of no bytes is one inside a library.
void report_device_pointer(Session& session, const Object* object, const HostTouch& touch);
/// The object was freed, or the touch is outside it.
void report_host_overrun(Session& session, const Object& object, const HostTouch& touch);
/// `earlier` touched the object at `offset` too: at `site`, if it is a kernel's.
void report_unordered_touch(Session& session, const Object& object, const HostTouch& touch, std::size_t offset,
                            Stamp earlier, const Site* site, bool wrote);

void report_failed_call(Session& session, int code, const std::string& what, const HostSite* site);
void report_leak(Session& session, const Object& object);

}  // namespace anywarp::cpu::check
