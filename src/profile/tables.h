/// The parts of a report that the terminal and the page share.
#pragma once

#include <string>
#include <vector>

#include "profile/analysis.h"

namespace anywarp {

struct Table {
  std::string title;
  std::vector<std::vector<std::string>> rows;  ///< The first is the header. All but the first column hold figures.
};

/// "12.3 µs".
std::string format_seconds(double seconds);

/// What the figures are, and what they are not.
std::vector<std::string> describe_profile(const Profile& profile);

Table launch_table(const Profile& profile);
Table copy_table(const Profile& profile);
/// The nearest to Nsight Compute's throughput summary, and to Nsight Systems' summary of API calls.
Table throughput_table(const Profile& profile);
Table call_table(const Profile& profile);
/// A column for each of the two, for each pair of launches: by name where names match, and otherwise in order.
std::vector<Table> comparison_tables(const Profile& before, const Profile& after);

/// A launch's counts, resources and bound, a sentence each.
std::vector<std::string> describe_launch(const Profile& profile, const LaunchRecord& launch);
/// What stands out at a line: "32 sectors a store", or nothing.
std::string describe_line(const Counts& counts);

}  // namespace anywarp
