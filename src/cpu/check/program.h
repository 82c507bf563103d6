/// The checker in a whole program: it follows the streams, the host's own accesses and the runtime API's calls.
/// Nothing here does anything until `start_program_check`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "base/files.h"
#include "cpu/check/sites.h"

namespace anywarp::cpu::check {

/// The findings are kept in `report` from now on, as the program may end in any way.
void start_program_check(const Path& report);
bool is_checking_program();

/// Returns the address to use in its place. `manner` is made of `HostAccess`.
void* check_host_access(std::uintptr_t pointer, std::size_t bytes, unsigned manner, const HostSite* site);
/// Host code does what may let another thread go on. If it is a stream's callback, the host has then waited for that.
void note_host_signal();
/// The host is dying of a device pointer, in code that was called at `site`.
void report_host_fault(const HostSite* site);

/// For the current stream's operation, or else the host. Call these before the bytes change.
void check_copy(const std::byte* to, const std::byte* from, std::size_t bytes);
void check_fill(const std::byte* to, std::size_t bytes);

/// A library such as MPI is about to touch these bytes of the buffer that `base` points into.
void check_library_access(std::string_view call, const HostSite* site, const std::byte* base, const std::byte* start,
                          std::size_t bytes, bool writes);

/// `what` says which call failed with this code, and why.
void report_api_error(int code, const std::string& what);
/// The program has looked at the errors with this code.
void excuse_api_error(int code);

/// At a reset or the program's end: brings the report up to date, if asked with what is still allocated on
/// `device`, or anywhere for `kNoDevice`.
void wind_up_check(bool reports_leaks, int device);

}  // namespace anywarp::cpu::check
