#include "cpu/check/stream_order.h"

#include <algorithm>
#include <utility>

namespace anywarp::cpu::check {

void StreamOrder::begin(const std::shared_ptr<Queue>& queue, Operation operation) {
  Pending& own = pending_.try_emplace(queue->number, Pending{queue, queue->awaited}).first->second;
  if (!own.operations.empty()) operation.after = own.operations.back().after;
  std::erase_if(operation.after, [&](const auto& entry) { return !pending_.contains(entry.first); });
  operation.after[queue->number] = own.awaited + own.operations.size() + 1;
  current_ = &own.operations.emplace_back(std::move(operation));
  settle();
}

void StreamOrder::end(Stamp now) {
  std::exchange(current_, nullptr)->end = now;
  settle();
}

void StreamOrder::follow(const Queue::Mark& mark) {
  const auto found = mark.queue ? pending_.find(mark.queue->number) : pending_.end();
  if (found != pending_.end() && mark.tasks > found->second.awaited)
    follow(found->second.operations.at(mark.tasks - found->second.awaited - 1));
}

void StreamOrder::follow(Stamp time) {
  if (const Operation* earlier = unordered(time)) follow(*earlier);
}

void StreamOrder::follow(const Operation& earlier) {
  for (const auto& [queue, tasks] : decltype(earlier.after)(earlier.after)) {
    const auto found = pending_.find(queue);
    if (found == pending_.end()) continue;
    if (current_) {
      current_->after[queue] = std::max(current_->after[queue], tasks);
      continue;
    }
    Pending& pending = found->second;
    for (; pending.awaited < tasks; ++pending.awaited) pending.operations.pop_front();
    pending.queue->awaited = pending.awaited;
    if (pending.operations.empty()) pending_.erase(found);
  }
  settle();
}

std::size_t StreamOrder::count_before(std::uint64_t queue, const Pending& pending) const {
  return current_ && current_->after.contains(queue)
             ? std::max(current_->after.at(queue), pending.awaited) - pending.awaited
             : 0;
}

void StreamOrder::settle() {
  settled_ = current_ ? current_->start : UINT64_MAX;
  for (const auto& [queue, pending] : pending_) {
    const std::size_t first = count_before(queue, pending);
    if (first < pending.operations.size()) settled_ = std::min(settled_, pending.operations[first].start);
  }
}

const StreamOrder::Operation* StreamOrder::unordered(Stamp time) const {
  if (time < settled_) return nullptr;
  for (const auto& [queue, pending] : pending_) {
    const auto first = pending.operations.begin() + static_cast<std::ptrdiff_t>(count_before(queue, pending));
    const auto found = std::ranges::upper_bound(first, pending.operations.end(), time, {}, &Operation::end);
    if (found != pending.operations.end() && found->start <= time) return &*found;
  }
  return nullptr;
}

Stamp StreamOrder::oldest() const {
  Stamp time = UINT64_MAX;
  for (const auto& [queue, pending] : pending_) time = std::min(time, pending.operations.front().start);
  return time;
}

}  // namespace anywarp::cpu::check
