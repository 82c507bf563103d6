/// Copying and filling boxes of memory. Most have one row.
#pragma once

#include <optional>

#include "cpu/runtime/queue.h"
#include "cudart/status.h"

namespace anywarp::cudart {

/// A stream for the Async functions, and none for the others.
using Order = std::optional<cudaStream_t>;

struct Extent {
  size_t width, height = 1, depth = 1;  ///< The width is in bytes.
};

struct Place {
  const void* start;
  size_t pitch, slice = 0;  ///< The bytes from one row, and from one plane, to the next.
};

struct Copy {
  Place to, from;
  Extent extent;
  cudaMemcpyKind kind;
};

struct Fill {
  Place to;
  Extent extent;
  unsigned value, value_bytes = 1;
};

void run(const Copy& copy, Order order);
void run(const Fill& fill, Order order);
/// For a graph's node.
cpu::Task prepare(const Copy& copy);
cpu::Task prepare(const Fill& fill);

/// The host's view of bytes that must all be in one allocation that the device can reach.
std::byte* device_bytes(const char* role, const void* pointer, size_t bytes);

}  // namespace anywarp::cudart
