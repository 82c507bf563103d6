#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "check/finding.h"

namespace anywarp::cpu::check {

/// Collects findings so that one mistake gives one: it counts repeats, joins findings that have the same cause, and
/// drops those that only follow from another.
class Log {
 public:
  /// Names what happened cheaply, as it may happen millions of times: a word and two sites.
  using Key = std::tuple<std::string_view, const void*, const void*>;

  struct Entry {
    Finding finding;
    /// Two findings of one kind and severity that share any of these are one. A warning that shares one with an error
    /// of its kind is dropped.
    std::vector<std::string> ties;
    /// The memory that it is about. Reading that before it is written is put down to a race on it, if there is one.
    std::string subject;
    bool from_a_copy = false;  ///< Such a read, of what was copied there, is put down to any race.
    int code = 0;              ///< CUDA's, for `withdraw`.
  };

  /// `describe` is called only the first time.
  template <typename Describe>
  void add(const Key& key, Describe describe) {
    if (const auto known = by_key_.find(key); known != by_key_.end()) {
      ++entries_.at(known->second).finding.count;
    } else {
      add_new(key, describe());
    }
  }

  /// The program has looked at this error after all.
  void withdraw(int code);

  [[nodiscard]] Findings findings() const;
  void clear();

  std::function<void()> on_change;

 private:
  void add_new(const Key& key, Entry entry);

  std::map<Key, std::size_t> by_key_;
  std::map<std::size_t, Entry> entries_;  ///< In the order found.
  std::size_t added_ = 0;
};

}  // namespace anywarp::cpu::check
