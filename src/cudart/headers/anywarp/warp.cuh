// Barriers, fences, and the operations of a warp, all built from one barrier, one shuffle and one ballot.
#pragma once

#include "primitives.cuh"

// __syncthreads is built into the compiler.
ANYWARP_DEVICE int __syncthreads_count(int vote) { return __aw_barrier(vote != 0); }
ANYWARP_DEVICE int __syncthreads_and(int vote) { return __aw_barrier(vote == 0) == 0; }
ANYWARP_DEVICE int __syncthreads_or(int vote) { return __aw_barrier(vote != 0) != 0; }

// One system thread runs a whole block, so only the compiler could reorder what the block sees.
ANYWARP_DEVICE void __threadfence_block() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
ANYWARP_DEVICE void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
ANYWARP_DEVICE void __threadfence_system() { __threadfence(); }

ANYWARP_DEVICE unsigned __activemask() { return __aw_active_mask(); }
ANYWARP_DEVICE void __syncwarp(unsigned members = ~0U) { __aw_ballot(members, 0); }
ANYWARP_DEVICE unsigned __ballot_sync(unsigned members, int vote) { return __aw_ballot(members, vote); }
ANYWARP_DEVICE int __any_sync(unsigned members, int vote) { return __aw_ballot(members, vote) != 0; }
ANYWARP_DEVICE int __all_sync(unsigned members, int vote) { return __aw_ballot(members, !vote) == 0; }
ANYWARP_DEVICE int __uni_sync(unsigned members, int vote) {
  return __all_sync(members, vote) | __all_sync(members, !vote);
}

namespace __aw {

template <typename T>
ANYWARP_DEVICE T shuffle(unsigned members, T value, unsigned source_lane) {
  constexpr unsigned count = (sizeof(T) + 3) / 4;
  unsigned words[count] = {};
  __builtin_memcpy(words, &value, sizeof(T));
  // The usual sizes need no loop, and so stay in registers under the checker.
  words[0] = __aw_shuffle(members, words[0], source_lane);
  if (count > 1) words[count > 1] = __aw_shuffle(members, words[count > 1], source_lane);
  if (count > 2) {
#pragma unroll
    for (unsigned i = 2; i < count; ++i) words[i] = __aw_shuffle(members, words[i], source_lane);
  }
  __builtin_memcpy(static_cast<void*>(&value), words, sizeof(T));
  return value;
}

// The source lane of each kind of shuffle, in groups of `width` lanes. The hardware reads five bits of `amount`.
ANYWARP_DEVICE unsigned lane_at(unsigned amount, unsigned width) { return (lane() & -width) | (amount & (width - 1)); }
ANYWARP_DEVICE unsigned lane_below(unsigned amount, unsigned width) {
  return (lane() & (width - 1)) >= (amount & 31) ? lane() - (amount & 31) : lane();
}
ANYWARP_DEVICE unsigned lane_above(unsigned amount, unsigned width) {
  return (lane() & (width - 1)) + (amount & 31) < width ? lane() + (amount & 31) : lane();
}
ANYWARP_DEVICE unsigned lane_across(unsigned amount, unsigned width) {
  return (lane() ^ (amount & 31)) <= (lane() | (width - 1)) ? lane() ^ (amount & 31) : lane();
}

/// Combines the values of the live `members`, in lane order.
template <typename T, typename Combine>
ANYWARP_DEVICE T fold(unsigned members, T value, Combine combine) {
  unsigned rest = __aw_ballot(members, 1);
  T total = shuffle(members, value, __builtin_ctz(rest));
  while (rest &= rest - 1) total = combine(total, shuffle(members, value, __builtin_ctz(rest)));
  return total;
}

template <typename Bits>
ANYWARP_DEVICE unsigned match(unsigned members, Bits bits) {
  unsigned same = 0;
  for (unsigned rest = __aw_ballot(members, 1); rest; rest &= rest - 1) {
    same |= shuffle(members, bits, __builtin_ctz(rest)) == bits ? rest & -rest : 0;
  }
  return same;
}

}  // namespace __aw

#define ANYWARP_SHUFFLES(T)                                                                      \
  ANYWARP_DEVICE T __shfl_sync(unsigned members, T value, int lane, int width = 32) {            \
    return __aw::shuffle(members, value, __aw::lane_at(lane, width));                            \
  }                                                                                              \
  ANYWARP_DEVICE T __shfl_up_sync(unsigned members, T value, unsigned delta, int width = 32) {   \
    return __aw::shuffle(members, value, __aw::lane_below(delta, width));                        \
  }                                                                                              \
  ANYWARP_DEVICE T __shfl_down_sync(unsigned members, T value, unsigned delta, int width = 32) { \
    return __aw::shuffle(members, value, __aw::lane_above(delta, width));                        \
  }                                                                                              \
  ANYWARP_DEVICE T __shfl_xor_sync(unsigned members, T value, int flipped, int width = 32) {     \
    return __aw::shuffle(members, value, __aw::lane_across(flipped, width));                     \
  }

#define ANYWARP_WARP_OPERATIONS(T, Bits)                                               \
  ANYWARP_SHUFFLES(T)                                                                  \
  ANYWARP_DEVICE unsigned __match_any_sync(unsigned members, T value) {                \
    return __aw::match(members, __aw::bits_as<Bits>(value));                           \
  }                                                                                    \
  ANYWARP_DEVICE unsigned __match_all_sync(unsigned members, T value, int* all_same) { \
    const unsigned live = __aw_ballot(members, 1);                                     \
    *all_same = __match_any_sync(members, value) == live;                              \
    return *all_same ? live : 0;                                                       \
  }

ANYWARP_WARP_OPERATIONS(int, unsigned)
ANYWARP_WARP_OPERATIONS(unsigned, unsigned)
ANYWARP_WARP_OPERATIONS(float, unsigned)
ANYWARP_WARP_OPERATIONS(long, unsigned long)
ANYWARP_WARP_OPERATIONS(unsigned long, unsigned long)
ANYWARP_WARP_OPERATIONS(long long, unsigned long)
ANYWARP_WARP_OPERATIONS(unsigned long long, unsigned long)
ANYWARP_WARP_OPERATIONS(double, unsigned long)

#define ANYWARP_WARP_REDUCTION(name, T, combined)                              \
  ANYWARP_DEVICE T __reduce_##name##_sync(unsigned members, T value) {         \
    return __aw::fold(members, value, [](T a, T b) -> T { return combined; }); \
  }

ANYWARP_WARP_REDUCTION(add, int, a + b)
ANYWARP_WARP_REDUCTION(min, int, b < a ? b : a)
ANYWARP_WARP_REDUCTION(max, int, b > a ? b : a)
ANYWARP_WARP_REDUCTION(add, unsigned, a + b)
ANYWARP_WARP_REDUCTION(min, unsigned, b < a ? b : a)
ANYWARP_WARP_REDUCTION(max, unsigned, b > a ? b : a)
ANYWARP_WARP_REDUCTION(and, unsigned, (a & b))
ANYWARP_WARP_REDUCTION(or, unsigned, a | b)
ANYWARP_WARP_REDUCTION(xor, unsigned, a ^ b)
