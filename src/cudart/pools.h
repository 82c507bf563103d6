/// Memory pools. The heap reuses memory itself, so a pool only keeps accounts.
#pragma once

namespace anywarp::cudart {

/// Takes `memory` out of its pool's accounts, if it is in any.
void leave_pool(const void* memory);
void reset_pools();

}  // namespace anywarp::cudart
