#include "array/engine/timeline.h"

#include <algorithm>

namespace anywarp::array {
namespace {

/// Beyond these the record is cut short, at the price of a wait that may not be needed.
constexpr std::size_t kMostUses = 128, kMostFollowed = 1024;

}  // namespace

Timeline::Timeline(Context& context, std::shared_ptr<Stream> stream) : context(context), stream(std::move(stream)) {
  static std::uint64_t made = 0;
  id_ = ++made;
}

void Timeline::follow(Timeline& other) {
  if (&other == this) return;
  stream->wait(other.stream->record());
  if (followed_.size() > kMostFollowed) followed_.clear();
  followed_[other.id_] = other.epoch_++;
}

void Block::use(Timeline& timeline, std::pair<Size, Size> range, bool writes) {
  const auto [begin, end] = range;
  if (seen_by_host) timeline.host_waits_ = true;
  if (uses_.size() > kMostUses) {
    for (const Use& earlier : uses_) timeline.follow(*earlier.timeline);
    uses_ = {{timeline.shared_from_this(), timeline.epoch_, 0, INT64_MAX, true}};
  }
  Use* own = nullptr;
  for (Use& earlier : uses_) {
    if (earlier.timeline.get() == &timeline) {
      if (earlier.writes == writes) own = &earlier;
    } else if ((writes || earlier.writes) && earlier.begin < end && begin < earlier.end &&
               timeline.followed_[earlier.timeline->id_] < earlier.epoch) {
      timeline.follow(*earlier.timeline);
    }
  }
  if (!own) own = &uses_.emplace_back(timeline.shared_from_this(), 0, begin, end, writes);
  own->epoch = timeline.epoch_;
  own->begin = std::min(own->begin, begin);
  own->end = std::max(own->end, end);
  if (!writes || used_only_by(timeline)) return;
  // Whoever comes after this write comes after all that it covers.
  std::erase_if(uses_, [&](const Use& earlier) {
    return earlier.timeline.get() != &timeline && range.first <= earlier.begin && earlier.end <= range.second;
  });
}

bool Block::used_only_by(const Timeline& timeline) const {
  return std::ranges::all_of(uses_, [&](const Use& use) { return use.timeline.get() == &timeline; });
}

std::vector<std::shared_ptr<Event>> Block::record_uses() const {
  std::vector<std::shared_ptr<Event>> events;
  events.reserve(uses_.size());
  for (const Use& use : uses_) events.push_back(use.timeline->stream->record());
  return events;
}

}  // namespace anywarp::array
