/// Findings about two accesses that nothing orders.
#pragma once

#include "cpu/check/block.h"
#include "cpu/check/log.h"
#include "cpu/check/stream_order.h"

namespace anywarp::cpu::check {

/// `earlier` is of this launch or another. With `same_value`, both are plain writes of the same bits.
void report_race(const Thread& thread, const Object& object, const Access& access, Stamp earlier, bool same_value);

void report_unordered_transfer(const Thread& thread, const Object& object, const Access& access,
                               const Transfer& transfer);

/// Completes a `missing-sync` with its other side: an operation, and where in its kernel, if it is one.
void add_unordered(Log::Entry& entry, const Region& region, const StreamOrder::Operation& earlier, const Site* site,
                   bool wrote);

constexpr const char* kOrderStreams =
    "put both in one stream; or record an event after the first, and give it to cudaStreamWaitEvent before the second";

}  // namespace anywarp::cpu::check
