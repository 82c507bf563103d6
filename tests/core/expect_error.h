#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>

#include "anywarp/error.h"

namespace anywarp {

inline testing::AssertionResult throws(const std::function<void()>& action, ErrorKind kind, const std::string& part) {
  try {
    action();
  } catch (const Error& error) {
    if (error.kind() == kind && std::string(error.what()).find(part) != std::string::npos)
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "kind " << static_cast<int>(error.kind()) << ": " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace anywarp

/// `statement` throws an `Error` of this kind whose message holds `part`.
#define EXPECT_ERROR(statement, kind, part) \
  EXPECT_TRUE(anywarp::throws([&] { statement; }, anywarp::ErrorKind::kind, part))
