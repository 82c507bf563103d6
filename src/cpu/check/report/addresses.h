/// Findings about where a thread's access goes.
#pragma once

#include "cpu/check/block.h"

namespace anywarp::cpu::check {

void report_out_of_bounds(const Thread& thread, const Region& region, const Access& access);
void report_use_after_free(const Thread& thread, const Region& region, const Access& access);
void report_wrong_device(const Thread& thread, const Region& region, const Access& access);
void report_misalignment(const Thread& thread, const Region& region, const Access& access);
/// The pointer leads to no object. `tagged` says that it has the form of a device pointer.
void report_stray_pointer(const Thread& thread, const Access& access, bool tagged);

}  // namespace anywarp::cpu::check
