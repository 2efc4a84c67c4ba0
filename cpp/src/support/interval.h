#pragma once

#include "filbert/summary.h"

namespace filbert {

// The 97.5% quantile of the standard normal.
inline constexpr double kNormal975 = 1.959963984540054;

// The ends of a central interval.
struct Interval {
  // Throws InputError unless the level lies strictly between 0 and 1.
  explicit Interval(double level = kDefaultLevel);

  [[nodiscard]] bool is_default() const { return z == kNormal975; }

  double lower;  // the probability below each end
  double upper;
  double z = kNormal975;  // the upper end for a standard normal
};

// A summary's other columns do not depend on the level, and so keep their bits.
inline void copy_limits(const Summary& from, Summary& to) {
  to.lower = from.lower;
  to.upper = from.upper;
}

}  // namespace filbert
