#include "cpu/lower/places.h"

#include "base/installation.h"

namespace anywarp::cpu {

bool is_users(const llvm::DILocation* place) {
  static const std::string& ours = *new std::string(installation::data_folder());
  if (!place) return false;
  const llvm::StringRef file = place->getFilename();
  if (file.contains(ours)) return file.contains("/anywarp/array/");
  return !file.contains("/usr/include/") && !file.contains("/include/c++/");
}

Origin origin_of(const llvm::Instruction& instruction) {
  Origin origin;
  for (const llvm::DILocation* at = instruction.getDebugLoc().get(); at; at = at->getInlinedAt()) {
    const bool found = origin.place.line != 0;
    if (is_users(at)) {
      (found ? origin.caller : origin.place) = {at->getFilename().str(), at->getLine(), at->getColumn()};
    } else if (!found) {
      origin.function = at->getScope()->getSubprogram()->getName();
    }
  }
  if (origin.caller.line == origin.place.line && origin.caller.file == origin.place.file) origin.caller = {};
  return origin;
}

}  // namespace anywarp::cpu
