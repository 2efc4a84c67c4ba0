#pragma once

#include <vector>

#include "filbert/fit.h"
#include "latent/laplace.h"

// Draws for a fit without chains: x is Gaussian at each of a few points of theta, and every draw
// has a theta of its own near one of them.

namespace filbert {

struct DrawPlan {
  Matrix thetas;                         // a column for each draw
  Matrix points;                         // a column for each point
  std::vector<std::vector<int>> shares;  // the draws that each point makes
  Vector fallback;  // may be empty; it stands in for a point too far out to be evaluated
  Treatment treatment = Treatment::kBayesian;
  Matrix coefficients;  // working ones for each point, where its search starts or holds them
  std::vector<std::span<const double>> starts;  // if there are any, each point's own start for x
  Vector latent;                                // where that search starts; may be empty

  // If not empty, the working coefficients do not take their spread from the Gaussian. They are
  // `root` times normals, each multiplied by the draw's entry of any `multipliers`.
  Matrix root;
  Matrix multipliers;

  enum class Centre : std::uint8_t {
    kEstimates,  // the draws are moved onto the fit's own, which have no sampling error
    kMeans,      // onto the average of the points' conditional means
    kNone,       // their tails are too heavy for their average to mean anything
  };
  Centre centre = Centre::kEstimates;
  bool at_modes = false;  // the Gaussians are about the modes of x, and not about its means
};

// From the fit's design points.
DrawPlan plan_from_design(const Problem& problem, const Fit& fit, const FitOptions& options);

Draws draw_by_plan(const Problem& problem, const Fit& fit, const DrawPlan& plan,
                   const FitOptions& options, Progress& progress);

// A covariance of the reported coefficients, as one of the working ones.
Matrix working_covariance(const Design::Structure& structure, std::span<const double> reported);

// Apart from the streams that chains and predictions use. The first is for the plan.
inline constexpr std::uint64_t kFirstDrawStream = 1ULL << 40U;

}  // namespace filbert
