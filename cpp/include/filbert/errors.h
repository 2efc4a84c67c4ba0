#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace filbert {

// The caller's data or options are wrong. The message names the cause.
class InputError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

// Some rows of one input are wrong. The parts of the message are kept, so that a caller who has
// names for the input and the rows can put those in.
class RowError : public InputError {
 public:
  RowError(std::string input, std::string problem, std::vector<int> rows);

  std::string input;      // "response", "trials", "exposure", "weights" or "offset"
  std::string problem;    // "must be 0 or more"
  std::vector<int> rows;  // all of them, counted from 0
};

// The input is well formed, but no fit can be made from it.
class FitError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace filbert
