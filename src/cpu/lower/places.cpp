#include "cpu/lower/places.h"

#include "base/installation.h"

namespace anywarp::cpu {

namespace {

bool is_ours(const llvm::DILocation& place) {
  static const std::string& ours = *new std::string(installation::data_folder());
  return place.getFilename().contains(ours);
}

}  // namespace

bool is_users(const llvm::DILocation* place) {
  if (!place) return false;
  const llvm::StringRef file = place->getFilename();
  if (is_ours(*place)) return file.contains("/anywarp/array/");
  return !file.contains("/usr/include/") && !file.contains("/include/c++/");
}

Origin origin_of(const llvm::Instruction& instruction) {
  Origin origin;
  const llvm::DILocation* outermost = instruction.getDebugLoc().get();
  while (outermost && outermost->getInlinedAt()) outermost = outermost->getInlinedAt();
  for (const llvm::DILocation* at = instruction.getDebugLoc().get(); at; at = at->getInlinedAt()) {
    const bool found = origin.place.line != 0;
    // In a user's kernel, the arrays' headers are a library like any other.
    if (is_users(at) && is_ours(*at) <= is_ours(*outermost)) {
      (found ? origin.caller : origin.place) = SourcePlace{at->getFilename().str(), at->getLine(), at->getColumn()};
    } else if (!found) {
      origin.function = at->getScope()->getSubprogram()->getName();
    }
  }
  if (origin.caller.line == origin.place.line && origin.caller.file == origin.place.file) origin.caller = {};
  return origin;
}

}  // namespace anywarp::cpu
