#pragma once

#include <cmath>
#include <cstdlib>
#include <iostream>
#include <string_view>

// The few assertions that the C++ tests need. A test program returns exit_status().

namespace filbert::testing {

inline int failures = 0;

inline void check(bool holds, std::string_view what) {
  if (holds) return;
  ++failures;
  std::cerr << "FAILED: " << what << '\n';
}

inline void check_near(double got, double want, double tolerance, std::string_view what) {
  const bool near = std::abs(got - want) <= tolerance;
  check(near, what);
  if (!near) std::cerr << "  got " << got << ", want " << want << ", off by " << got - want << '\n';
}

template <typename Error, typename Work>
void check_throws(const Work& work, std::string_view what) {
  try {
    work();
  } catch (const Error&) {
    return;
  }
  check(false, what);
}

inline int exit_status() { return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE; }

}  // namespace filbert::testing
