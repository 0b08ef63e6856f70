#pragma once

#include <gtest/gtest.h>

#include <string>

#include "base/error.h"

namespace hornbeam::testing {

template <class Action>
::testing::AssertionResult is_refused(Action action, const std::string& cause) {
  try {
    action();
  } catch (const InputError& error) {
    if (std::string(error.what()).find(cause) != std::string::npos) {
      return ::testing::AssertionSuccess();
    }
    return ::testing::AssertionFailure() << '"' << error.what() << "\" lacks \"" << cause << '"';
  }
  return ::testing::AssertionFailure() << "accepted";
}

}  // namespace hornbeam::testing
