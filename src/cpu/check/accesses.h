/// The services that checked code calls before it touches memory. Each returns the address to use in its place, which
/// for a wrong access, and for a read of nothing but undefined bytes, holds zeros.
#pragma once

#include "cpu/check/block.h"

namespace anywarp::cpu::check {

struct Loaded {
  const void* address;
  Shadow shadow;
};

Loaded load(Thread& thread, Probe& probe, std::uintptr_t base, std::uintptr_t address);
/// `value` is the first eight bytes.
void* store(Thread& thread, Probe& probe, std::uintptr_t base, std::uintptr_t address, std::uint64_t value,
            Shadow shadow);
void* atomic(Thread& thread, Probe& probe, std::uintptr_t base, std::uintptr_t address);

/// These two do the work themselves.
void copy(Thread& thread, Probe& to_probe, std::uintptr_t to_base, std::uintptr_t to, std::size_t bytes,
          Probe& from_probe, std::uintptr_t from_base, std::uintptr_t from);
void fill(Thread& thread, Probe& probe, std::uintptr_t base, std::uintptr_t address, std::size_t bytes,
          std::uint64_t byte, Shadow shadow);

}  // namespace anywarp::cpu::check
