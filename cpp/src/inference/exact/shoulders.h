#pragma once

#include <optional>
#include <vector>

#include "filbert/random.h"
#include "inference/exact/sites.h"

// The likelihood of a family's parameter often levels off on one side: below some point, fewer
// extra zeros or more degrees of freedom make no difference. Only the prior then bounds the
// coefficients of its predictor, and their posterior has a shoulder that reaches many sds beyond
// any Gaussian guide. Steps that follow the guide stick out there, so the chains also jump along
// each shoulder.

namespace filbert {

// The ridge of the density of x along one linear function t of the coefficients. A jump draws a new
// t from the ridge's heights, and carries x along with the ridge, which keeps volumes. Immutable.
class Shoulder {
 public:
  struct Knot {
    double t;
    double height;
    Vector x;
  };
  struct Jump {
    Vector move;
    double log_odds;  // of the jump back against this one
  };

  Shoulder(Vector loading, std::vector<Knot> knots);

  // Nothing if x lies beyond the knots.
  [[nodiscard]] std::optional<Jump> propose(const Vector& x, Random& random) const;

 private:
  [[nodiscard]] Vector on_ridge(std::size_t cell, double t) const;
  [[nodiscard]] double log_density(std::size_t cell) const;

  Vector loading_;             // t is its product with x
  std::vector<Knot> knots_;    // by rising t
  std::vector<double> below_;  // the chance of each cell between two knots, with those before it
};

// Those around the guide's mean. The guide must be solved.
std::vector<Shoulder> find_shoulders(const Problem& problem, GuideGaussian& guide);

}  // namespace filbert
