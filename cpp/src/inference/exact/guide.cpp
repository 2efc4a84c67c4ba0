#include "inference/exact/guide.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "filbert/errors.h"
#include "filbert/memory.h"
#include "support/vector_math.h"

namespace filbert {
namespace {

// In standard deviations of theta: where the sites are refined, and where they stop following it.
constexpr double kKnot = 1.5;
constexpr double kFarthest = 4;
// However wide the posterior, theta's knots stay this close, where the sites still vary smoothly.
constexpr double kWidestKnot = 2;
constexpr double kSteepestLog = 2;  // the change in a log curvature over one standard deviation

// Calls body(curvature) for each factor of one predictor, whose curvatures are all negative.
template <typename Body>
void for_negative_curvatures(const RowLayout& layout, Sites& sites, const Body& body) {
  for (const FactorRows& factor : layout.factors) {
    if (factor.traits().predictors == 1)
      body(sites.curvature.segment(factor.first_row, factor.count));
  }
}

Sites with_log_curvature(const RowLayout& layout, Sites sites) {
  for_negative_curvatures(layout, sites, [](auto own) {
    for (double& curvature : own) curvature = std::log(-curvature);
  });
  return sites;
}

}  // namespace

Guide::Guide(const Problem& problem, Frame frame, GuideGaussian& gaussian)
    : layout_(&problem.layout), exact_(problem.quadratic()), frame_(std::move(frame)) {
  if (exact_) {
    centre_.centre = gaussian.sites.centre;
    return;
  }
  require_memory(8.0 * (2.0 * layout_->rows + layout_->packed) * (2 * frame_.size() + 1),
                 "The sampler's guide");
  if (!gaussian.prior.move_to(as_span(frame_.centre)) || !gaussian.refine()) {
    throw FitError(
        "The sampler reached hyperparameters at which the model cannot be evaluated. Use firmer "
        "priors.");
  }
  const Sites middle = gaussian.sites;
  centre_ = with_log_curvature(*layout_, middle);
  for (int axis = 0; axis < frame_.size(); ++axis) {
    const double knot =
        std::min(kKnot, kWidestKnot / frame_.axes.col(axis).lpNorm<Eigen::Infinity>());
    for (const double distance : {-knot, knot}) {
      const Vector theta = frame_.centre + distance * frame_.axes.col(axis);
      const bool reached = gaussian.prior.move_to(as_span(theta)) && gaussian.refine();
      const Sites side = reached ? with_log_curvature(*layout_, gaussian.sites) : centre_;
      slopes_.push_back({(side.centre - centre_.centre) / distance,
                         (side.slope - centre_.slope) / distance,
                         (side.curvature - centre_.curvature) / distance});
      for_negative_curvatures(*layout_, slopes_.back(), [](auto own) {
        own = own.cwiseMax(-kSteepestLog).cwiseMin(kSteepestLog);
      });
      gaussian.sites = middle;
    }
  }
}

bool Guide::move(std::span<const double> theta, GuideGaussian& gaussian, Vector& w) const {
  if (!gaussian.prior.move_to(theta)) return false;
  if (exact_) {
    gaussian.expand_about(centre_.centre);
    return true;
  }
  w.resize(frame_.size());
  frame_.whiten(theta, as_span(w));
  Sites& sites = gaussian.sites;
  sites = centre_;
  for (int axis = 0; 2 * axis < std::ssize(slopes_); ++axis) {
    const Sites& slopes = slopes_[2 * axis + (w[axis] > 0 ? 1 : 0)];
    const double distance = std::clamp(w[axis], -kFarthest, kFarthest);
    sites.centre += distance * slopes.centre;
    sites.slope += distance * slopes.slope;
    sites.curvature += distance * slopes.curvature;
  }
  for_negative_curvatures(*layout_, sites, [](auto own) {
    vector_exp(as_span(own), as_span(own));
    own = -own;
  });
  return true;
}

}  // namespace filbert
