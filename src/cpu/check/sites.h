/// What checked code and the checker agree on. Nothing here needs LLVM.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "check/finding.h"

namespace anywarp::cpu::check {

/// A shared variable, or a local one that stays in memory.
struct Variable {
  std::string name;
  std::uint64_t offset = 0, bytes = 0;
};

/// A place where a kernel calls the checker. The first of a kernel's sites is its start, and lists its shared
/// variables.
struct Site {
  enum class Role : std::uint8_t {
    frame,        ///< A function's start, with its local variables.
    declaration,  ///< Of a local variable that lives in a register.
    load,
    store,
    atomic,
    barrier,
    warp_barrier,
    vote,
    shuffle,
    use,  ///< Of a value that may be uninitialised.
    arithmetic,
  };

  Role role = Role::frame;
  SourcePlace place;
  SourcePlace caller;  ///< The kernel's own line, if that is another.
  /// The variable that is declared or accessed, the function that is called, the operator, or the kind of use.
  std::string name;
  std::uint64_t bytes = 0;  ///< Of an access, an operand or a frame.

  std::string holder;                  ///< The variable that an access's pointer was loaded from.
  std::uint64_t element_bytes = 0;     ///< Of the variable; zero if unknown.
  std::vector<std::uint64_t> extents;  ///< Of the variable, if it is an array.
  std::uint64_t literal_bytes = 0;     ///< The size of the variable, if it is a table in the kernel's own object file.
  std::uint64_t alignment = 1;
  bool is_volatile = false, is_atomic = false, block_scope = false;
  bool exchanges = false, result_is_used = false;  ///< Of an atomic operation.
  bool polls = false;                              ///< A plain load that a loop waits on.

  std::vector<Variable> variables;
  std::vector<Variable> parameters;  ///< The kernel's pointers, with their places in the argument block.
};

std::string write_sites(const std::vector<Site>& sites);
std::vector<Site> read_sites(std::string_view text);

/// Checked code names a site by the address of its `Probe` in this array.
constexpr std::string_view kProbesSymbol = "aw.probes";
constexpr std::size_t kProbeBytes = 128;
constexpr std::string_view kServicePrefix = "__aw_check.";

/// Travels with each value. The low bits say which of its bytes are undefined, and the bits above them at which site
/// it came to be so. Site 0 stands for an access that has been reported already.
using Shadow = std::uint64_t;
constexpr unsigned kShadowBytes = 16;
constexpr Shadow kUndefinedBytes = (Shadow{1} << kShadowBytes) - 1;
/// Marks what a shuffle read from an absent lane. Reductions compute with such values and then drop the result, so
/// arithmetic passes them on.
constexpr Shadow kFromAbsentLane = Shadow{1} << 63;

/// Left free after each shared and local variable, so that a pointer to its end is none to the next.
constexpr std::size_t kVariableGap = 16;

/// A call or an access in a program's host code.
struct HostSite {
  const char* file;
  std::uint32_t line, column;
  std::uint32_t result_is_used;
};

enum HostAccess : std::uint8_t { kHostWrites = 1, kHostVolatile = 2 };

}  // namespace anywarp::cpu::check
