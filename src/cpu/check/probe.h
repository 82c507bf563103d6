#pragma once

#include <vector>

#include "cpu/check/object.h"

namespace anywarp::cpu::check {

/// A site while its kernel runs.
struct alignas(kProbeBytes) Probe {
  Object* object =
      nullptr;    ///< The last that it accessed, if nothing about that needs a second look. Never null in a launch.
  Stamp tag = 0;  ///< Its part of a stamp.
  std::uint32_t bytes = 0;
  std::uint32_t misalignment = 0;  ///< The bits that an address must not have.
  const Site* site = nullptr;

  /// The last undefined value that it made, for when that comes to be used.
  struct Sighting {
    Region region;
    std::uintptr_t base = 0, address = 0;  ///< Of a shuffle, `address` is the lane that was absent.
    Stamp stored = 0;                      ///< The write that copied it there, if one did.
  } sighting;
};
static_assert(sizeof(Probe) == kProbeBytes);

/// A kernel's sites, with their probes.
struct Probes {
  explicit Probes(std::vector<Site> listed) : sites(std::move(listed)), probes(sites.size()) {
    for (std::size_t i = 0; i < sites.size(); ++i) {
      const Site& site = sites[i];
      probes[i].site = &site;
      probes[i].bytes = site.bytes;
      probes[i].misalignment = site.alignment - 1;
    }
  }

  std::vector<Site> sites;
  std::vector<Probe> probes;
};

/// One access of a running thread.
struct Access {
  Probe& probe;
  std::uintptr_t base, address;  ///< Without tags.
  std::size_t bytes;
};

}  // namespace anywarp::cpu::check
