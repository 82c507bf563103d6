// Copies by a whole group. Here each thread's share is done when the call returns.
#pragma once

#include "../cooperative_groups.h"

namespace cooperative_groups {

template <typename Group, typename T, typename Size>
ANYWARP_DEVICE void memcpy_async(const Group& group, T* to, const T* from, const Size& bytes) {
  for (size_t i = group.thread_rank(); i < size_t(bytes); i += group.size()) ((char*)to)[i] = ((const char*)from)[i];
}

template <typename Group, typename T, typename ToCount, typename FromCount>
ANYWARP_DEVICE void memcpy_async(const Group& group, T* to, const ToCount& room, const T* from,
                                 const FromCount& count) {
  memcpy_async(group, to, from, sizeof(T) * (size_t(room) < size_t(count) ? size_t(room) : size_t(count)));
}

template <typename Group>
ANYWARP_DEVICE void wait(const Group& group) {
  group.sync();
}
template <unsigned kStages, typename Group>
ANYWARP_DEVICE void wait_prior(const Group& group) {
  group.sync();
}

}  // namespace cooperative_groups
