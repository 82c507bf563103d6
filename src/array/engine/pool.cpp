#include "array/engine/pool.h"

#include <algorithm>
#include <bit>

#include "base/fail.h"
#include "base/text.h"
#include "check/checker.h"

namespace anywarp::array {
namespace {

/// Sixteen sizes to each doubling, so that similar requests share blocks and little is wasted.
std::size_t size_class(std::size_t bytes) {
  const std::size_t step = std::clamp<std::size_t>(std::bit_floor(bytes) / 16, 512, std::size_t{64} << 20);
  return std::max(step, (bytes + step - 1) / step * step);
}

/// The checker does this itself for the memory of its own device.
void fill_as_unwritten(Stream& stream, const Memory& memory, std::size_t bytes) {
  const std::vector<std::uint32_t> words(1024, kUnwrittenWord);
  std::size_t done = std::min(bytes, words.size() * sizeof kUnwrittenWord);
  stream.upload(memory, std::as_bytes(std::span(words)).first(done));
  for (; done < bytes; done *= 2) stream.copy(memory + done, memory, std::min(done, bytes - done));
  stream.synchronize();
}

}  // namespace

std::unique_ptr<Block> Pool::take(std::size_t bytes, const Timeline& timeline) {
  const std::size_t size =
      check ? bytes : std::min(size_class(bytes), std::max(bytes, device_.info().max_allocation_bytes));
  if (check) std::erase_if(retired_, [](const Retired& retired) { return retired.is_own && retired.done(); });
  std::unique_ptr<Block> block;
  if (const auto found = spare_.find(size); found != spare_.end() && !found->second.empty()) {
    auto& blocks = found->second;
    // Another stream's block would make this one wait for it.
    const auto own =
        std::ranges::find_if(blocks.rbegin(), blocks.rend(), [&](const auto& b) { return b->used_only_by(timeline); });
    if (own != blocks.rend()) std::swap(*own, blocks.back());
    block = std::move(blocks.back());
    blocks.pop_back();
    spare_bytes -= size;
  }
  if (!block && spare_bytes > device_.info().memory_bytes / 4) release_spare();
  while (!block) {
    try {
      block = std::make_unique<Block>(device_.allocate(size));
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::out_of_memory) throw;
      if (spare_bytes == 0) {
        fail(ErrorKind::out_of_memory, "{} were asked for on {}, where arrays hold {}, and {} of {} are free",
             format_bytes(bytes), device_.info().id, format_bytes(used_bytes), format_bytes(device_.free_bytes()),
             format_bytes(device_.info().memory_bytes));
      }
      release_spare();
    }
  }
  block->check = check;
  if (check && device_.info().platform != Platform::host) fill_as_unwritten(*timeline.stream, block->memory, size);
  used_bytes += size;
  return block;
}

void Pool::give_back(std::unique_ptr<Block> block) {
  const std::size_t size = block->memory.buffer->size();
  block->seen_by_host = false;
  used_bytes -= size;
  if (check || block->check) {
    retire(std::move(block));
    retired_.back().is_own = true;
    return;
  }
  spare_bytes += size;
  spare_[size].push_back(std::move(block));
}

void Pool::retire(std::unique_ptr<Block> block) noexcept {
  Retired& retired = retired_.emplace_back(std::move(block));
  try {
    retired.events = retired.block->record_uses();
  } catch (const Error&) {
    retired.events.clear();  // The device is lost, and does no more work.
  }
}

bool Pool::Retired::done() const {
  return std::ranges::all_of(events, [](const auto& event) { return event->done(); });
}

void Pool::release_retired() {
  if (retired_.empty()) return;
  const auto done = std::ranges::partition(retired_, std::not_fn(&Retired::done));
  // Their owners may come back here, so they are dropped only when the list is in order again.
  const std::vector<Retired> dropped(std::make_move_iterator(done.begin()), std::make_move_iterator(done.end()));
  retired_.erase(done.begin(), done.end());
}

void Pool::release_spare() {
  device_.synchronize();
  spare_.clear();
  spare_bytes = 0;
}

}  // namespace anywarp::array
