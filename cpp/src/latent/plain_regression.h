#pragma once

#include <optional>
#include <vector>

#include "filbert/model.h"
#include "support/dense.h"

namespace filbert {

// What the likelihood says of the coefficients with the terms left out. It matters only where rows
// can lie far from their eta at no cost, as under a logit or Student's t; otherwise it is not made.
// Lengths are root mean squares of eta over the rows.
struct PlainRegression {
  // It reads the problem's structure, observations and hyperparameters.
  explicit PlainRegression(const Model::Problem& problem);

  struct Extent {
    // From the response's level to the maximum, leaving out any separating direction.
    double distance = 0;
    // From the maximum to the farthest point at which the log likelihood has fallen by 2.
    double reach = 0;
  };

  // A direction of the working coefficients in which the likelihood rises for ever.
  std::optional<Vector> separating;
  // Near the likelihood's one maximum, if the model is this regression and no more; or else empty.
  Vector estimates;
  std::vector<Extent> extents;  // for each factor of the likelihood
};

}  // namespace filbert
