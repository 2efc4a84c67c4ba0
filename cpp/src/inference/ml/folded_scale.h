#pragma once

#include <cstdint>
#include <vector>

#include "latent/priors/hyperparameters.h"
#include "support/dense.h"

namespace filbert {

// Coordinates t for maximum likelihood. On the scale of theta a boundary such as sd = 0 is an
// endless plateau. Here it is a fold (sd is proportional to |sinh t|, a proportion is sin^2 t), so
// an estimate on it is an ordinary maximum that Newton's method finds quickly.
class FoldedScale {
 public:
  explicit FoldedScale(const Hyperparameters& hyper);

  [[nodiscard]] Vector coordinates(
      std::span<const double> theta) const;  // for a theta off the folds
  [[nodiscard]] Vector reach() const;        // the longest sensible step along each axis
  // These read the first elements of `t`, one for each element of theta.
  [[nodiscard]] Vector theta(const Vector& t) const;
  [[nodiscard]] Vector slopes(const Vector& t) const;  // d theta / d t

  // Reflects t onto the side of each fold that `coordinates` uses, and returns the sign of each
  // reflection.
  Vector unfold(Vector& t) const;
  // Like `theta`, for an unfolded t: beyond a fold it stays on the boundary.
  [[nodiscard]] Vector clamped_theta(const Vector& t) const;
  // The fold nearest to one unfolded coordinate, or infinity if it has none.
  [[nodiscard]] double nearest_fold(int k, double t) const;

 private:
  enum class Shape : std::uint8_t { kPlain, kHalfLine, kInterval };
  struct Axis {
    Shape shape = Shape::kPlain;
    double start = 0;  // theta at the parameter's yardstick
    double power = 1;  // on a half line, the parameter is proportional to sinh^2 t to this power
  };

  std::vector<Axis> axes_;
};

}  // namespace filbert
