/// OpenCL 1.2 has buffers and no addresses, and the layers above pass addresses. So each buffer is given a range of
/// made-up ones, and a launch turns them back into a buffer and an offset.
#pragma once

#include "anywarp/device.h"
#include "opencl/api.h"

namespace anywarp::opencl {

class OpenclBuffer final : public Buffer {
 public:
  /// `context` is the one that `handle` belongs to.
  OpenclBuffer(Owned handle, std::size_t bytes, Handle context);
  ~OpenclBuffer() override;

  const Owned handle;
  const Handle context;  // NOLINT(misc-misplaced-const)
};

struct Place {
  Handle buffer = nullptr;
  std::size_t offset = 0;
};

/// For zero it has no buffer. Throws if no buffer of `context` holds the address.
Place find_place(std::uintptr_t address, Handle context);

}  // namespace anywarp::opencl
