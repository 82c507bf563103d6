#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>

#include "profile/profile.h"

namespace anywarp::cpu::profile {

/// The CPU device's profile while it is being taken. Any thread may use it.
class Session {
 public:
  /// Throws `invalid_argument` if there is one already.
  static std::unique_ptr<Profiler> start(const ProfilerOptions& options);
  /// Null if there is none.
  static std::shared_ptr<Session> active();

  explicit Session(const ProfilerOptions& options) : options(options) {}

  /// How much counting a launch gets.
  struct Allowance {
    std::uint64_t effort;  ///< As `Tally::effort`.
    bool in_detail;
  };
  Allowance allow(const LaunchRecord& launch);

  /// Starts now, in the calling thread's stream. The `add` that is given it ends it.
  [[nodiscard]] Span begin() const;
  void add(LaunchRecord launch);
  void add(CopyRecord copy);
  void add_call(std::string_view name, const Span& span);
  Profile take();

  const ProfilerOptions options;

 private:
  const std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::mutex mutex_;
  Profile profile_;
  std::map<std::tuple<std::string, Dim3, Dim3>, unsigned> launches_;
  std::map<std::string, unsigned> kernels_;
  std::uint64_t dropped_ = 0;
};

/// Makes a copy or a fill, and records it if there is a profile.
template <typename Work>
void run_copy(const char* kind, std::size_t bytes, Work work) {
  const std::shared_ptr<Session> session = Session::active();
  const Span span = session ? session->begin() : Span();
  work();
  if (session) session->add(CopyRecord{kind, bytes, span});
}

}  // namespace anywarp::cpu::profile
