#pragma once

#include <string_view>

#include "base/fail.h"

namespace anywarp {

/// `object` as a back end's own type. Throws `invalid_argument` if it is null or another back end made it.
template <typename Own, typename Base>
Own& own(Base* object, std::string_view what) {
  auto* mine = dynamic_cast<Own*>(object);
  if (!mine) fail(ErrorKind::invalid_argument, "the {} belongs to another device", what);
  return *mine;
}

}  // namespace anywarp
