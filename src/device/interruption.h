#pragma once

namespace anywarp {

/// Calls what `set_interruption_check` was given, if anything.
void check_interruption();

}  // namespace anywarp
