#pragma once

#include <cstdint>

#include "latent/priors/hyperparameters.h"

namespace filbert {

// The values that a coordinate of the search takes, once it is reflected back over its folds.
enum class Span : std::uint8_t {
  kLine,
  kHalfLine,     // from a fold at 0
  kQuarterTurn,  // between folds at 0 and pi / 2
};

// Where a span ends below (side -1) or above (side 1), which may be at infinity.
double end_of(Span span, int side);
// The end that is nearest to a coordinate.
double nearest_end(Span span, double t);

// A coordinate t for one element of theta. On the scale of theta, a boundary such as sd = 0 is an
// endless plateau. Here it is a fold (an sd is proportional to |sinh t|, a proportion is sin^2 t),
// so an estimate on it is an ordinary maximum that Newton's method finds quickly.
class Fold {
 public:
  Fold(const Hyperparameters& hyper, int k);

  [[nodiscard]] Span span() const { return span_; }
  [[nodiscard]] double coordinate(double theta) const;
  [[nodiscard]] double theta(double t) const;
  [[nodiscard]] double slope(double t) const;  // d theta / d t

 private:
  Span span_ = Span::kHalfLine;
  double start_;      // theta at the parameter's yardstick
  double power_ = 1;  // on a half line, the parameter is proportional to sinh^2 t to this power
};

// The coordinate of a yardstick: far enough from the fold that sinh is close to an exponential.
inline constexpr double kYardstickCoordinate = 2;
// Each half line's fold is rounded off at this value of sinh^2 t, so that a precision is finite.
inline constexpr double kHalfLineFloor = 1e-10;

}  // namespace filbert
