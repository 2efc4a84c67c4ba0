#pragma once

#include <array>
#include <span>

namespace filbert {

// A ratio and an angle as one point of a plane, at the distance log(ratio) from its origin. There a
// likelihood is smooth where the ratio is 1 and the angle means nothing, and has no seam where the
// angle comes round. `point` starts with those two elements of theta.
struct Polar {
  double period;  // of the angle

  // The ratio, at least 1, and the angle, within half a period of 0.
  [[nodiscard]] std::array<double, 2> values(std::span<const double> point) const;
  [[nodiscard]] std::array<double, 2> point(double ratio, double angle) const;
  // The chain rule for one of the two values: adds to the first two elements of `gradient`.
  void pullback(std::span<const double> point, int value, double slope,
                std::span<double> gradient) const;
};

// The same angle, within half a period of another.
double angle_near(double reference, double angle, double period);

}  // namespace filbert
