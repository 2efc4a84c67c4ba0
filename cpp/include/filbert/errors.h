#pragma once

#include <stdexcept>

namespace filbert {

// The caller's data or options are wrong. The message names the cause.
class InputError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

// The input is well formed, but no fit can be made from it.
class FitError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace filbert
